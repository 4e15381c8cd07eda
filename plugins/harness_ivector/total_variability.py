"""Total variability (Dehak et al. 2011): an utterance's means are m + Tw, with w drawn from N(0, I).

T and the first-order statistics are kept whitened by the UBM's variances, so Σ is the identity.
Symmetric matrices are kept in LAPACK's rectangular full packed format, which halves the work and
the memory, and can be factored as it lies.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

RIDGE = 1e-3
"""A thousandth of a frame, so that a component that no training frame reached can be solved."""


class Statistics(NamedTuple):
    """The float32 Baum-Welch statistics of some utterances."""

    counts: np.ndarray
    """N: (utterances, components)."""
    offsets: np.ndarray
    """F, centred and whitened: (utterances, components × dimensions)."""


class TotalVariability:
    def __init__(self, loadings: np.ndarray) -> None:
        """`loadings` is T: (components, dimensions, rank) float32."""
        self.loadings, self.rank = loadings, loadings.shape[2]
        self._identity = _packed(np.eye(self.rank))
        self._products = np.empty((len(loadings), len(self._identity)), np.float32)
        for product, block in zip(self._products, loadings, strict=True):
            product[:] = _packed(block.T @ block)

    def i_vectors(self, statistics: Statistics) -> np.ndarray:
        """w = L⁻¹ Tᵀ F, where L = I + Σ N Tᵀ T over the components."""
        return np.array([mean for mean, _ in self._posteriors(statistics)], np.float32)

    def improved(self, batches: Iterable[Statistics]) -> np.ndarray:
        """T after a step of EM and a step of minimum divergence."""
        weighted = np.zeros_like(self._products)  # Σ N E[wwᵀ], for each component
        crossed = np.zeros_like(self.loadings)  # Σ F E[w]ᵀ
        total, count = np.zeros_like(self._identity), 0
        for batch in batches:
            means, moments = self._moments(batch)
            _add_product(weighted, batch.counts, moments)
            _add_product(crossed.reshape(-1, self.rank), batch.offsets, means)
            total += moments.sum(axis=0)
            count += len(means)
        # The i-vectors' second moment is RᵀR, so with T Rᵀ it would be the prior's identity.
        root = np.triu(lapack.dtfttr(self.rank, self._factor(total / count))[0])
        for block, moment in zip(crossed, weighted, strict=True):
            factor = self._factor(moment + RIDGE * self._identity)
            block[:] = (root @ lapack.dpftrs(self.rank, factor, block.T)[0]).T
        return crossed

    def _posteriors(self, statistics: Statistics) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each utterance, the mean of w and the Cholesky factor of its precision."""
        projections = statistics.offsets @ self.loadings.reshape(-1, self.rank)
        for gain, projection in zip(statistics.counts @ self._products, projections, strict=True):
            factor = self._factor(self._identity + gain)
            yield lapack.dpftrs(self.rank, factor, projection[:, None])[0][:, 0], factor

    def _moments(self, statistics: Statistics) -> tuple[np.ndarray, np.ndarray]:
        """E[w] and the packed E[wwᵀ] of each utterance."""
        means = np.empty((len(statistics.counts), self.rank), np.float32)
        moments = np.empty((len(means), len(self._identity)), np.float32)
        for row, (mean, factor) in enumerate(self._posteriors(statistics)):
            covariance = lapack.dpftri(self.rank, factor)[0]
            means[row] = mean
            moments[row] = lapack.dsfrk(self.rank, 1, 1, mean[:, None], 1, covariance)
        return means, moments

    def _factor(self, packed: np.ndarray) -> np.ndarray:
        factor, failure = lapack.dpftrf(self.rank, packed)
        if failure:
            raise np.linalg.LinAlgError("a covariance of the i-vectors is not positive definite")
        return factor


def _packed(symmetric: np.ndarray) -> np.ndarray:
    return lapack.dtrttf(symmetric)[0]


def _add_product(total: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """total += leftᵀ right, with no temporary as large as `total`."""
    blas.sgemm(1, right.T, left.T, 1, total.T, trans_b=True, overwrite_c=True)
