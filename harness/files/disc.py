"""Finding the files of a corpus, or of a folder of sounds."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness.data.errors import InputError

SOUND_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac"),
    *(".sph", ".aif", ".aiff", ".au", ".webm"),
)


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
