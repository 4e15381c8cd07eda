"""The Gaussian linear back-end: a Gaussian for each language, and one covariance for all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from annotated_types import Ge, Interval

import harness
from harness_classifiers.normalisation import (
    balanced_weights,
    blocks,
    mean_and_spread,
    unit_length,
)

LEAST_SHRINKAGE = 1e-8
"""Keeps the covariance invertible when some dimensions are constant or copies of others."""


@dataclass
class GaussianBackEnd(harness.Estimator):
    """Standardising, length normalisation, LDA, and each language's Gaussian log-likelihood."""

    takes: ClassVar[str] = "vectors"

    shrinkage: Annotated[float, Interval(ge=0, le=1)] | Literal["auto"] = "auto"
    """How far the covariance is moved towards a sphere of the same trace."""
    dimensions: Annotated[int, Ge(1)] | None = None
    """Those that LDA keeps. By default all, which is one fewer than the languages."""
    normalise_length: bool = True

    def fit(self, vectors: np.ndarray, languages: np.ndarray) -> Self:
        vectors = np.asarray(vectors)
        self.classes_, truth = np.unique(languages, return_inverse=True)
        weights = balanced_weights(truth)
        self.mean_, self.spread_ = mean_and_spread(vectors, weights)
        means = self._language_means(vectors, truth)
        residuals = (
            (self._normalised(vectors[rows]) - means[truth[rows]]) * np.sqrt(weights[rows, None])
            for rows in blocks(vectors)
        )
        offsets = means - means.mean(axis=0)
        self.shrinkage_ = self._shrinkage(vectors.shape[1], weights)
        directions = _solve(residuals, len(vectors), self.shrinkage_, offsets.T)
        self.projection_ = _discriminants(offsets, directions)[:, : self.dimensions]
        self.centres_ = means @ self.projection_
        return self

    def decision_function(self, vectors: np.ndarray) -> np.ndarray:
        """Log-likelihoods in the space of the LDA, where the covariance is the identity."""
        from scipy.spatial.distance import cdist

        vectors = np.asarray(vectors)
        projected = np.concatenate(
            [self._normalised(vectors[rows]) @ self.projection_ for rows in blocks(vectors)]
        )
        distances = cdist(projected, self.centres_, "sqeuclidean")
        return -(distances + projected.shape[1] * np.log(2 * np.pi)) / 2

    def _normalised(self, vectors: np.ndarray) -> np.ndarray:
        standard = (vectors - self.mean_) / self.spread_
        return unit_length(standard) if self.normalise_length else standard

    def _language_means(self, vectors: np.ndarray, truth: np.ndarray) -> np.ndarray:
        counts = np.bincount(truth)
        sums = np.zeros((len(counts), vectors.shape[1]))
        for rows in blocks(vectors):
            members = truth[rows] == np.arange(len(counts))[:, None]
            sums += members @ self._normalised(vectors[rows])
        return sums / counts[:, None]

    def _shrinkage(self, size: int, weights: np.ndarray) -> float:
        """`auto` counts the sphere as one more utterance for each dimension.

        Ledoit and Wolf's estimate is best for the covariance itself, but too low for its inverse:
        on Whisper's embeddings it raised the EER by about an eighth.
        """
        if self.shrinkage != "auto":
            return self.shrinkage
        return float(size / (size + 1 / (weights @ weights)))


def _solve(
    residuals: Iterator[np.ndarray], count: int, shrinkage: float, targets: np.ndarray
) -> np.ndarray:
    """Σ⁻¹ `targets`, where Σ is RᵀR, shrunk, and `residuals` are the blocks of R's `count` rows.

    With more dimensions than rows, Woodbury's identity gives the inverse from the smaller RRᵀ.
    """
    from scipy.linalg import cho_factor, cho_solve

    size = len(targets)
    if size > count:
        whole = np.concatenate(list(residuals))
        product = whole @ whole.T
    else:
        product = np.zeros((size, size))
        for block in residuals:
            product += block.T @ block
    variance = product.trace() / size
    if variance <= 1e-20 * np.mean(targets**2):  # as with one utterance a language
        return targets
    sphere = max(shrinkage, LEAST_SHRINKAGE) * variance
    product *= 1 - shrinkage
    product[np.diag_indices_from(product)] += sphere
    factor = cho_factor(product, overwrite_a=True)
    if size > count:
        return (targets - (1 - shrinkage) * (whole.T @ cho_solve(factor, whole @ targets))) / sphere
    return cho_solve(factor, targets)


def _discriminants(offsets: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """LDA's (dimensions, discriminants) projection, best first, scaled so that Σ becomes I.

    The discriminants lie in the span of `directions`, Σ⁻¹ `offsets`ᵀ, so the eigenproblem has only
    a row for each language.
    """
    values, axes = np.linalg.eigh(offsets @ directions)
    order = np.arange(len(values))[:0:-1]
    order = order[values[order] > max(1e-12 * values[-1], 0)]
    return directions @ axes[:, order] / np.sqrt(values[order])
