"""An RBF SVM for each language against the rest, with Platt's sigmoid on its output."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness

SIGMOID_FOLDS = 3


@dataclass
class SigmoidSvms(harness.Saveable):
    """The score is the log of the sigmoid's posterior. Each side of an SVM weighs the same."""

    takes: ClassVar[str] = "vectors"

    C: Annotated[float, Gt(0)] = 1.0
    gamma: Annotated[float, Gt(0)] = 1.0

    def fit(
        self, vectors: np.ndarray, languages: np.ndarray, groups: np.ndarray | None = None
    ) -> Self:
        self.classes_, truth = np.unique(languages, return_inverse=True)
        kernel = self._kernel(vectors, vectors)
        coefficients, self.intercepts_ = self._solve(kernel, truth)
        support = coefficients.any(axis=1)
        self.vectors_, self.coefficients_ = vectors[support], coefficients[support]

        # An SVM is too sure of its own training set, so the sigmoid sees held-out speakers.
        outputs = kernel @ coefficients + self.intercepts_
        speakers = (
            np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        for fold in range(SIGMOID_FOLDS):
            held = speakers % SIGMOID_FOLDS == fold
            if held.any() and len(np.unique(truth[~held])) == len(self.classes_):
                coefficients, intercepts = self._solve(kernel[np.ix_(~held, ~held)], truth[~held])
                outputs[held] = kernel[np.ix_(held, ~held)] @ coefficients + intercepts
        self.sigmoids_ = np.array(
            [_platt(column, truth == k) for k, column in enumerate(outputs.T)]
        ).T
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        outputs = self._kernel(vectors, self.vectors_) @ self.coefficients_ + self.intercepts_
        slopes, offsets = self.sigmoids_
        return -np.logaddexp(0, -(slopes * outputs + offsets))

    def _kernel(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(np.asarray(rows, float), np.asarray(columns, float), self.gamma)

    def _solve(self, kernel: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(utterances, languages) dual coefficients and the intercepts, from libsvm."""
        from sklearn import config_context
        from sklearn.svm import SVC

        coefficients, intercepts = np.zeros((len(truth), len(self.classes_))), []
        for k in range(len(self.classes_)):
            with config_context(assume_finite=True):
                svm = SVC(C=self.C, kernel="precomputed", class_weight="balanced").fit(
                    kernel, truth == k
                )
            coefficients[svm.support_, k] = svm.dual_coef_[0]
            intercepts.append(svm.intercept_[0])
        return coefficients, np.array(intercepts)


def _platt(outputs: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """The slope and offset of the sigmoid, fitted to Platt's softened targets.

    The slope is kept positive: on a few utterances, chance could turn a sound SVM round.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    positives, negatives = is_target.sum(), (~is_target).sum()
    targets = np.where(is_target, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    design = np.column_stack([outputs, np.ones(len(outputs))])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = design @ parameters
        return np.sum(np.logaddexp(0, logits) - targets * logits), (
            expit(logits) - targets
        ) @ design

    return minimize(
        loss, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(0.1, None), (None, None)]
    ).x
