"""Ids for a manifest's rows that have none. Each depends on its row, never on the row's place."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness import Row
from harness_corpora.columns import SPLIT_CELLS, cell
from harness_corpora.spelling import composed


def path_in(row: Row, column: str | int) -> Path:
    """Relative to the manifest, which may have been written on Windows."""
    return row.table.path.parent / os.path.expanduser(row[column].replace("\\", "/"))  # noqa: PTH111


def default_names(
    rows: list[Row],
    files: Sequence[str | int],
    transcripts: Sequence[str],
    speaker: int | None,
    split: int | None,
) -> list[str]:
    """The file in the first of the columns `files` that has one, or else a hash of the row's content.

    Rows that say the same are numbered in the order of their splits; in a split, any will do.
    """
    names, seen = _file_names(rows, files), Counter[tuple[str, ...]]()
    prefix = "words" if transcripts and transcripts[0].startswith("words") else "phones"
    for row in sorted(rows, key=lambda row: SPLIT_CELLS.get(cell(row, split).lower()) or ""):
        if row["id"] or row.line in names:
            continue
        symbols = [symbol for column in transcripts for symbol in row[column].split()]
        said = [row["language"], cell(row, speaker), row["text"], *symbols]
        fingerprint = hashlib.sha256(composed("\0".join(said)).encode()).hexdigest()[:16]
        key = (fingerprint, row["start"], row["end"], row["channel"])
        seen[key] += 1
        names[row.line] = f"{prefix}-{fingerprint}-{seen[key]}".removesuffix("-1")
    return [row["id"] or names[row.line] for row in rows]


def _file_names(rows: list[Row], candidates: Sequence[str | int]) -> dict[int, str]:
    """By line, each file's path from the manifest's folder, or from one that holds them all."""
    files = {
        row.line: Path(os.path.normpath(path_in(row, columns[0]).absolute()))
        for row in rows
        if not row["id"] and (columns := [name for name in candidates if row[name]])
    }
    folders = {file.parent for file in files.values()}
    home = rows[0].table.path.absolute().parent if rows else Path()
    if not all(folder.is_relative_to(home) for folder in folders):
        home = Path(os.path.commonpath(folders))
    return {line: file.relative_to(home).as_posix() for line, file in files.items()}
