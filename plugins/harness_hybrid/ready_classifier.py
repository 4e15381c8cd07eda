"""The base of every front-end that decodes with a saved `StateClassifier`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import harness
from harness_acoustics import RATE
from harness_hybrid.classifier import StateClassifier


@dataclass
class ReadyClassifier:
    """A front-end around a saved `StateClassifier`. It learns nothing from the suite's corpus."""

    takes: ClassVar[str] = "audio"
    sample_rate: ClassVar[int] = RATE
    shipped: ClassVar[Path]

    classifier: Path | None = None
    """A phone classifier that you built, in place of the shipped one."""

    def learns_from(self, utterances: Sequence[harness.Utterance]) -> bool:
        return False

    def heard_speakers(self, utterances: Sequence[harness.Utterance]) -> set[str]:
        return set(StateClassifier.read(self.classifier or self.shipped).speakers)

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        self.classifier_ = StateClassifier.read(self.classifier or self.shipped)
        if self.classifier_.inputs != self.inputs():
            raise harness.InputError(
                f"the phone classifier was trained on {self.classifier_.inputs}, not on"
                f" {self.inputs()}. Build one with `python -m {self.__module__.split('.')[0]}.build`"
                " and give it as `classifier`."
            )
        self.notes_ = [
            f"The phone classifier is the one saved in {self.classifier.name}."
            if self.classifier
            else "The phone classifier is the shipped one, trained on Common Voice in 24 locales."
            " One of them, zh-TW, is Mandarin."
        ]
        return self

    def inputs(self) -> str:
        """The name of the features that this front-end gives its classifier."""
        raise NotImplementedError

    def save(self) -> dict[str, Any]:
        return self.classifier_.arrays()

    def load(self, state: dict[str, Any]) -> None:
        self.classifier_ = StateClassifier.from_arrays(state)
