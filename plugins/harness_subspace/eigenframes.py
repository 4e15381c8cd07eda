"""From phone posteriors to a subspace (Shih §2.2, §2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt, Interval

import harness
from harness_phonetics.pauses import drop_pauses
from harness_subspace.subspaces import Subspaces

MOST_DIMENSIONS = 2_000
NEGLIGIBLE = 1e-3
"""A singular value under this share of the largest adds nothing to the rank."""


@dataclass
class Eigenframes(harness.Estimator):
    """The top left singular vectors of an utterance's spliced phone frames."""

    takes: ClassVar[str] = "phones"
    gives: ClassVar[str] = "subspaces"
    requires_fit: ClassVar[bool] = False
    citation: ClassVar[str] = (
        "Y.-C. Shih, H.-S. Lee, H.-M. Wang and S.-K. Jeng (2012). Subspace-based feature"
        " representation and learning for language recognition."
    )

    context: Annotated[int, Interval(ge=0, le=10)] = 1
    """The paper's n: each phone frame is spliced with this many on each side."""
    rank: Annotated[int, Interval(ge=1)] = 30
    """The paper's d."""
    scale: Annotated[float, Gt(0)] = 0.3
    """Multiplies the log-likelihoods before the softmax that makes them posteriors."""
    pauses: bool = True
    """Keep pauses and noises as phone frames."""

    def fit(self, utterances: Sequence[harness.Phones], languages: np.ndarray) -> Self:
        return self

    def transform(self, utterances: Sequence[harness.Phones]) -> Subspaces:
        frames = (u.posteriors(self.scale) for u in drop_pauses(utterances, unless=self.pauses))
        return Subspaces([singular_vectors(splice(f, self.context), self.rank)[0] for f in frames])


def splice(frames: np.ndarray, context: int) -> np.ndarray:
    """(K, M) phone frames to the paper's X, (M × (2n + 1), K). Past either end are zeros."""
    count, size = frames.shape
    if (dimensions := size * (2 * context + 1)) > MOST_DIMENSIONS:
        raise harness.InputError(
            f"{size} phones with context {context} make {dimensions:,} dimensions, and the limit"
            f" is {MOST_DIMENSIONS:,}; use fewer phones or less context"
        )
    padded = np.zeros((count + 2 * context, size))
    padded[context : context + count] = frames
    return np.hstack([padded[offset : offset + count] for offset in range(2 * context + 1)]).T


def singular_vectors(spliced: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `rank` left singular vectors as float32 columns, and their singular values.

    They come from the eigenvectors of XXᵀ or XᵀX, whichever is smaller: far quicker than an SVD.
    """
    tall = spliced.shape[0] > spliced.shape[1]
    squares, vectors = np.linalg.eigh(spliced.T @ spliced if tall else spliced @ spliced.T)
    kept = np.flatnonzero(squares > NEGLIGIBLE**2 * squares.max(initial=0))[::-1][:rank]
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return (spliced @ vectors / values if tall else vectors).astype(np.float32), values
