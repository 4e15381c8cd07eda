"""What a corpus reader returns."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np

from harness.data.fingerprint import fingerprint
from harness.data.phones import Labels
from harness.data.speech import Speech

Seconds = float
Segment = tuple[Seconds, Seconds | None, int | None]
"""The start, the end and the channel of an `Audio`."""
TELLING_SYMBOLS = 20
SIGNALS = ("labels", "features", "words")
"""What a front-end may take in place of `audio`. An utterance may have several streams of each."""
TEXT_STREAM = "text"
"""The stream whose words are the utterance's `text`."""
Split = Literal["train", "dev", "test", "recognizer"]
"""`recognizer` utterances train front-ends only, and may be in any language."""


@dataclass(frozen=True)
class Audio:
    """A segment of a sound file. With no `channel` (counted from 0), the channels are mixed."""

    path: Path
    start: Seconds = 0.0
    end: Seconds | None = None
    channel: int | None = None
    track: int | None = None
    """Of a file with several audio tracks, counted from 0. With none, the first is read."""

    @property
    def segment(self) -> Segment:
        return self.start, self.end, self.channel


@dataclass(frozen=True)
class Sounds:
    """What an effect gets for an option that names a folder of sound files."""

    recordings: tuple[Audio, ...]
    """At least one. Each is a whole file, with its `end`, and none is silent."""
    fingerprint: tuple[str, ...] = field(repr=False)
    """The hash of each one's samples. They are in this order, so their names change nothing."""


@runtime_checkable  # pydantic needs this, to check an option that takes a `Corpus`
class Alteration(Protocol):
    """Effects, as an utterance carries them."""

    @property
    def fingerprint(self) -> str: ...

    def read(self, audio: Audio, source: str, rate: int) -> np.ndarray:
        """The altered samples. `source` is the fingerprint of the sound as it is in its file."""


class Sketch(NamedTuple):
    """The outline of a sound, by which its copies are found. Times count from its start."""

    shape: bytes
    """A vector of int8: how the loudness of a few bands rises and falls around `centre`."""
    centre: Seconds
    spread: Seconds
    """The mean and the standard deviation of time, weighted by loudness."""
    median: Seconds
    """Unlike `centre`, it is never in a pause."""


class Cues(NamedTuple):
    """What may give a sound's language away without its speech. Only the audit's control uses it."""

    background: bytes
    """Decibels as float16: the spectrum of a pause, or NaN if there is none; and digital silence."""
    channel: bytes
    """The same, for its level and the limits of its bandwidth."""
    encoding: str
    seconds: Seconds


@dataclass(frozen=True)
class Stream:
    """What one recognizer or extractor made of an utterance. The fields are those of `Utterance`."""

    labels: Labels | None = None
    features: Path | None = None
    words: str | None = None
    # The core sets the rest.
    features_fingerprint: str = ""
    is_constant: bool = False
    """Its array is empty or one number throughout, as where an extractor failed."""

    @property
    def fingerprint(self) -> object:
        return [self.labels, self.features_fingerprint, self.words]

    @property
    def symbols(self) -> tuple[str, ...]:
        """Its phones, and then the characters of its words."""
        return (*(self.labels.symbols if self.labels else ()), *"".join((self.words or "").split()))


