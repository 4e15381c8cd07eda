"""What a trial's id says of how it was made: `u@3s#1` is cut from `u`, and `u@effects=gsm` altered."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

_ID = re.compile(r"(.*?)(?:@([\d.e+]+s)#\d+)?(?:@effects=([^@\s]+))?", re.DOTALL)


class Origin(NamedTuple):
    utterance: str
    cut: str | None
    """The length of a condition's segments, such as `3s`."""
    effects: str | None
    """The name of the condition whose effects altered it."""


def id_with_effects(id: str, condition: str) -> str:
    return f"{id}@effects={quote(condition, safe='')}"


def origin(id: str) -> Origin:
    match = _ID.fullmatch(id) if "@" in id else None
    if match is None:
        return Origin(id, None, None)
    return Origin(match[1], match[2], match[3] and unquote(match[3]))


def effects_among(ids: Iterable[str]) -> set[str | None]:
    """The conditions with effects that a file of these ids scores, and None, for all other trials.

    Another toolkit seldom has the altered sound, so a score file may leave such a condition out.
    """
    return {None, *(origin(id).effects for id in ids)}
