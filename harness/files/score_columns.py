"""A score file's columns: parsed in bulk where the file is plain, and else cell by cell."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.data.errors import InputError, listing
from harness.files.sheets import unescaped
from harness.files.tables import Table, read_lines
from harness.files.utterance_tables import LANGUAGE, NUMBER, id_column, named, utterance_table

_BARE = {rf"\S+ \S+ {NUMBER}": ("language", "id", "score")}
_SAMPLE = 200
"""The lines that show a plain file's layout."""


@dataclass(frozen=True)
class Columns:
    table: Table
    """It has every row if any cell is no score, and otherwise perhaps only the first."""
    lines: Sequence[int]
    ids: list[str]
    languages: list[list[str]]
    """Each column whose name says that it holds languages."""
    numbers: dict[int, np.ndarray]
    """By position, each column of numbers, with NaN for a cell that is none."""

    def about(self, row: int) -> str:
        return f"{self.table.path}:{self.lines[row]}: '{self.ids[row]}'"

    def why_no_score(self, row: int, column: int, language: str) -> str:
        try:
            self.table.parse_number(self.table.rows[row][column])
        except ValueError as error:
            return f"{self.about(row)}, {language}: {error}"
        return f"{self.about(row)}, {language}: the score is infinite"


def read_columns(path: Path) -> Columns:
    lines = read_lines(path)
    while lines and lines[-1].isspace():
        lines.pop()
    if len(lines) > _SAMPLE:
        with suppress(InputError, ValueError):
            return _in_bulk(_table(path, lines[:_SAMPLE]), lines)
    return _by_cell(_table(path, lines))


def unusable(path: Path, problems: list[str]) -> InputError:
    return InputError(listing(f"{path}: the scores cannot be used:", problems))


def _table(path: Path, lines: list[str]) -> Table:
    table = utterance_table(path, lines, _BARE)
    if table.problems or not table.rows:
        raise unusable(path, table.problems or ["it has no rows"])
    return table


def _by_cell(table: Table) -> Columns:
    def text(column: int) -> list[str]:
        return [unescaped(row.cells[column]) for row in table.rows]

    def number(cell: str) -> float:
        try:
            if cell.endswith("%"):
                return float(cell[:-1].replace(",", ".").replace("−", "-")) / 100
            return table.parse_number(cell)
        except ValueError:
            return math.nan

    return Columns(
        table,
        [row.line for row in table.rows],
        text(id_column(table)),
        [text(column) for column in named(table, LANGUAGE)],
        {n: np.array([number(row.cells[n]) for row in table.rows]) for n in _numeric(table)},
    )


def _in_bulk(top: Table, lines: list[str]) -> Columns:
    """What `_by_cell` gives, if each line is a row with finite plain numbers; else a ValueError."""
    first, numeric, is_bare = top.rows[0].line, _numeric(top), top.delimiter == " "
    data = np.loadtxt(
        lines[first - 1 :],
        [(str(n), float if n in numeric else object) for n in range(len(top.header))],
        comments=None,
        delimiter=None if is_bare else top.delimiter,
        quotechar=None if is_bare else '"',
    )
    numbers = {column: data[str(column)] for column in numeric}
    if first + len(data) <= len(lines) or not all(np.isfinite(n).all() for n in numbers.values()):
        raise ValueError("not a finite row on each line")

    def text(column: int) -> list[str]:
        cells = data[str(column)].tolist()
        if column in numeric or any('"' in cell for cell in cells):
            raise ValueError("not plain text")
        return [unescaped(cell.strip()) for cell in cells]

    languages = [text(column) for column in named(top, LANGUAGE)]
    return Columns(top, range(first, len(lines) + 1), text(id_column(top)), languages, numbers)


def _numeric(table: Table) -> list[int]:
    """The named columns, ids apart, in which some cell is a number or marks a missing one."""
    ids, number = id_column(table), re.compile(f"{NUMBER}|#?n/?a", re.I)
    return [
        column
        for column, name in enumerate(table.header)
        if name
        and column != ids
        and any(number.fullmatch(row.cells[column].replace("−", "-")) for row in table.rows)
    ]
