"""Altered copies of an utterance, known by the marks that Kaldi and Lhotse put in their ids."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from harness import SOUND_SUFFIXES, Utterance


def _marks(prefixes: str, suffixes: str) -> re.Pattern[str]:
    """Prefixes start an id or a part of its path. Something may follow a suffix, as `.wav` does."""
    return re.compile(rf"(?<![^/])(?:{prefixes})+|(?:{suffixes})(?![^\W_])")


# A factor has a decimal point: `call3_sp1` is more likely the call's first speaker.
_PREFIXES = r"sp\d\.\d+-|rev\d+-"
_SUFFIXES = r"_[stv]p\d+\.\d+|_rvb"
_WORDS = "noise|reverb|babble|music"
_SURE = _marks(_PREFIXES, _SUFFIXES)
_POSSIBLE = _marks(rf"{_PREFIXES}|rev\d+_|(?:{_WORDS})\d*-", rf"{_SUFFIXES}|-(?:{_WORDS})")
_UNALTERED = _marks(r"sp1\.0+-", r"_[stv]p1\.0+")


def with_originals(utterances: list[Utterance], by_name: bool) -> list[Utterance]:
    """Each copy with its original's id and speaker. If the original is absent, a copy stands in.

    A reader may have set `copy_of` already. With `by_name`, marks in the ids count too.
    """
    unmarked: Callable[[str], str] = partial(_marks_in(utterances).sub, "") if by_name else str
    parents = {u.id: u.copy_of for u in utterances if u.copy_of}
    stems = {u.id: unmarked(_ancestor(u.id, parents)) for u in utterances}
    if all(id == stem for id, stem in stems.items()):
        return [replace(u, copy_of=None) if u.copy_of else u for u in utterances]

    # Where both are there, `u` is the original of `sp1.0-u`.
    originals = {stems[u.id]: u for u in utterances if _UNALTERED.sub("", u.id) == stems[u.id]}
    originals |= {u.id: u for u in utterances if u.id == stems[u.id]}
    namesakes = defaultdict(list)
    for stem, original in originals.items():
        namesakes[original.language, _file_name(stem)].append(original)

    for u in sorted(utterances, key=lambda u: u.id):
        stem = stems[u.id]
        # A copy may lie in another folder, or be in another format.
        elsewhere = namesakes[u.language, _file_name(stem)]
        originals.setdefault(stem, elsewhere[0] if len(elsewhere) == 1 else u)

    def linked(u: Utterance) -> Utterance:
        original = originals[stems[u.id]]
        speaker = original.speaker
        if speaker and original.id != stems[original.id]:
            # Kaldi's way to say that the speaker is not known is to repeat the utterance's id.
            speaker = None if unmarked(speaker) == stems[original.id] else unmarked(speaker)
        return replace(u, copy_of=None if original.id == u.id else original.id, speaker=speaker)

    return [linked(u) for u in utterances]


def _marks_in(utterances: list[Utterance]) -> re.Pattern[str]:
    """A word such as `-music` is a mark only in a corpus where two ids differ by such words alone."""
    names = {_SURE.sub("", u.id) for u in utterances}
    return _POSSIBLE if len({_POSSIBLE.sub("", name) for name in names}) < len(names) else _SURE


def _ancestor(id: str, parents: dict[str, str]) -> str:
    """The end of a chain of copies; if it runs in a circle, the circle's lowest id."""
    chain = [id]
    while (id := parents.get(id, id)) not in chain:
        chain.append(id)
    return min(chain[chain.index(id) :])


def _file_name(id: str) -> str:
    path = PurePosixPath(id)
    return path.stem if path.suffix.lower() in SOUND_SUFFIXES else path.name
