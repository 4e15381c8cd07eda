"""An SVM on the projection kernel, which Shih et al. name as future work."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt

import harness
from harness_subspace.subspaces import Subspaces
from harness_vsm.one_against_rest import parts, solve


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
        sets, self.notes_ = parts(truth, self.exact_up_to)
        weights, self.intercepts_ = (
            np.zeros((len(truth), len(self.classes_))),
            np.zeros(len(self.classes_)),
        )
        for rows in sets:
            kernel = subspaces.subset(rows).kernel.astype(float)
            variance = max(kernel.diagonal().mean() - kernel.mean(), 1e-3)
            coefficients, intercepts = solve(kernel, truth[rows], self.C / variance)
            weights[rows] += coefficients / len(sets)
            self.intercepts_ += intercepts / len(sets)
        self.directions_ = subspaces.combine(weights)
        return self

    def decision_function(self, subspaces: Subspaces) -> np.ndarray:
        return subspaces.project(self.directions_) + self.intercepts_
