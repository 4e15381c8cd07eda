"""Multinomial logistic regression onto the languages."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness
from harness_classifiers.normalisation import (
    balanced_weights,
    blocks,
    mean_and_spread,
    unit_length,
)

MOST_STEPS = 1000


@dataclass
class LogisticBackEnd(harness.Estimator):
    """Log posteriors under equal priors, from standardised vectors of one length."""

    takes: ClassVar[str] = "vectors"

    C: Annotated[float, Gt(0)] = 1.0
    """The inverse of the L2 penalty's strength."""
    normalise_length: bool = True

    def fit(self, vectors: np.ndarray, languages: np.ndarray) -> Self:
        from sklearn.linear_model import LogisticRegression

        vectors = np.asarray(vectors)
        self.classes_, truth = np.unique(languages, return_inverse=True)
        weights = balanced_weights(truth)
        self.mean_, self.spread_ = mean_and_spread(vectors, weights)
        normalised = np.empty(vectors.shape, np.result_type(vectors, np.float32))
        for rows in blocks(vectors):
            normalised[rows] = self._normalised(vectors[rows])
        # For two languages scikit-learn fits one vector, the difference of the multinomial's two.
        # Their penalty is half of its own.
        is_pair = len(self.classes_) == 2
        model = LogisticRegression(alpha=(0.5 if is_pair else 1) / self.C, max_iter=MOST_STEPS)
        model.fit(normalised, truth, weights * len(truth))
        halves = np.array([-0.5, 0.5]) if is_pair else 1
        self.weights_, self.intercepts_ = model.coef_.T * halves, model.intercept_ * halves
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        from scipy.special import log_softmax

        vectors = np.asarray(vectors)
        logits = [self._normalised(vectors[rows]) @ self.weights_ for rows in blocks(vectors)]
        return log_softmax(np.concatenate(logits) + self.intercepts_, axis=1)

    def _normalised(self, vectors: np.ndarray) -> np.ndarray:
        standard = (vectors - self.mean_) / self.spread_
        if self.normalise_length:  # to their usual length, so that `C` means the same either way
            return unit_length(standard) * np.sqrt(len(self.mean_))
        return standard
