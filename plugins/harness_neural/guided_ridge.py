"""Ridge regression that also listens to a pretrained model's own opinion of each language."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge

import harness
from harness_classifiers import RidgeClassifier


@dataclass
class GuidedRidge(RidgeClassifier):
    """`ridge`, plus the model's log-posteriors, with which each vector ends.

    No names are matched. A language stands for a mixture of the model's labels: those that its
    training utterances get more often than the other languages' do.
    """

    guidance: Annotated[float, Ge(0)] = 0.03
    """The weight of the log-posteriors beside the regression, whose scores run from about 0 to 1."""
    labels: list[str] | None = None
    """The model's languages, one for each of the last columns. A run takes them from the front-end."""

    def check_before_run(self, languages: list[str]) -> None:
        self._label_count()

    def fit(self, vectors: np.ndarray, languages: np.ndarray) -> Self:
        super().fit(vectors, languages)
        scores = vectors[:, -self._label_count() :].astype(float)
        each = [scores[np.asarray(languages) == language] for language in self.classes_]
        shares = np.array([np.exp(own).mean(axis=0) for own in each])
        excess = np.maximum(shares - shares.mean(axis=0), 0) ** 2 + 1e-30
        self.mixtures_ = excess / excess.sum(axis=1, keepdims=True)
        # So that a language which the model does not know is not always the less likely.
        self.usual_ = (self.mixtures_ * [own.mean(axis=0) for own in each]).sum(axis=1)
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        opinions = vectors[:, -self._label_count() :] @ self.mixtures_.T - self.usual_
        return super().decision_function(vectors) + self.guidance * opinions

    def _label_count(self) -> int:
        if not self.labels:
            raise harness.InputError(
                "it must come straight after a front-end that scores languages, such as"
                " `whisper-summary`. For other vectors, use `ridge`."
            )
        return len(self.labels)