@dataclass(frozen=True)
class Utterance:
    """One row of a corpus. It has `audio`, `labels`, `features`, `words` or `streams`, or several."""

    id: str
    language: str
    audio: Audio | None = None
    speaker: str | None = None
    """Unique over the whole corpus, not only within a language."""
    split: Split | None = None
    """Left as None, the core makes a speaker-disjoint one."""
    text: str | None = None
    """A prompt, or a person's transcript. A system that has it as its input is marked."""
    labels: Labels | None = None
    features: Path | None = None
    """A `.npy` file of posteriors, frames or an embedding, computed elsewhere."""
    trains_recognizer: bool = True
    """False keeps a recognizer from learning from `labels`; `transcripts` still reads them."""
    seconds: Seconds | None = None
    """The core measures this wherever there is audio or there are timed labels."""
    copy_of: str | None = None
    """The id of the utterance that this is an altered copy of, as by a change of speed.

    A copy goes wherever its original does, and is only ever trained on.
    """
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Facts by which conditions choose trials, such as gender or accent. No stage sees them.

    Their names are in lower case.
    """
    words: str | None = field(default=None, kw_only=True)
    """A recognizer's transcript."""
    streams: Mapping[str, Stream] = field(default_factory=dict, hash=False, kw_only=True)
    """More labels, features and words, by the name that a front-end's option `stream` gives.

    The names are in lower case, with `_` for a space or a hyphen.
    """
    # The core sets the rest.
    recording: str = ""
    """A hash of the whole sound file's samples; without sound, of the features."""
    source: str = ""
    """Shared by all the utterances that hold one piece of speech; empty if it has no copies."""
    shared_group: str = ""
    """Set where copies tie it, or its speaker, to other speakers or recordings."""
    sketches: tuple[Sketch, ...] = field(default=(), repr=False)
    cues: Cues | None = field(default=None, repr=False, compare=False, kw_only=True)
    features_fingerprint: str = ""
    silent: bool = False
    cut_short: bool = field(default=False, repr=False, kw_only=True)
    """Its file ends well before the length that its header states."""
    has_other_tracks: bool = field(default=False, repr=False, kw_only=True)
    """Its file has several audio tracks, and none was chosen."""
    cut: Seconds | None = None
    """Its length, if it is a fixed segment cut for a condition."""
    effects: Alteration | None = field(default=None, repr=False)
    """What is done to `audio` before a front-end hears it."""
    speech: Speech | None = field(default=None, repr=False, kw_only=True)
    """Set on the way to a front-end, which then hears only what is kept."""

    def stream(self, name: str | None) -> Stream:
        """With no name, its own fields. One that it lacks is empty."""
        if name is None:
            return Stream(self.labels, self.features, self.words, self.features_fingerprint)
        return Stream(words=self.text) if name == TEXT_STREAM else self.streams.get(name, Stream())

    def signal(self, takes: str, stream: str | None) -> Audio | Labels | Path | str | None:
        """What a front-end that takes this kind reads of it; None if it has none."""
        return self.audio if takes == "audio" else getattr(self.stream(stream), takes)

    def offered(self, takes: str, stream: str | None) -> Utterance:
        """As such a front-end learns from it: with that stream in its own fields, and no other."""
        if not (stream or self.streams or self.words):
            return self
        own = self.stream(stream)
        return replace(
            self,
            labels=own.labels,
            features=own.features,
            features_fingerprint=own.features_fingerprint,
            words=own.words if takes == "words" else None,
            streams={},
        )

    @property
    def every_stream(self) -> list[Stream]:
        """Its own fields, and then the named ones in order. Its `text` is not among them."""
        return [self.stream(name) for name in (None, *sorted(self.streams))]

    @cached_property
    def signal_fingerprint(self) -> str:
        """A hash of the first that it has of sound, features, labels and its other streams.

        No id or path is in it.
        """
        source = self.source_fingerprint
        return fingerprint(source, self.effects) if self.effects else source

    @property
    def source_fingerprint(self) -> str:
        """The same, before any effects."""
        if self.audio is None:
            return self.features_fingerprint or fingerprint(self.labels or self.every_stream)
        return fingerprint(self.recording, self.audio.start, self.audio.end, self.audio.channel)

    @property
    def heard_seconds(self) -> Seconds | None:
        """Its length less the non-speech that is taken out, which is the one to calibrate with."""
        return self.speech.kept_seconds if self.speech and self.speech.shortens else self.seconds

    @property
    def is_blank(self) -> bool:
        """It has no sound, or nothing but empty transcripts."""
        return self.silent or not (
            self.audio or any(stream.features or stream.symbols for stream in self.every_stream)
        )

    @property
    def symbols(self) -> tuple[str, ...] | None:
        """Its phones, or else the symbols of all its transcripts; None if it has no transcript."""
        if self.labels:
            return self.labels.symbols
        written = [s for s in self.every_stream if s.labels or s.words is not None]
        return sum((stream.symbols for stream in written), ()) if written else None

    @property
    def telling_symbols(self) -> tuple[str, ...] | None:
        """Its symbols, if they are all that it has, and too many for two utterances to share by chance."""
        if self.audio or any(stream.features for stream in self.every_stream):
            return None
        symbols = self.symbols
        return symbols if symbols and len(symbols) >= TELLING_SYMBOLS else None

    @property
    def group(self) -> str:
        """What counts as one independent source of speech: the speaker, or the best stand-in."""
        return self.shared_group or self.speaker or self.recording[:32] or self.signal_fingerprint

    @property
    def fingerprint(self) -> object:
        """All that a front-end can learn from it."""
        labels = self.labels if self.trains_recognizer else None
        return [
            self.signal_fingerprint,
            self.language,
            self.speaker,
            self.text,
            labels,
            self.features_fingerprint,
            self.words,
            dict(self.streams),
        ]


@dataclass(frozen=True)
class Corpus:
    name: str
    utterances: list[Utterance]
    synthetic: bool = False
    """Marks every table, plot and result file."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the report, which gets mailed: no absolute paths."""
    problems: list[str] = field(default_factory=list)
    """Bad rows, as `file:line: cause`. The core adds the bad sound files, then stops the run."""
    left_out: dict[str, dict[str, int]] = field(default_factory=dict)
    """What the reader passed over, in a few words, and how many in each language.

    The report counts those in the suite's languages.
    """

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.utterances)


def without_attributes(utterances: Iterable[Utterance]) -> list[Utterance]:
    return [replace(u, attributes={}) if u.attributes else u for u in utterances]


def speaker_hash(speaker: str) -> str:
    """How a saved recognizer records a training speaker, for the audit."""
    return hashlib.sha256(speaker.encode()).hexdigest()[:16]
