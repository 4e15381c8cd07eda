"""The one place that asks what a stage can do. `contract` says what each member means."""

from dataclasses import dataclass
from typing import Any

from harness.stages.resources import ONE_THREAD, Resources
from harness.stages.signatures import arguments
from harness.stages.validation import DEFAULT_SHARE

DEFAULT_SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class Abilities:
    """Of a stage's class, or of an instance, which may have more members than its class."""

    stage: Any

    @property
    def takes(self) -> str | None:
        return getattr(self.stage, "takes", None)

    @property
    def gives(self) -> str | None:
        return getattr(self.stage, "gives", None)

    @property
    def saves(self) -> bool:
        return hasattr(self.stage, "save")

    @property
    def has_exhibits(self) -> bool:
        return hasattr(self.stage, "exhibits")

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in getattr(self.stage, "notes_", ())]

    @property
    def citation(self) -> str:
        return str(getattr(self.stage, "citation", None) or "")

    @property
    def requires(self) -> tuple[str, ...]:
        return tuple(getattr(self.stage, "requires", ()))

    @property
    def extra(self) -> str:
        return getattr(self.stage, "extra", "")

    @property
    def pins_options(self) -> bool:
        return hasattr(self.stage, "pin")

    @property
    def checks_before_run(self) -> bool:
        return hasattr(self.stage, "check_before_run")

    @property
    def has_score_labels(self) -> bool:
        return hasattr(self.stage, "score_labels")

    @property
    def generates(self) -> bool:
        return hasattr(self.stage, "generate")

    @property
    def recognises_layout(self) -> bool:
        return hasattr(self.stage, "recognises")

    @property
    def suggests_options(self) -> bool:
        return hasattr(self.stage, "suggested_options")

    @property
    def sample_rate(self) -> int:
        return getattr(self.stage, "sample_rate", DEFAULT_SAMPLE_RATE)

    @property
    def learns(self) -> bool:
        return hasattr(self.stage, "fit")

    @property
    def may_skip_training(self) -> bool:
        return hasattr(self.stage, "learns_from")

    @property
    def is_pretrained(self) -> bool:
        return hasattr(self.stage, "heard_speakers")

    @property
    def fits_and_transforms(self) -> bool:
        """It has `fit_transform`, and using that would keep nothing from its `fit` or the next's."""
        if self.validates or not hasattr(self.stage, "fit_transform"):
            return False
        return self.takes_groups("fit_transform") or not self.takes_groups("fit")

    @property
    def gives_probabilities(self) -> bool:
        """And no other scores."""
        return hasattr(self.stage, "predict_proba") and not hasattr(self.stage, "decision_function")

    @property
    def tunes_apart(self) -> bool:
        return getattr(self.stage, "tunes_apart", self.validates or self.wants_resources)

    @property
    def validates(self) -> bool:
        return self.learns and "validation" in arguments(self.stage.fit)

    @property
    def validation_share(self) -> float:
        return getattr(self.stage, "validation_share", DEFAULT_SHARE)

    @property
    def wants_resources(self) -> bool:
        return hasattr(self.stage, "wanted_resources")

    @property
    def resources(self) -> Resources:
        """Of an instance."""
        return self.stage.wanted_resources() if self.wants_resources else ONE_THREAD

    @property
    def training_curve(self) -> dict[str, list[float]]:
        return getattr(self.stage, "training_curve_", {})

    def takes_groups(self, method: str) -> bool:
        function = getattr(self.stage, method, None)
        return function is not None and "groups" in arguments(function)
