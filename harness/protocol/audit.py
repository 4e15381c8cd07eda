"""What must not be in two splits, and what is only counted."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.data.corpus import Corpus, Utterance

TOUCHING = 1e-3
"""Seconds by which two segments may overlap and still be apart."""
MOST_REPEATED = 0.05
THIN_UTTERANCES = 10
THIN_SPEAKERS = 3
"""With fewer than either for some language, a condition is called thin."""


class RecordingIndex:
    """Finds an utterance that shares sound with a given one.

    Two named speakers may share a file, on different channels or at different times. Each channel's
    segments are kept by start, with the latest to end so far, so a search is one bisection.
    """

    def __init__(self, utterances: Iterable[Utterance] = ()) -> None:
        self._channels: dict[str, dict[int | None, tuple[list[float], list[Utterance]]]] = {}
        for utterance in sorted(utterances, key=time_range):
            self.add(utterance)

    def add(self, utterance: Utterance) -> None:
        """They must come in the order of their starts."""
        if utterance.recording and not utterance.silent:
            channels = self._channels.setdefault(utterance.recording, {})
            starts, latest = channels.setdefault(_channel(utterance), ([], []))
            starts.append(time_range(utterance)[0])
            latest.append(max([utterance, *latest[-1:]], key=lambda u: time_range(u)[1]))

    def shared_with(self, utterance: Utterance) -> Iterator[Utterance]:
        """At most one for each channel."""
        (start, end), own = time_range(utterance), _channel(utterance)
        for channel, (starts, latest) in self._channels.get(utterance.recording, {}).items():
            before = bisect_left(starts, end - TOUCHING)
            if (own is None or channel in (None, own)) and before:
                other = latest[before - 1]
                if time_range(other)[1] > start + TOUCHING:
                    yield other


def time_range(utterance: Utterance) -> tuple[float, float]:
    """Its start and end in its recording. With no named speaker, it stands for the whole file."""
    if not (utterance.speaker and utterance.audio):
        return 0.0, math.inf
    return utterance.audio.start, utterance.audio.start + (utterance.seconds or 0)


def _channel(utterance: Utterance) -> int | None:
    return utterance.audio.channel if utterance.speaker and utterance.audio else None


class HeldOut:
    """Utterances that nothing may learn from, nor from their speakers or their sound."""

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        utterances = list(utterances)
        self._speakers = {u.speaker: u for u in reversed(utterances) if u.speaker}
        self._recordings = RecordingIndex(utterances)
        self._sources = {u.source: u for u in reversed(utterances) if u.source}

    def clash(self, utterance: Utterance) -> str | None:
        """Why the utterance cannot be learnt from; None if it can."""
        if other := self._speakers.get(utterance.speaker or ""):
            return f"speaker '{utterance.speaker}' is in {utterance.split} and in {other.split}"
        copy = self._sources.get(utterance.source)
        if other := next(self._recordings.shared_with(utterance), copy):
            return (
                f"'{utterance.id}' in {utterance.split} and '{other.id}' in {other.split}"
                " are one recording"
            )
        return None

    def removed_from(self, corpus: Corpus) -> Corpus:
        return replace(corpus, utterances=[u for u in corpus.utterances if not self.clash(u)])


def overlaps(utterances: Sequence[Utterance]) -> dict[str, str]:
    """The id of each copy that `overlap: drop` would remove, with the cause. Test always stays."""
    test = [u for u in utterances if u.split == "test"]
    dev = [u for u in utterances if u.split == "dev"]
    held = {"dev": HeldOut(test), "train": HeldOut(test + dev)}
    clashes = {
        u.id: cause for u in utterances if u.split in held and (cause := held[u.split].clash(u))
    }
    train = [u for u in utterances if u.split == "train"]
    repeats = _repeated_transcripts(train, dev) + _repeated_transcripts(train + dev, test)
    return {u.id: _same_transcript(u, twin) for u, twin in repeats} | clashes


def unfair_trials(learnt: list[Utterance], scored: list[Utterance]) -> dict[str, str]:
    """The id of each scored utterance that overlaps with what is learnt from, with the cause."""
    held = HeldOut(learnt)
    causes = {
        u.telling_symbols: _same_transcript(u, twin)
        for u, twin in _repeated_transcripts(learnt, scored)
    }
    return {
        u.id: cause for u in scored if (cause := held.clash(u) or causes.get(u.telling_symbols))
    }


def _repeated_transcripts(
    learnt: list[Utterance], scored: list[Utterance]
) -> list[tuple[Utterance, Utterance]]:
    """Rows that have only transcripts, each with the scored row that it repeats, if too many to excuse.

    A dictionary gives two readings of one prompt the same phones. So a few such rows, or any whose
    text is given, are only counted as repeated sentences.
    """
    twins = {u.telling_symbols: u for u in scored if u.telling_symbols}
    found = [
        (u, twins[u.telling_symbols]) for u in learnt if not u.text and u.telling_symbols in twins
    ]
    return found if len({twin.id for _, twin in found}) > MOST_REPEATED * len(scored) else []


def _same_transcript(u: Utterance, twin: Utterance) -> str:
    what = "string of phones" if u.labels else "transcript"
    return f"'{u.id}' in {u.split} and '{twin.id}' in {twin.split} have the same long {what}"


def repeated_sentences(train: Iterable[Utterance], scored: Iterable[Utterance]) -> int:
    """How many of the scored utterances say something that a training one says."""
    said = {sentence for utterance in train for sentence in _sentences(utterance)} - {""}
    return sum(not said.isdisjoint(_sentences(utterance)) for utterance in scored)


def _sentences(utterance: Utterance) -> list[str]:
    """Its text, or else each of its transcripts. Their case and punctuation may be letters."""
    if utterance.text:
        plain = unicodedata.normalize("NFKC", utterance.text).casefold()
        return [re.sub(r"[\s.,;:!?¿¡\"“”«»。、，？！]", "", plain)]
    streams = utterance.every_stream
    phones = [" ".join(stream.labels.symbols) for stream in streams if stream.labels]
    return phones + [stream.words for stream in streams if stream.words]


def thin_languages(utterances: Iterable[Utterance], languages: Sequence[str]) -> list[str]:
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[utterance.language].append(utterance.group)
    return [
        language
        for language in languages
        if len(speakers[language]) < THIN_UTTERANCES or len(set(speakers[language])) < THIN_SPEAKERS
    ]
