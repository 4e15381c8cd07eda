"""The results model, as results.json stores it. Every view of a run is drawn from this."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pydantic

from harness.config.schema import Published
from harness.config.scoring import DEFAULT_SCORING, Scoring
from harness.data.exhibits import Exhibit
from harness.runs.audit import Audit
from harness.runs.rows import (
    CurvePoint,
    Difference,
    Gap,
    GroupRow,
    Loss,
    OpenDifference,
    ResultRow,
)
from harness.runs.trials import Trials
from harness.scoring.calibration import Calibration
from harness.scoring.rejection import Rejection

FORMAT = 1
RISING = ("accuracy", "unknown_rejected")
"""The figures of which more is better. Their differences are those of 1 minus them."""


@dataclass(frozen=True)
class CorpusInfo:
    name: str
    synthetic: bool
    seconds: float
    languages: list[str]
    utterances: dict[str, int]
    speakers: dict[str, int]
    by_language: dict[str, dict[str, int]]
    labelled: int
    folds: int
    fingerprint: str
    splits_fingerprint: str
    notes: list[str]
    effects: dict[str, str] = field(default_factory=dict)
    """For each condition with effects, a corpus or an open set, a fingerprint of what those add."""
    other_corpora: dict[str, str] = field(default_factory=dict)
    """For each condition with a corpus of its own, that corpus's name."""
    out_of_set: list[dict[str, list[str]]] = field(default_factory=list)
    """For each fold, the out-of-set languages that train, dev and test have."""


@dataclass
class StageTime:
    name: str
    kind: str
    seconds: float = 0.0
    cached: bool = True


@dataclass(frozen=True)
class TuningPoint:
    options: dict[str, Any]
    eer: float
    cllr: float
    headline: float | None = None
    """The run's `metric`, by which the point is chosen, where that is not the EER."""


@dataclass(frozen=True)
class Tuning:
    points: list[TuningPoint]
    chosen: int


@dataclass(frozen=True)
class SystemInfo:
    name: str
    method: str
    """Its stages' names, what it fuses, or that it is a score file."""
    members: list[str]
    """The systems whose raw scores its calibration takes: itself, or all that it fuses."""
    dev_eer: float | None = None
    """On whole dev utterances, each calibrated on other dev speakers."""
    balanced_dev_eer: float | None = None
    """The same, with every language counting equally."""
    unusable: str | None = None
    """Why it cannot identify new sound; None if it can."""
    automatic: bool = True
    """False if it is given the corpus's own phone labels."""
    reads_text: bool = field(default=False, kw_only=True)
    """It is given the corpus's own text: a prompt, or a person's transcript."""
    failure: str | None = None
    tuning: list[Tuning] = field(default_factory=list)
    """One for each fold."""
    calibrations: list[Calibration] = field(default_factory=list)
    """One for each fold, fitted on its whole dev utterances."""
    rejections: list[Rejection] = field(default_factory=list)
    """The same, for the out-of-set score. It is empty unless the suite has out-of-set languages."""
    background_languages: list[list[str]] = field(default_factory=list)
    """For each fold, all that its second model scores; none where it has no such model."""
    ties: int = 0
    """Scored utterances on which every language ties, as with no sound or too few phones."""
    notes: list[str] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)

    @property
    def uncalibrated(self) -> bool:
        """It has scores, but dev had nothing to calibrate them on."""
        fitted = self.calibrations and all(c.is_fitted for c in self.calibrations)
        return not (self.failure or fitted)


def comparable(conditions: Iterable[str], open_set: Collection[str]) -> list[str]:
    """Those whose figures may be set against each other: the closed ones, or else the open ones."""
    return [name for name in conditions if name not in open_set] or list(open_set)


