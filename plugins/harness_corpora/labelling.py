"""Finding each utterance's phone labels, and their alphabet, for any reader."""

import math
import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple

from annotated_types import Gt

from harness import SOUND_SUFFIXES, Alphabet, Corpus, InputError, Seconds, Utterance, walk
from harness_corpora import label_files
from harness_corpora.label_files import Channels, Label
from harness_corpora.spelling import composed
from harness_phonetics.alphabets import AlphabetName, make_alphabet

NOT_YET_KNOWN = Alphabet("other")
"""It stands in until `Labeller.corpus` has seen every symbol."""

_OVERRUN: Seconds = 0.5

Name = tuple[str, ...]
"""The parts of a path or an id, last first, with no suffix."""


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    labels: Path | None = None
    """A CTM or MLF file that labels many utterances, or a folder of label files."""
    tier: str | None = None
    """The tier of a TextGrid. By default, the one that is named for phones, or the only one."""
    phn_rate: Annotated[int, Gt(0)] = label_files.TIMIT_RATE
    """The samples a second in which a TIMIT-style .phn file counts."""
    alphabet: AlphabetName = "auto"
    """What the phone symbols are written in."""
    mapping: Path | None = None
    """A table that gives each `symbol` its `ipa` value."""
    non_speech: tuple[str, ...] = ()
    """Symbols for pauses and noises, beyond the usual ones."""


class Segment(NamedTuple):
    """Where an utterance lies in its recording, whose sound may be absent."""

    recording: str = ""
    start: Seconds = 0.0
    end: Seconds | None = None
    channel: int | None = None


_WHOLE = Segment()


@dataclass(eq=False)
class _Entry:
    name: Name
    file: Path
    channels: Channels | None
    """None until the file is needed: a folder may hold other files' labels too."""


