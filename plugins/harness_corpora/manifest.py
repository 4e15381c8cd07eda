"""Any corpus, as a CSV or TSV file with a row for each utterance."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Audio, Corpus, InputError, Labels, Row, Table, Utterance, read_table
from harness_corpora.columns import (
    SPLIT_CELLS,
    cell,
    path_column,
    sound_column,
    speaker_column,
    split_column,
)
from harness_corpora.labelling import NOT_YET_KNOWN, Labeller, LabelOptions, Segment
from harness_corpora.row_ids import default_names, path_in
from harness_corpora.speakers import CopyOptions, with_copies_and_speakers
from harness_corpora.spelling import Languages, composed
from harness_corpora.streams import StreamReader, has_words, stream_columns, words_in

_CONTENT = ("path", "phones", "labels", "features")
_COLUMNS = (
    *_CONTENT,
    "id",
    "language",
    "speaker",
    "split",
    "text",
    "start",
    "end",
    "channel",
    "audio_track",
    "copy_of",
)


@dataclass(frozen=True)
class _Layout:
    """Which columns hold the signals."""

    path: int | None
    files: list[str | int]
    transcripts: list[str]
    """A row with no id is named for the first of its `files`, or else for these."""
    has_words: bool
    is_labelled: bool
    """The option `labels` serves every row."""


@dataclass(frozen=True)
class Manifest(LabelOptions, CopyOptions):
    """A CSV or TSV file with a column `language`, and one for each signal, such as `path` or `words`."""

    root: Path
    """The manifest, or the folder that holds it."""
    speaker_column: str | None = None
    """The column of speakers, or `none`. By default, the one with a name such as `speaker_id`."""
    split_column: str | None = None
    """The column of splits, or `none`. By default, the one with a name such as `subset`."""
    path_column: str | None = None
    """The column of sound files, or `none`. By default `path`, or one with a name such as `file`."""

    @classmethod
    def recognises(cls, path: Path) -> int:
        try:
            file = cls(path)._file()
            if file == path or file.stem.lower() == "manifest":
                return 2 if file.suffix.lower() in (".csv", ".tsv", ".txt") else 0
            cls(path)._layout(read_table(file, ("language",)))
        except InputError:
            return 0
        return 2

    def suggested_options(self) -> dict[str, str]:
        """Sound files that are there, and that would otherwise be only an attribute."""
        table = read_table(self._file(), ("language",))
        column = sound_column(table)
        if column is None or self.path_column or self._layout(table).path is not None:
            return {}
        are_there = all(path_in(row, column).is_file() for row in table.rows)
        return {"path_column": table.header[column]} if are_there else {}

    def read(self) -> Corpus:
        file = self._file()
        table = read_table(file, ("language",))
        layout = self._layout(table)
        if not table.rows and not table.problems:
            raise InputError(f"{file}: there are no rows under the header")
        utterances, problems = [], list(table.problems)
        labeller, streams, languages = Labeller(self), StreamReader(table, self), Languages()
        speaker = speaker_column(table, self.speaker_column, self)
        split = split_column(table, self.split_column)
        others = [
            name
            for name, at in table.columns.items()
            if name not in (*_COLUMNS, *streams.columns) and at not in (layout.path, speaker, split)
        ]
        names = default_names(table.rows, layout.files, layout.transcripts, speaker, split)
        for row, name in zip(table.rows, names, strict=True):
            try:
                languages.checked(row["language"], row.where)
                found = _utterance(row, name, cell(row, split), layout, labeller, streams)
                attributes = {key: row[key] for key in others if row[key]}
                utterances.append(
                    replace(found, speaker=cell(row, speaker) or None, attributes=attributes)
                )
            except InputError as error:
                problems.append(str(error))

        name = file.parent.name if file.stem.lower() == "manifest" else file.stem
        chosen = {"sound": layout.path, "speaker": speaker, "split": split}
        unread = [column for column in others if not (column == "words" and layout.has_words)]
        corpus = labeller.corpus(name, utterances, _column_notes(table, chosen, unread), problems)
        return with_copies_and_speakers(streams.with_alphabets(corpus), self, file)

    def _layout(self, table: Table) -> _Layout:
        has_content = bool(self.labels) or any(name in table.columns for name in _CONTENT)
        path = path_column(table, self.path_column, may_guess=not has_content)
        named, words = stream_columns(table), has_words(table)
        if not (has_content or path is not None or words or named):
            hint = (
                ". If `text` is a recognizer's, name it `words`" if "text" in table.columns else ""
            )
            raise InputError(
                f"{table.path}: expected a column named path, phones, labels, features or words; "
                f"the header has: {', '.join(table.header)}{hint}"
            )
        files = [column for column, (kind, _) in named.items() if kind in ("features", "labels")]
        transcripts = [column for column in named if column not in files]
        if "phones" in table.columns:
            transcripts = ["phones"]
        elif words:
            transcripts.insert(0, "words")
        sound = [] if path is None else [path]
        return _Layout(
            path, [*sound, "features", "labels", *files], transcripts, words, bool(self.labels)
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


def _column_notes(table: Table, chosen: dict[str, int | None], others: list[str]) -> list[str]:
    notes = [
        f"The manifest's column '{table.header[column]}' gave each utterance's {name}."
        for name, column in chosen.items()
        if column is not None and column != table.columns.get(name.replace("sound", "path"))
    ]
    if written := [table.header[table.columns[name]] for name in others]:
        notes.append(
            f"Manifest columns that are kept only as attributes: {', '.join(written)}. "
            f"The known ones are {', '.join(_COLUMNS)}, words, and streams such as features:NAME."
        )
    if chosen["sound"] is None and (column := sound_column(table)) is not None:
        notes.append(
            f"No sound was read. The corpus option `path_column: {table.header[column]}` reads"
            " the files that this column names."
        )
    return notes


def _utterance(
    row: Row, name: str, split: str, layout: _Layout, labeller: Labeller, streams: StreamReader
) -> Utterance:
    has_phones, labelled = "phones" in row.table.columns, layout.is_labelled
    start = row.number("start") if row["start"] else 0.0
    end = row.number("end") if row["end"] else math.inf
    channel = row.number("channel") if row["channel"] else 0.0
    track = row.number("audio_track") if row["audio_track"] else 0.0
    faults = {
        "the language is empty": not row["language"],
        f"split '{split}' is not train, dev or test": split.lower() not in SPLIT_CELLS,
        f"no segment can run from {start:g} to {end:g} s": not 0 <= start < end,
        f"channel '{row['channel']}' is not 0, 1, ...": channel < 0 or not channel.is_integer(),
        f"audio_track '{row['audio_track']}' is not 0, 1, ...": track < 0 or not track.is_integer(),
        "it has both phones and labels; give one": row["phones"] and row["labels"],
        "it names no file": not (
            labelled or layout.transcripts or any(row[name] for name in layout.files)
        ),
    }
    if found := [fault for fault, present in faults.items() if present]:
        raise InputError(f"{row.where}: {'; '.join(found)}")

    only = int(channel) if row["channel"] else None
    segment = Segment("", start, end if end < math.inf else None, only)
    audio = None
    if layout.path is not None and row[layout.path]:
        audio = Audio(path_in(row, layout.path), *segment[1:])
    if audio and row["audio_track"]:
        audio, name = replace(audio, track=int(track)), f"{name}#track{track:g}"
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
        split=SPLIT_CELLS[split.lower()],
        text=row["text"] or None,
        labels=labels,
        words=words_in(row, "words") if layout.has_words else None,
        features=path_in(row, "features") if row["features"] else None,
        seconds=end - start if not audio and end < math.inf else None,
        copy_of=row["copy_of"] or None,
    )
    utterance = streams.read(row, utterance, segment)
    return labeller.label(utterance, segment, path_in(row, "labels") if row["labels"] else None)
