"""Put results in a folder whole, and never at the cost of a file that the harness did not write."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

from harness.data.errors import InputError

REPORTS = Path("reports")
RECORD = ".harness-files.json"
"""Lists the files that the harness wrote in a folder. Only those are ever replaced."""


def file_name(name: str) -> str:
    """Any name as one harmless file name. Different names stay different."""
    unsafe = r"[^\w.+@ -]|^[. ]|[. ]$"
    return re.sub(unsafe, lambda found: "%" + found[0].encode().hex("%").upper(), name)


def new_folder(name: str) -> Path:
    """Make a folder in reports/ that no other run has, even one that started in the same second."""
    stem = f"{file_name(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    REPORTS.mkdir(exist_ok=True)
    for attempt in count(1):
        folder = REPORTS / (stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def check_free(folder: Path | None, names: tuple[str, ...], overwrite: bool) -> None:
    """`names` are the files and folders to be written; results are whole once the first is there.

    It is called before the work as well, so that a refusal costs nothing.
    """
    if folder is None:
        return
    ours = {path.parts[0] for path in _recorded(folder)}
    taken = [n for n in names if n not in ours and os.path.lexists(folder / n)]
    # A folder in which nothing lies is no loss, and a run that has fewer files leaves one.
    _refuse_to_replace(folder, [n for n in taken if not _is_hollow(folder / n)])
    if (folder / names[0]).exists() and not overwrite:
        raise InputError(
            f"{folder}: it holds earlier results. Choose another --out, or pass --overwrite."
        )


@contextlib.contextmanager
def writing(folder: Path, names: tuple[str, ...], overwrite: bool) -> Iterator[Path]:
    """A folder to write in. Its files then move into `folder`, and the first of `names` last."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        yield (partial := Path(temporary))
        check_free(folder, names, overwrite)
        recorded = _recorded(folder)
        old = {path for path in recorded if path.parts[0] in names}
        new = {path.relative_to(partial) for path in partial.rglob("*") if path.is_file()}
        _refuse_to_replace(
            folder, [str(p) for p in sorted(new - old) if os.path.lexists(folder / p)]
        )

        def record(paths: set[Path]) -> None:
            (partial / RECORD).write_text(json.dumps(sorted(path.as_posix() for path in paths)))
            (partial / RECORD).replace(folder / RECORD)

        record(recorded | new)  # first, so that an interruption leaves nothing unclaimed
        for path in sorted(old, key=lambda path: path != Path(names[0])):
            (folder / path).unlink(missing_ok=True)
        for path in sorted(new, key=lambda path: path == Path(names[0])):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).rename(folder / path)
        record((recorded - old) | new)


def _recorded(folder: Path) -> set[Path]:
    """The folder may be someone else's, so an entry that leads out of it counts for nothing."""
    try:
        paths = {Path(name) for name in json.loads((folder / RECORD).read_bytes())}
    except (OSError, ValueError, TypeError):
        return set()
    inside = folder.resolve()
    return {path for path in paths if inside in (folder / path).resolve().parents}


def _is_hollow(path: Path) -> bool:
    return path.is_dir() and all(inner.is_dir() for inner in path.rglob("*"))


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{folder}: it holds {', '.join(names)}, which no run wrote and which would be lost."
            " Choose another --out."
        )