class Labeller:
    """Reads each label file once, and gathers the faults."""

    def __init__(self, options: LabelOptions) -> None:
        self._options = options
        self._indexes: dict[Path, dict[str, list[_Entry]]] = {}
        self._failures: dict[Path, str] = {}
        self._owners: dict[tuple[_Entry, int], tuple[object, str]] = {}
        self._found: set[Path] = set()
        self._absent: dict[Path, list[str]] = defaultdict(list)

    def label(
        self, utterance: Utterance, segment: Segment = _WHOLE, source: Path | None = None
    ) -> Utterance:
        """With its labels from `source`, or from the option `labels`. Raises `InputError`."""
        if utterance.labels or not (source := source or self._options.labels):
            return utterance
        if source not in self._indexes and source not in self._failures:
            try:
                self._indexes[source] = self._index(source)
            except InputError as error:
                self._failures[source] = str(error)
        if source in self._failures:
            return utterance
        labels = self._labels(utterance, segment, source)
        if labels is None:
            self._absent[source].append(utterance.id)
        else:
            self._found.add(source)
        return replace(utterance, labels=label_files.as_labels(labels or [], NOT_YET_KNOWN))

    def corpus(
        self, name: str, utterances: list[Utterance], notes: list[str], problems: list[str]
    ) -> Corpus:
        """The corpus, with one alphabet for all its labels."""
        options = self._options
        counts = Counter(symbol for u in utterances if u.labels for symbol in u.labels.symbols)
        alphabet, remarks = make_alphabet(
            counts, options.alphabet, options.mapping, options.non_speech
        )
        problems = [*problems, *self._failures.values()]
        for source, ids in self._absent.items():
            if source not in self._found:
                problems.append(
                    f"{source}: nothing in it is named for an utterance or its sound file, such as "
                    f"'{ids[0]}'; it has {', '.join(list(self._indexes[source])[:3]) or 'no labels'}"
                )
            remarks.append(
                f"Utterances that {source.name} lacks, and so have no phones: {len(ids):,}, such as "
                f"'{ids[0]}'. That count is over all the corpus's languages."
            )
        return Corpus(
            name,
            [
                replace(u, labels=replace(u.labels, alphabet=alphabet)) if u.labels else u
                for u in utterances
            ],
            notes=remarks + notes,
            problems=list(dict.fromkeys("\n".join(problems).splitlines())),
        )

    def _read(self, file: Path) -> dict[str, Channels]:
        return label_files.read_entries(file, self._options.tier, self._options.phn_rate)

    def _index(self, source: Path) -> dict[str, list[_Entry]]:
        """The entries by the last part of their names."""
        entries = []
        for file in in_order_of_preference(walk(source)) if source.is_dir() else [source]:
            if file == source or label_files.label_suffix(file) in (".ctm", ".mlf"):
                entries += [_Entry(_name(n), file, found) for n, found in self._read(file).items()]
            else:
                entries.append(_Entry(_name(file.relative_to(source).as_posix()), file, None))
        index = defaultdict(list)
        for entry in entries:
            index[entry.name[0]].append(entry)
        return dict(index)

    def _labels(self, utterance: Utterance, segment: Segment, source: Path) -> list[Label] | None:
        index, id = self._indexes[source], utterance.id
        file = utterance.audio.path if utterance.audio else utterance.features
        whole = [_name(str(name)) for name in (segment.recording, file) if name]
        # An entry that is named for the utterance, and not for its recording, starts with it.
        own = [n for n in [_name(id)] if n[0] in index and all(n[0] != w[0] for w in whole)]
        # A file of one entry that is the utterance's own may call it anything.
        is_shared = source == self._options.labels
        sole = [(key,) for key in index if not (key and is_shared)] if len(index) == 1 else []
        if not (name := next((n for n in (*own, *whole, *sole) if n[0] in index), None)):
            return None
        entry = _closest(index[name[0]], name)
        channels = entry.channels or next(iter(self._read(entry.file).values()), None) or [[]]
        entry.channels, channel = channels, segment.channel if len(channels) > 1 else 0
        if channel is None or channel >= len(channels):
            raise InputError(
                f"{entry.file}: '{name[0]}' has labels for {len(channels)} channels, and '{id}' "
                "names none of them"
            )
        is_part = bool(segment.start or segment.end) and not own
        owner = (file or ("" if is_part else id), segment.channel, id if own else "")
        first, other = self._owners.setdefault((entry, channel), (owner, id))
        if (name[0] or is_shared) and first != owner:
            raise InputError(
                f"{entry.file}: the same labels fit both '{other}' and '{id}'; give each its own"
            )
        labels, start, end = channels[channel], segment.start, segment.end or math.inf
        if own and labels and labels[-1].end > end - start + _OVERRUN:
            raise InputError(
                f"{entry.file}: '{id}' lasts {end - start:g} s, but its labels run to "
                f"{labels[-1].end:g} s. Times in a whole recording go under the recording's name"
            )
        if not (is_part and labels):
            return labels
        if math.isnan(labels[0].start):
            raise InputError(f"{entry.file}: it has no times, so '{id}' cannot be cut out of it")
        if not (inside := _between(labels, start, end)) and not name[0]:
            raise InputError(f"{entry.file}: it has no label between the start and end of '{id}'")
        return inside


def in_order_of_preference(files: Iterable[Path]) -> list[Path]:
    """The label files among these; of several with one stem, only the preferred."""
    best: dict[Path, Path] = {}
    by_suffix = defaultdict(list)
    for file in files:
        by_suffix[label_files.label_suffix(file)].append(file)
    for suffix in label_files.SUFFIXES:
        for file in by_suffix[suffix]:
            best.setdefault(file.with_suffix(""), file)
    return list(best.values())


def _name(text: str) -> Name:
    stem, suffix = os.path.splitext(composed(text).replace("\\", "/"))  # noqa: PTH122
    known = suffix.lower() in (*SOUND_SUFFIXES, *label_files.SUFFIXES, ".*")
    return tuple(reversed((stem if known else stem + suffix).split("/")))


def _closest(entries: list[_Entry], name: Name) -> _Entry:
    """`en/001` and `de/001` are told apart by as much of their paths as it takes."""
    shared = [len(os.path.commonprefix([entry.name, name])) for entry in entries]  # noqa: RUF071
    if shared.count(max(shared)) > 1:
        files = dict.fromkeys(str(entry.file) for entry in entries)
        raise InputError(f"{', '.join(files)}: several sets of labels are named '{name[0]}'")
    return entries[shared.index(max(shared))]


def _between(labels: list[Label], start: Seconds, end: Seconds) -> list[Label]:
    """Those whose middles lie in the segment, timed from its start."""
    first, last = (
        bisect_left(labels, time, key=lambda s: (s.start + s.end) / 2) for time in (start, end)
    )
    return [
        Label(max(s.start, start) - start, min(s.end, end) - start, s.symbol)
        for s in labels[first:last]
    ]
