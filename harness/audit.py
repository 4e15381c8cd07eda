"""What must not be in two splits, and what is only counted."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from harness.corpus import Utterance

THIN_UTTERANCES = 10
THIN_SPEAKERS = 3
"""With fewer than either for some language, a condition is called thin."""


class HeldOut:
    """Utterances that nothing may learn from, nor from their speakers or their sound."""

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        self._speakers: dict[str, Utterance] = {}
        self._recordings: dict[str, list[Utterance]] = defaultdict(list)
        for utterance in utterances:
            if utterance.speaker:
                self._speakers.setdefault(utterance.speaker, utterance)
            if utterance.recording and not utterance.silent:
                self._recordings[utterance.recording].append(utterance)

    def clash(self, utterance: Utterance) -> str | None:
        """Why the utterance cannot be learnt from; None if it can."""
        if other := self._speakers.get(utterance.speaker or ""):
            return f"speaker '{utterance.speaker}' is in {utterance.split} and in {other.split}"
        for other in self._recordings.get(utterance.recording, ()):
            if not _apart(utterance, other):
                return (
                    f"'{utterance.id}' in {utterance.split} and '{other.id}' in {other.split}"
                    " are one recording"
                )
        return None


def _apart(a: Utterance, b: Utterance) -> bool:
    """Two named speakers may share a file, on different channels or at different times."""
    if not (a.speaker and b.speaker and a.audio and b.audio):
        return False
    channels = {a.audio.channel, b.audio.channel}
    ends = [u.audio.start + (u.seconds or 0) for u in (a, b) if u.audio]
    at_once = min(ends) - max(a.audio.start, b.audio.start) > 1e-3
    return not at_once or (len(channels) == 2 and None not in channels)


def overlaps(utterances: Sequence[Utterance]) -> dict[str, str]:
    """The id of each copy that `overlap: drop` would remove, with the cause. Test always stays."""
    test = [u for u in utterances if u.split == "test"]
    dev = [u for u in utterances if u.split == "dev"]
    held = {"dev": HeldOut(test), "train": HeldOut(test + dev)}
    return {
        u.id: cause for u in utterances if u.split in held and (cause := held[u.split].clash(u))
    }


def repeated_sentences(train: Iterable[Utterance], scored: Iterable[Utterance]) -> int:
    """How many of the scored utterances say something that a training one says."""
    said = {_sentence(utterance) for utterance in train} - {""}
    return sum(_sentence(utterance) in said for utterance in scored)


def _sentence(utterance: Utterance) -> str:
    if utterance.text:
        return re.sub(
            r"[\s.,;:!?¿¡\"“”«»。、，？！]",
            "",
            unicodedata.normalize("NFKC", utterance.text).casefold(),
        )
    return " ".join(utterance.labels.symbols) if utterance.labels else ""


def thin_languages(utterances: Iterable[Utterance], languages: Sequence[str]) -> list[str]:
    speakers = defaultdict(list)
    for utterance in utterances:
        speakers[utterance.language].append(utterance.group)
    return [
        language
        for language in languages
        if len(speakers[language]) < THIN_UTTERANCES or len(set(speakers[language])) < THIN_SPEAKERS
    ]
