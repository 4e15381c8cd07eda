"""What score files and keys share: a table with a column of utterance ids, or bare lines."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness.data.errors import InputError
from harness.files.tables import Row, Table, read_table, read_text

ID_COLUMNS = ("id", "segmentid", "utterance", "utt", "utt_id", "utterance_id", "segment")
LANGUAGE_COLUMNS = ("language", "truth", "lang", "label", "language_code")
NUMBER = r"[-+]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan|inf|infinity)"


def bare_lines(path: Path, header: tuple[str, ...], pattern: str) -> Table | None:
    """Kaldi's style, with no header and spaces between the fields; None if it is anything else."""
    lines = [(n, line.split()) for n, line in enumerate(read_text(path).splitlines(), start=1)]
    lines = [(n, cells) for n, cells in lines if cells and not cells[0].startswith("#")]
    is_bare = lines and all(re.fullmatch(pattern, " ".join(c), re.I) for _, c in lines[:2])
    if not is_bare or any(
        cell.strip('"').lower() in LANGUAGE_COLUMNS for _, c in lines[:3] for cell in c
    ):
        return None
    table = Table(path, " ", header)
    for line, cells in lines:
        if len(cells) == len(header):
            table.rows.append(Row(table, line, tuple(cells)))
        else:
            table.problems.append(f"{path}:{line}: expected '{' '.join(header)}'")
    return table


def headed_table(path: Path) -> Table:
    """The header is the first line that names an id column."""
    found = re.search(
        rf"(?im)(?:^|[\t;,|]) *\"?({'|'.join(ID_COLUMNS)})\"? *(?:[\t;,|]|\r?$)",
        read_text(path)[:100_000],
    )
    return read_table(path, [found[1].lower()] if found else [])


def named(table: Table, names: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(table.header) if name.lower() in names]


def id_column(table: Table) -> int:
    """The first column named as ids are, or else the unnamed index that pandas writes first."""
    for column in named(table, ID_COLUMNS):
        is_indonesian = column and any(
            re.fullmatch(r"-?\d+[.,]\d+", row[column]) for row in table.rows
        )
        if not is_indonesian:
            return column
    if not table.header[0]:
        return 0
    raise InputError(f"{table.path}: no 'id' column among: {', '.join(table.header)[:200]}")
