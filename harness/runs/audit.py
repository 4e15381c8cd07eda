"""What the audit of a run found."""

from dataclasses import dataclass, field
from typing import Literal

Cue = Literal["background", "format", "length", "all"]


@dataclass(frozen=True)
class Confound:
    """A language that the control tells from half of the others or more, without its speech."""

    language: str
    """Or `out-of-set languages`, where it tells those from the targets."""
    cue: Cue
    """`all` where only the cues together tell it."""
    eer: float
    beyond_chance: bool
    """False if there are too few speakers to be sure."""


@dataclass(frozen=True)
class Detection:
    """What speech detection found in the training utterances and the unaltered trials."""

    detector: str
    utterances: int
    no_speech: list[str]
    shortened: int = 0
    removed_seconds: float = 0.0
    is_used: bool = True
    """False if it found too little speech in train. The counts are then of train alone."""


@dataclass(frozen=True)
class Audit:
    dropped: dict[str, str]
    """The id of each utterance that was removed to keep the test fair, with the cause."""
    without_speaker: int
    blank: list[str]
    """The utterances with no sound, phones or words."""
    repeated_sentences: int
    thin_conditions: dict[str, list[str]]
    """The languages that are thin in each."""
    heard: dict[str, list[str]] = field(default_factory=dict)
    """By language, those of `dropped` whose speakers a ready-made recognizer was trained on."""
    copies: int = 0
    """Utterances that repeat the speech of another, and were kept in its split."""
    control_eer: float | None = None
    """The pooled EER without the speech, on the split that is reported. None without sound."""
    confounds: list[Confound] = field(default_factory=list)
    speech: Detection | None = None
    """None if detection is off, or no system takes sound."""
    cut_short: list[str] = field(default_factory=list)
    """The utterances whose files end well before the length that their headers state."""
    other_tracks: list[str] = field(default_factory=list)
    """Those whose files have several audio tracks, of which none was chosen."""

    @property
    def overlaps(self) -> dict[str, str]:
        """Those of `dropped` that `overlap: drop` removed."""
        heard = set().union(*self.heard.values())
        return {id: cause for id, cause in self.dropped.items() if id not in heard}

    @property
    def thinned(self) -> list[str]:
        """The languages that lost utterances in that way, and are thin in some condition."""
        return sorted(set(self.heard) & set().union(*self.thin_conditions.values()))

    @property
    def marks(self) -> list[str]:
        applies = {
            "SPEAKERS UNKNOWN": self.without_speaker,
            "THIN": self.thinned,
            "CONFOUNDED": any(c.beyond_chance for c in self.confounds),
        }
        return [mark for mark, cause in applies.items() if cause]
