"""Write and read back tables that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.files.tables import read_text

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A TSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerows([as_text(cell) for cell in row] for row in [header, *rows])


def read_rows(path: Path) -> list[list[str]]:
    """The rows under the header of a file that `write_table` wrote, exactly as they were given."""
    rows = csv.reader(io.StringIO(read_text(path), newline=""), delimiter="\t")
    return [[unescaped(cell) for cell in row] for row in rows][1:]


def as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip("'").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def unescaped(cell: str) -> str:
    """The reverse of `as_text`."""
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
