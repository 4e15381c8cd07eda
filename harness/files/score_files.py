"""Score files and keys, from this tool or from any other."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.data.errors import InputError, listing
from harness.files.sheets import unescaped
from harness.files.tables import Row, Table, read_table, read_text

_ID_COLUMNS = ("id", "segmentid", "utterance", "utt", "utt_id", "utterance_id", "segment")
_TRUTH_COLUMNS = ("language", "truth", "lang", "label")
_NOT_SCORES = {
    *_ID_COLUMNS,
    *_TRUTH_COLUMNS,
    "speaker",
    "seconds",
    "duration",
    "dur",
    "length",
    "fold",
}
_NUMBER = r"[-+]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|inf|infinity)"


@dataclass(frozen=True)
class Scores:
    path: Path
    languages: list[str]
    by_id: dict[str, dict[str, float]]

    def matrix(self, ids: Sequence[str], languages: Sequence[str]) -> np.ndarray:
        """(ids, languages). Every one of these trials must have a score; others are ignored."""
        languages = [self._spelling(language, languages) for language in languages]
        if absent := [language for language in languages if language not in self.languages]:
            raise InputError(
                f"{self.path}: no scores for the language {', '.join(map(repr, absent))};"
                f" it has: {', '.join(self.languages)}"
            )
        problems = []
        for id in ids:
            if id not in self.by_id:
                problems.append(f"'{id}' has no scores")
            elif absent := [language for language in languages if language not in self.by_id[id]]:
                problems.append(f"'{id}' has no score for {', '.join(absent)}")
        if problems:
            raise InputError(listing(f"{self.path}: scores are missing:", problems))
        rows = [[self.by_id[id][language] for language in languages] for id in ids]
        return np.array(rows).reshape(len(ids), len(languages))

    def _spelling(self, language: str, wanted: Sequence[str]) -> str:
        """`EN` stands for `en`, unless the file or the key has both."""
        here, there = (
            [name for name in names if name.casefold() == language.casefold()]
            for names in (self.languages, wanted)
        )
        return here[0] if len(here) == len(there) == 1 else language


@dataclass(frozen=True)
class KeyRow:
    language: str
    speaker: str | None
    seconds: float | None


def read_scores(path: Path) -> Scores:
    """A matrix, with `id` and a column per language, or `language utterance score` lines."""
    table = _bare_lines(path, ("language", "id", "score"), rf"\S+\s+\S+\s+{_NUMBER}")
    if table is None or not table.rows:
        table = _table(path)
    id_column = _column(table, _ID_COLUMNS)
    columns = {
        unescaped(name): index
        for index, name in enumerate(table.header)
        if name
        and index != id_column
        and (name.lower() not in _NOT_SCORES or name == "id")
        and not _holds_remarks(table, index)
    }
    by_line = [name.lower() for name in columns] == ["score"]
    language_column = _column(table, _TRUTH_COLUMNS) if by_line else 0
    by_id: dict[str, dict[str, float]] = {}
    problems = list(table.problems)
    for row in table.rows:
        id = unescaped(row[id_column])
        cells = {row[language_column]: table.columns["score"]} if by_line else columns
        scores = by_id.setdefault(id, {})
        if scores.keys() & cells.keys():
            problems.append(f"{row.where}: '{id}' is scored a second time")
        for language, column in cells.items():
            try:
                scores[language] = table.parse_number(row[column])
                if math.isinf(scores[language]):
                    raise ValueError("the score is infinite")
            except ValueError as error:
                problems.append(f"{row.where}: '{id}', {language}: {error}")
    if problems or not by_id:
        raise InputError(
            listing(f"{path}: the scores cannot be used:", problems or ["it has no rows"])
        )
    return Scores(path, sorted({name for scores in by_id.values() for name in scores}), by_id)


def read_key(path: Path) -> dict[str, KeyRow]:
    """A table with `id`, `language` and perhaps `speaker` and `seconds`, or `id language` lines."""
    table = _bare_lines(path, ("id", "language"), r"[^\s,;]+\s+[^\s,;]+") or _table(path)
    id_column, language_column = _column(table, _ID_COLUMNS), _column(table, _TRUTH_COLUMNS)
    key: dict[str, KeyRow] = {}
    problems = list(table.problems)
    for row in table.rows:
        id, language = unescaped(row[id_column]), unescaped(row[language_column])
        if id in key or not (id and language):
            cause = f"'{id}' is listed a second time" if id in key else "no id or no language"
            problems.append(f"{row.where}: {cause}")
        try:
            seconds = row.number("seconds") if row["seconds"] else None
            if not 0 <= (seconds or 0) < math.inf:
                problems.append(f"{row.where}: no utterance lasts {row['seconds']} seconds")
            key[id] = KeyRow(language, unescaped(row["speaker"]) or None, seconds)
        except InputError as error:
            problems.append(str(error))
    if problems or not key:
        raise InputError(
            listing(f"{path}: the key cannot be used:", problems or ["it has no rows"])
        )
    return key


def _holds_remarks(table: Table, column: int) -> bool:
    """No cell of it is a number, or the mark of a missing one, so it is no language's."""
    return not any(
        re.fullmatch(f"{_NUMBER}|#?n/?a", row[column].replace("−", "-"), re.I) for row in table.rows
    )


def _bare_lines(path: Path, header: tuple[str, ...], pattern: str) -> Table | None:
    """Kaldi's style, with no header and spaces between the fields; None if it is anything else."""
    lines = [(n, line.split()) for n, line in enumerate(read_text(path).splitlines(), start=1)]
    lines = [(n, cells) for n, cells in lines if cells and not cells[0].startswith("#")]
    is_bare = lines and all(re.fullmatch(pattern, " ".join(c), re.I) for _, c in lines[:2])
    if not is_bare or any(
        cell.strip('"').lower() in _TRUTH_COLUMNS for _, c in lines[:3] for cell in c
    ):
        return None
    table = Table(path, " ", header)
    for line, cells in lines:
        if len(cells) == len(header):
            table.rows.append(Row(table, line, tuple(cells)))
        else:
            table.problems.append(f"{path}:{line}: expected '{' '.join(header)}'")
    return table


def _table(path: Path) -> Table:
    """The header is the first line that names an id column."""
    found = re.search(
        rf"(?im)(?:^|[\t;,|]) *\"?({'|'.join(_ID_COLUMNS)})\"? *(?:[\t;,|]|\r?$)", read_text(path)
    )
    return read_table(path, [found[1].lower() if found else "id"])


def _column(table: Table, names: Sequence[str]) -> int:
    """The first column with one of the names: a later `id` is Indonesian."""
    header = [name.lower() for name in table.header]
    if (index := next((i for i, name in enumerate(header) if name in names), None)) is None:
        raise InputError(f"{table.path}: no '{names[0]}' column among: {', '.join(table.header)}")
    return index
