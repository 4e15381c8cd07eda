"""What a corpus reader returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness.phones import Labels

Seconds = float
Split = Literal["train", "dev", "test", "recognizer"]
"""`recognizer` utterances train front-ends only, and may be in any language."""


@dataclass(frozen=True)
class Audio:
    """A stretch of a sound file. With no `channel` (counted from 0), the channels are mixed."""

    path: Path
    start: Seconds = 0.0
    end: Seconds | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Utterance:
    """One row of a corpus. It has `audio`, `labels` or both."""

    id: str
    language: str
    audio: Audio | None = None
    speaker: str | None = None
    """Unique over the whole corpus, not only within a language."""
    split: Split | None = None
    """Left as None, the core makes a speaker-disjoint one."""
    text: str | None = None
    labels: Labels | None = None
    trains_recognizer: bool = True
    """False keeps a recognizer from learning from `labels`; `transcripts` still reads them."""
    seconds: Seconds | None = None
    """The core measures this wherever there is audio or there are timed labels."""
    digest: str = ""
    """A hash of the sound (or else of the labels), set by the core."""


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
