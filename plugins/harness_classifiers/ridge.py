"""Ridge regression onto the languages, for embeddings that have many dimensions and few examples."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge

import harness


@dataclass
class RidgeClassifier(harness.Estimator):
    """Vectors are standardised, then brought to unit length. Every language weighs the same."""

    takes: ClassVar[str] = "vectors"

    ridge: Annotated[float, Ge(1e-4)] = 1.0

    def fit(self, vectors: np.ndarray, languages: np.ndarray) -> Self:
        from sklearn.linear_model import Ridge

        self.classes_, truth, counts = np.unique(languages, return_inverse=True, return_counts=True)
        spread = vectors.std(axis=0, dtype=float)
        self.mean_, self.spread_ = vectors.mean(axis=0, dtype=float), np.where(spread, spread, 1)
        targets, weights = np.eye(len(counts))[truth], counts.mean() / counts[truth]
        fitted = Ridge(self.ridge).fit(self._normalised(vectors), targets, weights)
        self.weights_, self.intercepts_ = fitted.coef_.T, fitted.intercept_
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        return self._normalised(vectors) @ self.weights_ + self.intercepts_

    def _normalised(self, vectors: np.ndarray) -> np.ndarray:
        from sklearn.preprocessing import normalize

        return normalize((vectors - self.mean_) / self.spread_)
