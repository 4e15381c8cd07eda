"""The two layouts of a score file: a row for each utterance, or a row for each trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.data.errors import InputError, listing
from harness.files.sheets import unescaped
from harness.files.tables import Row, Table
from harness.files.utterance_tables import (
    LANGUAGE_COLUMNS,
    NUMBER,
    bare_lines,
    headed_table,
    id_column,
    named,
)

_SCORE_COLUMNS = ("score", "llr", "loglik", "log_likelihood", "logit", "probability", "prob")


@dataclass(frozen=True)
class ScoreGrid:
    rows: dict[str, int]
    names: list[str]
    values: np.ndarray
    """(rows, names), not finite where there is no usable score."""
    refused: dict[tuple[int, int], str]
    """Where each cell that is no score stands, and why it is none."""

    def problem(self, row: int, column: int) -> str:
        return self.refused.get((row, column)) or (
            f"'{list(self.rows)[row]}' has no score for {self.names[column]}"
        )


def read_grid(path: Path) -> ScoreGrid:
    table = bare_lines(path, ("language", "id", "score"), rf"\S+\s+\S+\s+{NUMBER}")
    if table is None or not table.rows:
        table = headed_table(path)
    _refuse(table, table.problems if table.rows else [*table.problems, "it has no rows"])
    at = id_column(table)
    ids = [unescaped(row[at]) for row in table.rows]
    numeric = [
        column
        for column, name in enumerate(table.header)
        if name and column != at and not _holds_remarks(table, column)
    ]
    for column in named(table, LANGUAGE_COLUMNS):
        languages = [unescaped(row[column]) for row in table.rows]
        if len(set(zip(ids, languages, strict=True))) > len(set(ids)):
            score = _score_column(table, [other for other in numeric if other != column])
            return _by_trial(table, ids, languages, score)
    return _by_utterance(table, ids, numeric)


def _by_utterance(table: Table, ids: list[str], columns: list[int]) -> ScoreGrid:
    _refuse(table, _repeats(table, ids, ids))
    names = [unescaped(table.header[column]) for column in columns]
    values = np.array([table.numbers(column) for column in columns]).reshape(-1, len(ids)).T
    refused = {
        (row, k): _why_no_score(table.rows[row], columns[k], ids[row], names[k])
        for row, k in np.argwhere(~np.isfinite(values)).tolist()
    }
    return ScoreGrid(_numbered(ids), names, values, refused)


def _by_trial(table: Table, ids: list[str], languages: list[str], column: int) -> ScoreGrid:
    _refuse(table, _repeats(table, ids, list(zip(ids, languages, strict=True))))
    rows, names, scores = _numbered(ids), _numbered(languages), table.numbers(column)
    values = np.full((len(rows), len(names)), np.nan)
    values[[rows[id] for id in ids], [names[language] for language in languages]] = scores
    refused = {
        (rows[ids[n]], names[languages[n]]): _why_no_score(
            table.rows[n], column, ids[n], languages[n]
        )
        for n in np.flatnonzero(~np.isfinite(scores))
    }
    return ScoreGrid(rows, list(names), values, refused)


def _score_column(table: Table, numeric: list[int]) -> int:
    columns = [column for column in named(table, _SCORE_COLUMNS) if column in numeric] or numeric
    if len(columns) != 1:
        found = ", ".join(table.header[column] for column in columns) or "none"
        raise InputError(
            f"{table.path}: with a row for each trial, one column must be the score, but the"
            f" candidates are: {found}. Name it 'score', and delete or rename the rest"
        )
    return columns[0]


def _holds_remarks(table: Table, column: int) -> bool:
    """No cell of it is a number, or the mark of a missing one, so it is no language's."""
    return not any(
        re.fullmatch(f"{NUMBER}|#?n/?a", row[column].replace("−", "-"), re.I) for row in table.rows
    )


def _why_no_score(row: Row, column: int, id: str, language: str) -> str:
    try:
        row.table.parse_number(row[column])
    except ValueError as error:
        return f"{row.where}: '{id}', {language}: {error}"
    return f"{row.where}: '{id}', {language}: the score is infinite"


def _repeats(table: Table, ids: list[str], keys: Sequence[object]) -> list[str]:
    first: dict[object, int] = {}
    return [
        f"{table.rows[n].where}: '{ids[n]}' is scored a second time"
        for n, key in enumerate(keys)
        if first.setdefault(key, n) != n
    ]


def _numbered(names: list[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _refuse(table: Table, problems: list[str]) -> None:
    if problems:
        raise InputError(listing(f"{table.path}: the scores cannot be used:", problems))
