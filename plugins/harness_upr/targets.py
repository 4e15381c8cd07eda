"""What each training utterance is known to say, in the recognizer's own inventory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import harness
from harness_phonetics import espeak, ipa

FEWEST_SEGMENTS = 5
"""A phone seen less often is merged into its closest, however few phones there are."""

# Language names and codes that eSpeak NG spells otherwise.
_VOICES = {
    "english": "en-us", "farsi": "fa", "french": "fr", "german": "de", "hindi": "hi",
    "japanese": "ja", "korean": "ko", "mandarin": "cmn", "spanish": "es", "tamil": "ta",
    "vietnamese": "vi", "zh": "cmn", "zh-hk": "yue", "no": "nb",
}  # fmt: skip


@dataclass(frozen=True)
class Target:
    audio: harness.Audio
    seconds: float
    phones: np.ndarray | None = None
    """Inventory indices, -1 for a symbol that was left out. None: decode with the phone loop."""
    times: np.ndarray | None = None
    """Without them the phones are aligned, and any pause among them may be skipped."""


@dataclass(frozen=True)
class Transcript:
    utterance: harness.Utterance
    symbols: Sequence[str]
    values: Mapping[str, str]
    times: np.ndarray | None = None


def from_labels(utterances: Sequence[harness.Utterance]) -> list[Transcript]:
    """Symbols with one IPA value become one phone, and every kind of non-speech a pause."""
    transcripts = []
    for utterance in utterances:
        if labels := utterance.labels:
            alphabet = labels.alphabet
            names = dict.fromkeys(alphabet.non_speech, espeak.PAUSE) | dict(alphabet.ipa)
            symbols = [names.get(symbol, symbol) for symbol in labels.symbols]
            values = {value: value for value in alphabet.ipa.values()}
            transcripts.append(Transcript(utterance, symbols, values, labels.times))
    return transcripts


def from_text(
    utterances: Sequence[harness.Utterance], voices: Mapping[str, str]
) -> tuple[list[Transcript], list[str]]:
    """eSpeak NG's reading of each text, and the languages for which it has no voice."""
    transcripts, unspoken = [], []
    with espeak.fresh_espeak() as reader:
        for language in sorted({utterance.language for utterance in utterances}):
            code = language.lower().replace("_", "-")
            codes = [_VOICES.get(name, name) for name in (code, code.partition("-")[0])]
            if not any(map(reader.use_voice, [voices[language]] if language in voices else codes)):
                unspoken.append(language)
                continue
            for utterance in utterances:
                if utterance.language == language and (words := reader.words(utterance.text or "")):
                    symbols = [symbol for word in words for symbol in (*word, espeak.PAUSE)]
                    values = {symbol: symbol for word in words for symbol in word}
                    transcripts.append(Transcript(utterance, symbols, values))
    return transcripts, unspoken


def make_targets(
    transcripts: Sequence[Transcript], size: int
) -> tuple[harness.Inventory, list[Target]]:
    """An inventory of up to `size` phones, of which the first is the pause."""
    counts = Counter(symbol for transcript in transcripts for symbol in transcript.symbols)
    del counts[espeak.PAUSE]
    values = {s: value for transcript in transcripts for s, value in transcript.values.items()}
    classes = ipa.merge_rarest(counts, size - 1, values, FEWEST_SEGMENTS)
    symbols = (espeak.PAUSE, *sorted(set(classes.values())))
    known = {symbol: values[symbol] for symbol in symbols if symbol in values}
    alphabet = harness.Alphabet("ipa" if known else "other", known, frozenset({espeak.PAUSE}))
    index = {member: symbols.index(name) for member, name in classes.items()} | {espeak.PAUSE: 0}

    targets = []
    for transcript in transcripts:
        phones = np.array([index.get(symbol, -1) for symbol in transcript.symbols], np.int32)
        if transcript.times is None:  # a pause at each end, and never two in a row
            phones = np.pad(phones[phones >= 0], 1)
            phones = phones[np.r_[True, (phones[1:] > 0) | (phones[:-1] > 0)]]
        targets.append(target(transcript.utterance, phones, transcript.times))
    return harness.Inventory(symbols, alphabet), targets


def target(
    utterance: harness.Utterance, phones: np.ndarray | None = None, times: np.ndarray | None = None
) -> Target:
    assert utterance.audio
    return Target(utterance.audio, utterance.seconds or 5.0, phones, times)
