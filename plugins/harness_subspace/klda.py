"""Kernel LDA with the projection kernel, then a kernel density for each language (Shih §3.2)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt

import harness
from harness_subspace.ridge import by_conjugate_gradients, through_kernel
from harness_subspace.subspaces import Subspaces

ROWS_A_BLOCK = 64


@dataclass
class KernelLda(harness.Estimator):
    """The score for language k is log p(x | Cₖ) = logsumexp(-‖x - xₙ‖ / 2σ) - log Nₖ."""

    takes: ClassVar[str] = "subspaces"

    ridge: Annotated[float, Ge(1e-4)] = 1.0
    """Added to the within-class scatter, in units of the centred kernel's mean diagonal."""
    sigma: Annotated[float, Gt(0)] = 0.3
    """The paper's σ, in units of the training points' RMS distance from their centre."""
    exact_up_to: Annotated[int, Ge(0)] = 6000
    """With more training utterances, conjugate gradients stands in for the N × N kernel."""

    def fit(self, subspaces: Subspaces, languages: np.ndarray) -> Self:
        self.classes_, self.truth_ = np.unique(languages, return_inverse=True)
        targets = indicators(self.truth_)
        if len(subspaces) <= self.exact_up_to:
            weights, fitted = through_kernel(subspaces.kernel, targets, self.ridge)
            regressions = subspaces.combine(weights)
            self.centre_ = subspaces.kernel.mean(axis=0, dtype=float) @ weights
        else:
            regressions, fitted, notes = by_conjugate_gradients(subspaces, targets, self.ridge)
            integers, unit = subspaces.rounded
            self.centre_ = unit * integers.mean(axis=0, dtype=float) @ regressions
            self.notes_ = [
                f"With over {self.exact_up_to:,} training utterances, kernel LDA was solved"
                " approximately, by conjugate gradients.",
                *notes,
            ]
        mixes = discriminants(targets, fitted)
        mixes /= np.sqrt((fitted @ mixes).var(axis=0).sum()) or 1.0
        self.directions_ = (regressions @ mixes).astype(np.float32)
        self.points_, self.centre_ = fitted @ mixes, self.centre_ @ mixes
        return self

    def decision_function(self, subspaces: Subspaces) -> np.ndarray:
        points = subspaces.project(self.directions_) - self.centre_
        scores = np.empty((len(points), len(self.classes_)))
        for k in range(len(self.classes_)):
            members = self.points_[self.truth_ == k]
            for start in range(0, len(points), ROWS_A_BLOCK):
                rows = slice(start, start + ROWS_A_BLOCK)
                scores[rows, k] = _log_density(points[rows], members, self.sigma)
        return scores


def indicators(truth: np.ndarray) -> np.ndarray:
    """(utterances, languages) E, centred, and scaled so that S_b = FᵀEEᵀF for centred features F."""
    scaled = (truth[:, None] == np.unique(truth)) / np.sqrt(np.bincount(truth))
    return scaled - scaled.mean(axis=0)


def discriminants(targets: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """(languages, languages - 1): how to mix the ridge regressions onto E into LDA's directions w.

    The w solve S_b w = λ (S_w + ρI) w in feature space, with wᵀ(S_w + ρI)w = 1. S_w + S_b is the
    total scatter, so they also solve S_b w = μ (S_t + ρI) w, whose solutions lie in the span of
    the regressions (S_t + ρI)⁻¹FᵀE. That leaves a languages × languages eigenproblem.
    """
    mu, mixes = np.linalg.eigh(targets.T @ fitted)
    mu, mixes = mu[:0:-1].clip(1e-6, 1 - 1e-9), mixes[:, :0:-1]
    return mixes / np.sqrt(mu * (1 - mu))


def _log_density(points: np.ndarray, members: np.ndarray, sigma: float) -> np.ndarray:
    squares = points @ (-2 * members.T)
    squares += (members**2).sum(axis=1)
    squares += (points**2).sum(axis=1, keepdims=True)
    distances = np.sqrt(np.abs(squares, dtype=np.float32)) / np.float32(2 * sigma)
    nearest = distances.min(axis=1, keepdims=True)
    return np.log(np.exp(nearest - distances).mean(axis=1, dtype=float)) - nearest[:, 0]