@dataclass(frozen=True, kw_only=True)
class Results:
    format: int = FORMAT
    name: str
    corpus: CorpusInfo
    scored: Literal["test", "dev"]
    limit: int | None
    conditions: list[str]
    resampled: str
    """What the bootstrap drew: speakers, or what stood in for them."""
    results: list[ResultRow]
    differences: list[Difference]
    published: list[Published]
    systems: list[SystemInfo]
    audit: Audit
    stages: list[StageTime]
    seed: int
    started: str
    versions: dict[str, str]
    comparison: list[str] = field(default_factory=list)
    """For several runs made one: sentences on what they share, and on where they differ."""
    seeds: list[int] = field(default_factory=list)
    """Each system was trained once for each. It is empty where there was only `seed`."""
    refit: bool = False
    """The models that scored test were trained on train and dev."""
    open_set: list[str] = field(default_factory=list)
    """The conditions that are open."""
    losses: list[Loss] = field(default_factory=list)
    groups: list[GroupRow] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    learning_curve: list[CurvePoint] = field(default_factory=list)
    """By system, condition and rising share. The last share is 1."""
    scoring: Scoring = DEFAULT_SCORING
    """Its `metric` is that of the differences, losses and gaps."""
    open_differences: list[OpenDifference] = field(default_factory=list)
    eer_differences: list[Difference] = field(default_factory=list)
    """Filled where `differences` is in another metric."""

    @pydantic.computed_field  # type: ignore[prop-decorator]
    @property
    def marks(self) -> list[str]:
        """What keeps the figures from being quoted as they stand."""
        applies = {
            "SYNTHETIC": self.corpus.synthetic,
            "DEV ONLY": self.scored == "dev",
            "SMOKE RUN": self.limit is not None,
            "NOT AUTOMATIC": not all(system.automatic for system in self.systems),
            "TEXT AS INPUT": any(system.reads_text for system in self.systems),
            "UNCALIBRATED": any(system.uncalibrated for system in self.systems),
        }
        return [mark for mark, cause in applies.items() if cause] + self.audit.marks

    def row(self, system: str, condition: str) -> ResultRow | None:
        return next(
            (r for r in self.results if (r.system, r.condition) == (system, condition)), None
        )

    def measured(self, condition: str) -> list[ResultRow]:
        """The rows that have figures."""
        return [row for row in self.results if row.condition == condition and row.utterances]

    def error(self, row: ResultRow) -> float:
        """A measured row's headline, turned if need be so that lower is better."""
        value = getattr(row, self.scoring.metric)
        return 1 - value if self.scoring.metric in RISING else value

    def best(self, condition: str) -> ResultRow | None:
        """The row with the best headline; of equals, the first by name."""
        rows = self.measured(condition)
        return min(rows, key=lambda row: (self.error(row), row.system), default=None)

    def pairs(self, condition: str) -> list[Difference]:
        return [pair for pair in self.differences if pair.condition == condition]

    def reduction_interval(
        self, system: str, baseline: str, condition: str
    ) -> tuple[float | None, float | None]:
        """The limits of 1 - the system's EER / the baseline's, whichever of them is better."""
        for pair in self.eer_differences or self.differences:
            if pair.condition == condition and {pair.better, pair.worse} == {system, baseline}:
                low, high = pair.reduction_low, pair.reduction_high
                if pair.better == system:
                    return low, high
                if low is not None and high is not None and high < 1:
                    return 1 - 1 / (1 - high), 1 - 1 / (1 - low)
        return None, None


@dataclass(frozen=True)
class Run:
    results: Results
    suite: dict[str, Any]
    dev: Trials
    test: Trials | None
    """None for a dev-only run."""
    models: dict[str, bytes] = field(default_factory=dict)
    """The file of each system that could be saved. A run read from its folder leaves them there."""
    background_models: dict[str, bytes] = field(default_factory=dict)
    """The same, of the second models that learnt out-of-set languages too."""
    folder: Path | None = None
    """Where it was written, or read from."""
    compared: dict[str, Run] = field(default_factory=dict)
    """For several runs made one: each, by label. Their audits, times and versions are found here."""

    def __repr__(self) -> str:
        return f"<Run {self.results.name!r} of {[system.name for system in self.results.systems]}>"

    @property
    def trials(self) -> Trials:
        """Those that the results are about."""
        return self.test or self.dev
