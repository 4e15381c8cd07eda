"""The names of a corpus's files, folders, splits and languages."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness import InputError, Split, Utterance

SOUND_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac"),
    *(".sph", ".aif", ".aiff", ".au", ".webm"),
)
SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLITS_ON_DISC: dict[str, Split] = SPLITS | {"eval": "test", "evaluation": "test"}


def split_in(name: str) -> Split | None:
    """The split that a word of the name gives, as in `cuts_dev-clean.jsonl`; the last, of several."""
    words = reversed(re.findall(r"[a-z]+", name.lower()))
    return next((SPLITS_ON_DISC[word] for word in words if word in SPLITS_ON_DISC), None)


def with_distinct_ids(utterances: list[Utterance]) -> list[Utterance]:
    """Splits that lie in separate files may each number their utterances from 1."""
    counts = Counter(id for id, _ in {(u.id, u.split) for u in utterances})
    if max(counts.values(), default=1) == 1:
        return utterances
    return [
        replace(u, id=f"{u.split}/{u.id}", copy_of=u.copy_of and f"{u.split}/{u.copy_of}")
        if u.split
        else u
        for u in utterances
    ]


def composed(name: str) -> str:
    """`é` is one letter whether it was typed, or stored by macOS, composed or decomposed."""
    return unicodedata.normalize("NFC", name)


class Languages:
    """Catches one language under two spellings, such as `en` and `EN`, which would count as two."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def checked(self, language: str, where: str) -> str:
        language = composed(language.strip())
        if re.search(r"[\x00-\x1f]", language):
            raise InputError(f"{where}: the language {language!r} has a control character")
        plain = unicodedata.normalize("NFKC", language).casefold().rstrip(".")
        if (first := self._spellings.setdefault(plain, language)) != language:
            raise InputError(f"{where}: language '{language}' is '{first}' further up")
        return language


def walk(root: Path) -> Iterator[Path]:
    """Every file but the hidden, in a fixed order. Links are followed, but never in a circle."""

    def refuse(error: OSError) -> None:
        if not str(error.filename).endswith(("lost+found", "Volume Information")):
            raise InputError(f"{error.filename}: {error.strerror}")

    def shown(names: list[str]) -> list[str]:
        return sorted(n for n in names if n[0] != "." and n not in ("__MACOSX", "$RECYCLE.BIN"))

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = shown(subfolders)
        yield from (Path(folder, name) for name in shown(names))
