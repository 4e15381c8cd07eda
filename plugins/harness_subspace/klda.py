"""Kernel LDA with the projection kernel, then a kernel density for each language (Shih §3.2)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt

import harness
from harness_subspace.subspaces import Subspaces

ROWS_A_BLOCK = 500


@dataclass
class KernelLda(harness.Saveable):
    """The score for language k is log p(x | Cₖ) = logsumexp(-‖x - xₙ‖ / 2σ) - log Nₖ."""

    takes: ClassVar[str] = "subspaces"

    ridge: Annotated[float, Ge(1e-4)] = 1.0
    """Added to the within-class scatter, in units of the centred kernel's mean diagonal."""
    sigma: Annotated[float, Gt(0)] = 0.3
    """The paper's σ, in units of the training points' RMS distance from their centre."""

    def fit(self, subspaces: Subspaces, languages: np.ndarray) -> Self:
        self.classes_, self.truth_ = np.unique(languages, return_inverse=True)
        coefficients = discriminants(subspaces.kernel, self.truth_, self.ridge)
        points = subspaces.kernel @ coefficients.astype(np.float32)
        spread = np.sqrt(points.var(axis=0).sum()) or 1.0
        self.directions_, self.points_ = subspaces.combine(coefficients / spread), points / spread
        return self

    def decision_function(self, subspaces: Subspaces) -> np.ndarray:
        from scipy.spatial.distance import cdist
        from scipy.special import logsumexp

        points = subspaces.project(self.directions_)
        scores = np.empty((len(points), len(self.classes_)))
        for k in range(len(self.classes_)):
            members = self.points_[self.truth_ == k]
            for start in range(0, len(points), ROWS_A_BLOCK):
                rows = slice(start, start + ROWS_A_BLOCK)
                closeness = -cdist(points[rows], members) / (2 * self.sigma)
                scores[rows, k] = logsumexp(closeness, axis=1) - np.log(len(members))
        return scores


def discriminants(kernel: np.ndarray, truth: np.ndarray, ridge: float) -> np.ndarray:
    """(utterances, languages - 1) weights on the training points, one column a direction w.

    These solve S_b w = λ (S_w + ρI) w in feature space, with wᵀ(S_w + ρI)w = 1. S_w + S_b is the
    total scatter, so the same w solve S_b w = μ (S_t + ρI) w, whose solutions lie in the span of
    the ridge regressions onto the class indicators. That leaves a languages × languages problem.
    """
    from scipy.linalg import solve

    centred = kernel.astype(float)
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    rho = ridge * max(centred.trace() / len(truth), 1e-3 * kernel.diagonal().mean())
    centred[np.diag_indices_from(centred)] += rho

    indicators = (truth[:, None] == np.unique(truth)) / np.sqrt(np.bincount(truth))
    indicators -= indicators.mean(axis=0)
    regressions = solve(centred.T, indicators, assume_a="pos", overwrite_a=True, check_finite=False)
    mu, mixes = np.linalg.eigh(indicators.T @ (indicators - rho * regressions))
    mu, mixes = mu[:0:-1].clip(1e-9, 1 - 1e-9), mixes[:, :0:-1]
    return regressions @ mixes / np.sqrt(mu * (1 - mu))
