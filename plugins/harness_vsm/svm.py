"""An RBF SVM for each language against the rest, with Platt's sigmoid on its output."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt

import harness
from harness_vsm.one_against_rest import parts, solve

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

SIGMOID_FOLDS = 3
ENOUGH_FOR_A_SIGMOID = 80
"""Held-out utterances of each language. Once there are this many, the other folds are spared."""
VALUES_A_BLOCK = 20_000_000


@dataclass
class SigmoidSvms(harness.Estimator):
    """The score is the log of the sigmoid's posterior. Each side of an SVM weighs the same."""

    takes: ClassVar[str] = "vectors"

    C: Annotated[float, Gt(0)] = 1.0
    gamma: Annotated[float, Gt(0)] = 1.0
    exact_up_to: Annotated[int, Ge(10)] = 6000
    """A larger training set is taken in parts of this size."""

    def fit(
        self, vectors: np.ndarray, languages: np.ndarray, groups: np.ndarray | None = None
    ) -> Self:
        vectors = _dense(vectors)
        self.classes_, truth = np.unique(languages, return_inverse=True)
        speakers = (
            np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        sets, self.notes_ = parts(truth, self.exact_up_to)
        coefficients, self.intercepts_ = (
            np.zeros((len(truth), len(self.classes_))),
            np.zeros(len(self.classes_)),
        )
        unsolved = 0
        for rows in sets:
            weights, intercepts, failures = self._logits(vectors[rows], truth[rows], speakers[rows])
            coefficients[rows] += weights / len(sets)
            self.intercepts_ += intercepts / len(sets)
            unsolved += failures
        if unsolved:
            self.notes_.append(
                f"Platt's sigmoid did not converge for {unsolved} of the"
                f" {len(sets) * len(self.classes_)} SVMs."
            )
        support = coefficients.any(axis=1)
        self.vectors_, self.coefficients_ = vectors[support], coefficients[support]
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        vectors = _dense(vectors)
        step = max(VALUES_A_BLOCK // len(self.vectors_), 1)
        blocks = (vectors[start : start + step] for start in range(0, len(vectors), step))
        logits = np.concatenate(
            [self._kernel(block, self.vectors_) @ self.coefficients_ for block in blocks]
        )
        return -np.logaddexp(0, -(logits + self.intercepts_))

    def _kernel(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return rbf_kernel(np.asarray(rows, float), np.asarray(columns, float), self.gamma)

    def _logits(
        self, vectors: np.ndarray, truth: np.ndarray, speakers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """The SVMs' coefficients and intercepts, with each sigmoid's slope and offset folded in.

        With them comes the number of sigmoids that did not converge.
        """
        kernel = self._kernel(vectors, vectors)
        coefficients, intercepts = solve(kernel, truth, self.C)
        # An SVM is too sure of its own training set, so the sigmoid sees held-out speakers.
        outputs = kernel @ coefficients + intercepts
        used = np.zeros(len(truth), bool)
        for fold in range(SIGMOID_FOLDS):
            held = speakers % SIGMOID_FOLDS == fold
            if held.any() and len(np.unique(truth[~held])) == len(self.classes_):
                weights, biases = solve(kernel[np.ix_(~held, ~held)], truth[~held], self.C)
                outputs[held] = kernel[np.ix_(held, ~held)] @ weights + biases
            used |= held
            if np.bincount(truth[used], minlength=len(self.classes_)).min() >= ENOUGH_FOR_A_SIGMOID:
                break
        sigmoids = [_platt(column[used], truth[used] == k) for k, column in enumerate(outputs.T)]
        slopes, offsets = np.array([sigmoid.x for sigmoid in sigmoids]).T
        failures = sum(not sigmoid.success for sigmoid in sigmoids)
        return coefficients * slopes, intercepts * slopes + offsets, failures


def _dense(vectors: Any) -> np.ndarray:
    return np.asarray(vectors.toarray() if hasattr(vectors, "toarray") else vectors)


def _platt(outputs: np.ndarray, is_target: np.ndarray) -> "OptimizeResult":
    """Its `x` is the slope and offset of the sigmoid, fitted to Platt's softened targets.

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
    )
