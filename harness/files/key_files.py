"""Keys: the true language of each scored utterance."""

import math
from dataclasses import dataclass
from pathlib import Path

from harness.data.errors import InputError, listing
from harness.files.sheets import unescaped
from harness.files.tables import Table
from harness.files.utterance_tables import (
    LANGUAGE_COLUMNS,
    bare_lines,
    headed_table,
    id_column,
    named,
)


@dataclass(frozen=True)
class KeyRow:
    language: str
    speaker: str | None
    seconds: float | None


def read_key(path: Path) -> dict[str, KeyRow]:
    """A table with `id`, `language` and perhaps `speaker` and `seconds`, or `id language` lines."""
    table = bare_lines(path, ("id", "language"), r"[^\s,;]+\s+[^\s,;]+") or headed_table(path)
    ids, language_column = id_column(table), _truth_column(table)
    key: dict[str, KeyRow] = {}
    problems = list(table.problems)
    for row in table.rows:
        id, language = unescaped(row[ids]), unescaped(row[language_column])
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


def _truth_column(table: Table) -> int:
    columns = named(table, LANGUAGE_COLUMNS)
    if not columns:
        raise InputError(f"{table.path}: no 'language' column among: {', '.join(table.header)}")
    if any(row[column] != row[columns[0]] for column in columns[1:] for row in table.rows):
        names = " and ".join(repr(table.header[column]) for column in columns)
        raise InputError(
            f"{table.path}: the columns {names} differ, and each could be the true language;"
            " keep one, and delete or rename the rest"
        )
    return columns[0]
