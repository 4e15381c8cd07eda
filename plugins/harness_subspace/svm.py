"""An SVM on the projection kernel, which Shih et al. name as future work."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt

import harness
from harness_classifiers import one_against_rest, train_in_parts
from harness_subspace.subspaces import Subspaces


@dataclass
class SubspaceSvms(harness.Estimator):
    """An SVM for each language against the rest. Each side weighs the same."""

    takes: ClassVar[str] = "subspaces"

    C: Annotated[float, Gt(0)] = 1.0
    """For a kernel scaled to unit variance, so that one grid suits any subspaces."""
    exact_up_to: Annotated[int, Ge(10)] = 6000
    """A larger training set is taken in parts of this size."""

    def fit(self, subspaces: Subspaces, languages: np.ndarray) -> Self:
        self.classes_, truth = np.unique(languages, return_inverse=True)

        def train(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            kernel = subspaces.subset(rows).kernel.astype(float)
            variance = max(kernel.diagonal().mean() - kernel.mean(), 1e-3)
            return one_against_rest(kernel, truth[rows], self.C / variance)

        weights, self.intercepts_, self.notes_ = train_in_parts(truth, self.exact_up_to, train)
        self.directions_ = subspaces.combine(weights)
        return self

    def decision_function(self, subspaces: Subspaces) -> np.ndarray:
        return subspaces.project(self.directions_) + self.intercepts_
