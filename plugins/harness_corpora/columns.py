"""Which of a manifest's columns gives the speakers, and which the splits."""

import re
from collections.abc import Callable, Hashable, Sequence

from harness import InputError, Row, Split, Table
from harness_corpora.speakers import SpeakerOptions, speaker_named
from harness_corpora.spelling import composed
from harness_corpora.split_names import SPLITS, SPLITS_ON_DISC, split_in

SPLIT_CELLS: dict[str, Split | None] = {"": None, **SPLITS, "recognizer": "recognizer"}

# These match a name in lower case, less all but its letters and digits.
_ID = "(u?u?id|ident|identifier|identity|name|no|nr|num|number|code|label|key|idx|index|hash)"
_SPEAKER = re.compile(rf"(id)?(speaker|spkr?|spker|talker)s?{_ID}?|client{_ID}|utt2spk")
_PERSON = re.compile(
    rf"(subject|subj|participant|informant|person|user|reader|caller|client|voice|actor){_ID}?"
)
_SPLIT = re.compile(r"(data|dataset)?(split|subset|partition)s?(name|id)?|set(name)?")
_PART = re.compile(r"dataset|fold|part|portion|usage|phase|stage|mode|group|traintest|traindevtest")


def speaker_column(table: Table, chosen: str | None, options: SpeakerOptions) -> int | None:
    """Its position. A name such as `subject` counts only where no name is surely a speaker's."""
    if chosen is not None:
        return _chosen(table, chosen, "speaker_column")

    def grouping(column: int) -> list[int | None]:
        """Names and numbers agree if they group the rows alike."""
        names = [speaker_named(cell(row, column), options) for row in table.rows]
        numbers = {name: n for n, name in enumerate(dict.fromkeys(names)) if name}
        return [numbers.get(name or "") for name in names]

    found = _filled(table, _SPEAKER) or _filled(table, _PERSON)
    return _agreed(table, found, grouping, "speaker")


def split_column(table: Table, chosen: str | None) -> int | None:
    """Its position. Under any name but `split`, the column must hold words such as `train`."""
    if chosen is not None:
        return _chosen(table, chosen, "split_column")

    def splits(column: int) -> list[str | None]:
        return [SPLIT_CELLS.get(row[column].lower(), row[column]) for row in table.rows]

    def words(column: int) -> set[str]:
        return {row[column].lower() for row in table.rows}

    found = [
        column
        for column in _filled(table, _SPLIT)
        if _plain(table.header[column]) == "split" or any(map(split_in, words(column)))
    ] or [
        column
        for column in _filled(table, _PART)
        if "train" in splits(column) and words(column) <= {*SPLIT_CELLS, *SPLITS_ON_DISC}
    ]
    return _agreed(table, found, splits, "split")


def cell(row: Row, column: int | None) -> str:
    return "" if column is None else composed(row[column])


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _filled(table: Table, names: re.Pattern[str]) -> list[int]:
    """The columns with such names that are not empty; the shortest name first."""
    header = table.header
    found = [n for n, name in enumerate(header) if names.fullmatch(_plain(name))]
    found.sort(key=lambda n: (len(header[n]), header[n]))
    return [n for n in found if any(row[n] for row in table.rows)]


def _chosen(table: Table, name: str, option: str) -> int | None:
    if name in table.header:
        return table.header.index(name)
    if name == "none":
        return None
    raise InputError(
        f"{table.path}: `{option}` is '{name}', but the header has: {', '.join(table.header)}"
    )


def _agreed(
    table: Table, columns: list[int], meaning: Callable[[int], Sequence[Hashable]], what: str
) -> int | None:
    """The first of the columns, provided that they all mean the same."""
    for row, *meanings in zip(table.rows, *map(meaning, columns), strict=True):
        if len(set(meanings)) > 1:
            names = " and ".join(f"'{table.header[column]}'" for column in columns)
            raise InputError(
                f"{row.where}: the columns {names} could each give the {what}, and they disagree. "
                f"Choose one with the corpus option `{what}_column`"
            )
    return columns[0] if columns else None
