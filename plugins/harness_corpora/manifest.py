"""Any corpus, as a CSV or TSV file with a row for each utterance."""

import math
import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from harness import Alphabet, Audio, Corpus, InputError, Labels, Row, Split, Utterance, read_table
from harness_corpora.label_files import Segment, as_labels, read_segments
from harness_phonetics.alphabets import AlphabetName, make_alphabet

_CONTENT = ("path", "phones", "labels")
_COLUMNS = ("id", "language", "speaker", "split", "text", "start", "end", "channel", *_CONTENT)
_SPLITS: dict[str, Split | None] = {
    "": None,
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
    "recognizer": "recognizer",
}
_NOT_YET_KNOWN = Alphabet("other")


@dataclass(frozen=True)
class Manifest:
    """A CSV or TSV file with the columns `language`, and `path`, `phones` or `labels`."""

    root: Path
    """The manifest, or the folder that holds it."""
    alphabet: AlphabetName = "auto"
    mapping: Path | None = None
    """A table that gives each `symbol` its `ipa` value."""
    non_speech: tuple[str, ...] = ()
    """Symbols for pauses and noises, beyond the usual ones."""

    def read(self) -> Corpus:
        file = self._file()
        table = read_table(file, ("language",))
        if not any(name in table.columns for name in _CONTENT):
            raise InputError(
                f"{file}: expected a column named path, phones or labels; "
                f"the header has: {', '.join(table.header)}"
            )
        if not table.rows and not table.problems:
            raise InputError(f"{file}: there are no rows under the header")
        utterances, problems = [], list(table.problems)
        read_once = cache(read_segments)  # Many rows may be stretches of one labelled recording.
        spellings: dict[str, str] = {}
        for row, name in zip(table.rows, _default_names(table.rows), strict=True):
            try:
                utterances.append(_utterance(row, name, read_once))
            except InputError as error:
                problems += str(error).splitlines()
            language = _name(row, "language")
            plain = unicodedata.normalize("NFKC", language).casefold().rstrip(".")
            if (first := spellings.setdefault(plain, language)) != language:
                problems.append(f"{row.where}: language '{language}' is '{first}' further up")

        counts = Counter(symbol for u in utterances if u.labels for symbol in u.labels.symbols)
        alphabet, notes = make_alphabet(counts, self.alphabet, self.mapping, self.non_speech)
        if unused := [table.header[i] for name, i in table.columns.items() if name not in _COLUMNS]:
            notes.append(
                f"Manifest columns that were not used: {', '.join(unused)}. "
                f"The known ones are {', '.join(_COLUMNS)}."
            )
        return Corpus(
            name=file.parent.name if file.stem.lower() == "manifest" else file.stem,
            utterances=[
                replace(u, labels=replace(u.labels, alphabet=alphabet)) if u.labels else u
                for u in utterances
            ],
            notes=notes,
            problems=list(dict.fromkeys(problems)),
        )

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


def _utterance(row: Row, name: str, read: Callable[[Path], list[Segment]]) -> Utterance:
    start = row.number("start") if row["start"] else 0.0
    end = row.number("end") if row["end"] else math.inf
    channel = row.number("channel") if row["channel"] else 0.0
    faults = {
        "the language is empty": not row["language"],
        f"split '{row['split']}' is not train, dev or test": row["split"].lower() not in _SPLITS,
        f"no stretch of time runs from {start:g} to {end:g} s": not 0 <= start < end,
        f"channel '{row['channel']}' is not 0, 1, ...": channel < 0 or not channel.is_integer(),
        "it has both phones and labels; give one": row["phones"] and row["labels"],
        "it names no file": not (row["path"] or row["labels"] or "phones" in row.table.columns),
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise InputError(f"{row.where}: {'; '.join(found)}")

    audio = labels = None
    if row["path"]:
        only = int(channel) if row["channel"] else None
        audio = Audio(_path(row, "path"), start, end if end < math.inf else None, only)
    if row["labels"]:
        whole = read(_path(row, "labels"))
        inside = [
            Segment(max(first, start) - start, min(last, end) - start, symbol)
            for first, last, symbol in whole
            if start <= (first + last) / 2 < end
        ]
        if whole and not inside:
            raise InputError(f"{row.where}: {row['labels']} has no label between start and end")
        labels = as_labels(inside, _NOT_YET_KNOWN)
    elif row["phones"] or not audio:
        labels = Labels(tuple(row["phones"].split()), _NOT_YET_KNOWN)
    if row["channel"]:
        name += f"#{channel:g}"
    if row["start"] or row["end"]:
        name += f"@{start:.12g}-{end:.12g}".removesuffix("inf")
    return Utterance(
        id=row["id"] or name,
        language=_name(row, "language"),
        audio=audio,
        speaker=_name(row, "speaker") or None,
        split=_SPLITS[row["split"].lower()],
        text=row["text"] or None,
        labels=labels,
        seconds=end - start if not audio and end < math.inf else None,
    )


def _name(row: Row, column: str) -> str:
    """`é` is one letter whether it was typed composed or decomposed."""
    return unicodedata.normalize("NFC", row[column])


def _path(row: Row, column: str) -> Path:
    """Relative to the manifest, which may have been written on Windows."""
    return row.table.path.parent / os.path.expanduser(row[column].replace("\\", "/"))  # noqa: PTH111


def _default_names(rows: list[Row]) -> list[str]:
    """Each row's file, from the manifest's folder or one that holds them all; or its number."""
    files = {
        row.line: Path(os.path.normpath(_path(row, "path" if row["path"] else "labels").absolute()))
        for row in rows
        if not row["id"] and (row["path"] or row["labels"])
    }
    folders = {file.parent for file in files.values()}
    home = rows[0].table.path.absolute().parent if rows else Path()
    if not all(folder.is_relative_to(home) for folder in folders):
        home = Path(os.path.commonpath(folders))
    return [
        files[row.line].relative_to(home).as_posix() if row.line in files else f"row-{number}"
        for number, row in enumerate(rows, start=1)
    ]
