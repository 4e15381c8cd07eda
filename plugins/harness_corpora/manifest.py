"""Any corpus, as a CSV or TSV file with a row for each utterance."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from harness import Audio, Corpus, InputError, Labels, Row, Split, Utterance, read_table
from harness_corpora.labelling import NOT_YET_KNOWN, Labeller, LabelOptions, Stretch
from harness_corpora.layout import SPLITS, Languages, composed

_FILES = ("path", "features", "labels")
_CONTENT = ("path", "phones", "labels", "features")
_COLUMNS = ("id", "language", "speaker", "split", "text", "start", "end", "channel", *_CONTENT)
_SPLITS: dict[str, Split | None] = {"": None, **SPLITS, "recognizer": "recognizer"}


@dataclass(frozen=True)
class Manifest(LabelOptions):
    """A CSV or TSV file with the columns `language`, and `path`, `phones`, `labels` or `features`."""

    root: Path
    """The manifest, or the folder that holds it."""

    @classmethod
    def recognises(cls, path: Path) -> int:
        try:
            file = cls(path)._file()
            if file == path or file.stem.lower() == "manifest":
                return 2 * (file.suffix.lower() in (".csv", ".tsv", ".txt"))
            return 2 * any(name in _CONTENT for name in read_table(file, ("language",)).columns)
        except InputError:
            return 0

    def read(self) -> Corpus:
        file = self._file()
        table = read_table(file, ("language",))
        if not (self.labels or any(name in table.columns for name in _CONTENT)):
            raise InputError(
                f"{file}: expected a column named path, phones, labels or features; "
                f"the header has: {', '.join(table.header)}"
            )
        if not table.rows and not table.problems:
            raise InputError(f"{file}: there are no rows under the header")
        utterances, problems = [], list(table.problems)
        labeller, languages = Labeller(self), Languages()
        for row, name in zip(table.rows, _default_names(table.rows), strict=True):
            try:
                languages.checked(row["language"], row.where)
                utterances.append(_utterance(row, name, labeller, bool(self.labels)))
            except InputError as error:
                problems.append(str(error))

        notes = []
        if unused := [table.header[i] for name, i in table.columns.items() if name not in _COLUMNS]:
            notes.append(
                f"Manifest columns that were not used: {', '.join(unused)}. "
                f"The known ones are {', '.join(_COLUMNS)}."
            )
        name = file.parent.name if file.stem.lower() == "manifest" else file.stem
        return labeller.corpus(name, utterances, notes, problems)

    def _file(self) -> Path:
        if not self.root.is_dir():
            return self.root
        tables = sorted(
            file
            for file in self.root.glob("[!.]*")
            if file.suffix.lower() in (".csv", ".tsv") and file != self.mapping
        )
        likely = [file for file in tables if file.stem.lower() == "manifest"] or tables
        if len(likely) != 1:
            raise InputError(
                f"{self.root}: expected one manifest (a .csv or .tsv file), and found "
                f"{', '.join(file.name for file in likely) or 'none'}; give the file itself"
            )
        return likely[0]


def _utterance(row: Row, name: str, labeller: Labeller, labelled: bool) -> Utterance:
    has_phones = "phones" in row.table.columns
    start = row.number("start") if row["start"] else 0.0
    end = row.number("end") if row["end"] else math.inf
    channel = row.number("channel") if row["channel"] else 0.0
    faults = {
        "the language is empty": not row["language"],
        f"split '{row['split']}' is not train, dev or test": row["split"].lower() not in _SPLITS,
        f"no stretch of time runs from {start:g} to {end:g} s": not 0 <= start < end,
        f"channel '{row['channel']}' is not 0, 1, ...": channel < 0 or not channel.is_integer(),
        "it has both phones and labels; give one": row["phones"] and row["labels"],
        "it names no file": not (labelled or has_phones or any(row[name] for name in _FILES)),
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise InputError(f"{row.where}: {'; '.join(found)}")

    only = int(channel) if row["channel"] else None
    stretch = Stretch("", start, end if end < math.inf else None, only)
    audio = Audio(_path(row, "path"), *stretch[1:]) if row["path"] else None
    labels = None
    if row["phones"] or (has_phones and not (audio or labelled or row["labels"])):
        labels = Labels(tuple(row["phones"].split()), NOT_YET_KNOWN)
    if row["channel"]:
        name += f"#{channel:g}"
    if row["start"] or row["end"]:
        name += f"@{start:.12g}-{end:.12g}".removesuffix("inf")
    utterance = Utterance(
        id=row["id"] or name,
        language=composed(row["language"]),
        audio=audio,
        speaker=composed(row["speaker"]) or None,
        split=_SPLITS[row["split"].lower()],
        text=row["text"] or None,
        labels=labels,
        features=_path(row, "features") if row["features"] else None,
        seconds=end - start if not audio and end < math.inf else None,
    )
    return labeller.label(utterance, stretch, _path(row, "labels") if row["labels"] else None)


def _path(row: Row, column: str) -> Path:
    """Relative to the manifest, which may have been written on Windows."""
    return row.table.path.parent / os.path.expanduser(row[column].replace("\\", "/"))  # noqa: PTH111


def _default_names(rows: list[Row]) -> list[str]:
    """Each row's file, from the manifest's folder or one that holds them all; or its number."""
    files = {
        row.line: Path(os.path.normpath(_path(row, columns[0]).absolute()))
        for row in rows
        if not row["id"] and (columns := [name for name in _FILES if row[name]])
    }
    folders = {file.parent for file in files.values()}
    home = rows[0].table.path.absolute().parent if rows else Path()
    if not all(folder.is_relative_to(home) for folder in folders):
        home = Path(os.path.commonpath(folders))
    return [
        files[row.line].relative_to(home).as_posix() if row.line in files else f"row-{number}"
        for number, row in enumerate(rows, start=1)
    ]
