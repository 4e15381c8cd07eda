"""A manifest's transcripts in words, and its named streams: columns such as `features:xvector`."""

import re
from collections import defaultdict
from dataclasses import replace

from harness import Corpus, InputError, Labels, Row, Stream, Table, Utterance
from harness_corpora.labelling import NOT_YET_KNOWN, Labeller, LabelOptions, Segment
from harness_corpora.row_ids import path_in
from harness_corpora.spelling import composed

_NAMED = re.compile(r"(phones|labels|features|words)_?:_?(.*)")
_NUMBER = re.compile(r"[\d.,]*")


def has_words(table: Table) -> bool:
    """A column `words` that holds only numbers counts them, and is an attribute like any other."""
    return not all(_NUMBER.fullmatch(row["words"]) for row in table.rows)


def words_in(row: Row, column: str) -> str:
    """An empty cell is a transcript too: the recognizer found no word."""
    return " ".join(composed(row[column]).split())


def stream_columns(table: Table) -> dict[str, tuple[str, str]]:
    """Each with its kind and the name of its stream, sorted by those."""
    found = {c: (match[1], match[2]) for c in table.columns if (match := _NAMED.fullmatch(c))}
    seen = set()
    for column, (kind, name) in found.items():
        at = f"{table.path}: the column '{table.header[table.columns[column]]}'"
        if name in ("", "text"):
            raise InputError(
                f"{at} needs another name after its colon. `text` stands for the column `text`"
            )
        if (key := (kind.replace("labels", "phones"), name)) in seen:
            raise InputError(f"{at} gives the stream '{name}' {key[0]}, as another column does")
        seen.add(key)
    return dict(sorted(found.items(), key=lambda item: item[1]))


class StreamReader:
    """Each stream of phones has its own label files and its own alphabet."""

    def __init__(self, table: Table, options: LabelOptions) -> None:
        self.columns = stream_columns(table)
        self._labellers = {
            name: Labeller(replace(options, labels=None))
            for kind, name in self.columns.values()
            if kind in ("phones", "labels")
        }

    def read(self, row: Row, utterance: Utterance, segment: Segment) -> Utterance:
        """With the row's streams. An empty cell that should name a file gives none."""
        streams: dict[str, Stream] = defaultdict(Stream)
        for column, (kind, name) in self.columns.items():
            stream = streams[name]
            if kind == "words":
                stream = replace(stream, words=words_in(row, column))
            elif kind == "phones":
                stream = replace(stream, labels=Labels(tuple(row[column].split()), NOT_YET_KNOWN))
            elif kind == "features" and row[column]:
                stream = replace(stream, features=path_in(row, column))
            elif row[column]:
                unlabelled = replace(utterance, labels=None)
                found = self._labellers[name].label(unlabelled, segment, path_in(row, column))
                stream = replace(stream, labels=found.labels)
            streams[name] = stream
        return replace(utterance, streams=dict(streams)) if streams else utterance

    def with_alphabets(self, corpus: Corpus) -> Corpus:
        """Once all the rows are read. It adds the notes and the problems of their label files."""
        for name, labeller in self._labellers.items():
            views = [u.offered("labels", name) for u in corpus.utterances]
            own = labeller.corpus(name, views, [], [])
            utterances = [
                replace(u, streams={**u.streams, name: replace(u.streams[name], labels=new.labels)})
                for u, new in zip(corpus.utterances, own.utterances, strict=True)
            ]
            corpus = replace(
                corpus,
                utterances=utterances,
                notes=corpus.notes + [f"Stream {name}: {note}" for note in own.notes],
                problems=corpus.problems + own.problems,
            )
        return corpus
