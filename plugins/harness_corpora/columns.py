"""Which of a manifest's columns gives the sound files, which the speakers, and which the splits."""

import re

import harness
from harness import SOUND_SUFFIXES, InputError, Row, Split, Table
from harness_corpora.speakers import SpeakerOptions
from harness_corpora.spelling import composed
from harness_corpora.split_names import SPLITS, SPLITS_ON_DISC, split_in

SPLIT_CELLS: dict[str, Split | None] = {"": None, **SPLITS, "recognizer": "recognizer"}

_ADVICE = "Choose one with the corpus option `{}_column`"
_SOUND = re.compile(r"(audio|sound|wav|clip|recording)?(file)?(name|path)?")
_SPLIT = re.compile(r"(data|dataset)?(split|subset|partition)s?(name|id)?|set(name)?")
_PART = re.compile(r"dataset|fold|part|portion|usage|phase|stage|mode|group|traintest|traindevtest")


def path_column(table: Table, chosen: str | None, may_guess: bool) -> int | None:
    """Its position."""
    if chosen is not None:
        return _chosen(table, chosen, "path_column")
    if "path" in table.ambiguous:
        raise InputError(f"{table.path}: the header has 'path' more than once")
    return table.columns.get("path", sound_column(table) if may_guess else None)


def sound_column(table: Table) -> int | None:
    """The position of one with a name such as `File`, whose cells end as sound files' names do."""
    found = [
        column
        for column in table.filled_columns(_SOUND)
        if any(row[column].lower().endswith(tuple(SOUND_SUFFIXES)) for row in table.rows)
    ]
    return found[0] if len(found) == 1 else None


def speaker_column(table: Table, chosen: str | None, options: SpeakerOptions) -> int | None:
    """Its position."""
    if chosen is not None:
        return _chosen(table, chosen, "speaker_column")
    return harness.speaker_column(table, _ADVICE.format("speaker"), options.exact_speakers)


def split_column(table: Table, chosen: str | None) -> int | None:
    """Its position. Under any name but `split`, the column must hold words such as `train`."""
    if chosen is not None:
        return _chosen(table, chosen, "split_column")

    def splits(column: int) -> list[str | None]:
        return [SPLIT_CELLS.get(row[column].lower(), row[column]) for row in table.rows]

    def words(column: int) -> set[str]:
        return {row[column].lower() for row in table.rows}

    certain = table.filled_columns(re.compile("split"))
    found = [
        column
        for column in table.filled_columns(_SPLIT)
        if column in certain or any(map(split_in, words(column)))
    ] or [
        column
        for column in table.filled_columns(_PART)
        if "train" in splits(column) and words(column) <= {*SPLIT_CELLS, *SPLITS_ON_DISC}
    ]
    return table.agreed_column(found, splits, "split", _ADVICE.format("split"))


def cell(row: Row, column: int | None) -> str:
    return "" if column is None else composed(row[column])


def _chosen(table: Table, name: str, option: str) -> int | None:
    if name in table.header:
        return table.header.index(name)
    if name == "none":
        return None
    raise InputError(
        f"{table.path}: `{option}` is '{name}', but the header has: {', '.join(table.header)}"
    )
