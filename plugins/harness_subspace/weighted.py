"""Every eigenframe, weighted by its singular value: U Σ Uᵀ in place of the paper's U Uᵀ.

That is the square root of XXᵀ. There is no rank to choose, and a weak direction counts for little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Gt, Interval

import harness
from harness_subspace.eigenframes import singular_vectors, splice
from harness_subspace.subspaces import Subspaces

Context = Annotated[int, Interval(ge=0, le=10)]
LEAST_VARIANCE = 0.01
"""Times the mean variance, and added to each, so that a phone never heard is not magnified."""


@dataclass
class WeightedFrameSubspace(harness.Estimator):
    """The weighted subspace of an utterance's frames, of unit Frobenius norm."""

    takes: ClassVar[str] = "frames"
    gives: ClassVar[str] = "subspaces"

    context: Context = 0
    """Each frame is spliced with this many on each side."""
    standardise: bool = True
    """First give each dimension mean 0 and variance 1 over the training set."""

    def fit(self, utterances: Sequence[Any], languages: np.ndarray) -> Self:
        self.mean_, self.spread_ = 0.0, 1.0
        if self.standardise:
            frames = map(self._frames, utterances)
            sums = [(len(f), f.sum(axis=0), np.square(f).sum(axis=0)) for f in frames]
            count, total, squares = map(sum, zip(*sums, strict=True))
            self.mean_ = total / count
            variance = np.maximum(squares / count - self.mean_**2, 1e-12)
            self.spread_ = np.sqrt(variance + LEAST_VARIANCE * variance.mean())
        return self

    def transform(self, utterances: Sequence[Any]) -> Subspaces:
        frames = ((self._frames(u) - self.mean_) / self.spread_ for u in utterances)
        return Subspaces([weighted_basis(splice(f, self.context)) for f in frames])

    def _frames(self, utterance: Any) -> np.ndarray:
        return np.asarray(utterance, float)


@dataclass
class WeightedPhoneSubspace(WeightedFrameSubspace):
    """The weighted subspace of the square roots of an utterance's phone posteriors."""

    takes: ClassVar[str] = "phones"

    context: Context = 1
    standardise: bool = False
    scale: Annotated[float, Gt(0)] = 0.5
    """Multiplies the log-likelihoods before the softmax that makes them posteriors."""

    def _frames(self, utterance: harness.Phones) -> np.ndarray:
        return np.sqrt(utterance.posteriors(self.scale), dtype=float)


def weighted_basis(spliced: np.ndarray) -> np.ndarray:
    """Y with YYᵀ = U Σ Uᵀ / ‖Σ‖, so that the projection kernel on Y is the weighted one."""
    vectors, values = singular_vectors(spliced, len(spliced))
    return vectors * np.sqrt(values / np.linalg.norm(values)).astype(np.float32)
