"""The universal background model: a mixture of diagonal Gaussians, grown by splitting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

POSTERIORS_A_BLOCK = 250_000
LEAST_LOG_POSTERIOR = -25
"""Against the best component's. Far smaller numbers would be subnormal, which is slow."""
LEAST_VARIANCE = 0.01
"""The frames are expected to have a variance of 1."""
LEAST_COUNT = 1e-3
STEPS_A_SPLIT, LAST_STEPS = 5, 10
FRAMES_A_COMPONENT_WHILE_GROWING = 250


@dataclass(frozen=True)
class Ubm:
    weights: np.ndarray
    """(components,)"""
    means: np.ndarray
    """(components, dimensions), as are the variances."""
    variances: np.ndarray

    def statistics(self, frames: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
        """Each component's count, and its (components, order × dimensions) sums of x, then of x²."""
        count, size = self.means.shape
        sums = np.zeros((1 + order * size, count))
        step = max(POSTERIORS_A_BLOCK // count, 256)
        for start in range(0, len(frames), step):
            block = frames[start : start + step]
            powers = np.hstack([np.ones((len(block), 1)), block, block**2], dtype=np.float32)
            odds = powers @ self._coefficients
            odds -= odds.max(axis=1, keepdims=True)
            np.exp(np.maximum(odds, LEAST_LOG_POSTERIOR, out=odds), out=odds)
            sums += (powers[:, : len(sums)] / odds.sum(axis=1, keepdims=True)).T @ odds
        return sums[0], sums[1:].T

    def improved(self, frames: np.ndarray) -> Ubm:
        """After one step of EM."""
        counts, sums = self.statistics(frames, order=2)
        counts = np.maximum(counts, LEAST_COUNT)
        means, squares = np.hsplit(sums / counts[:, None], 2)
        return Ubm(counts / counts.sum(), means, np.maximum(squares - means**2, LEAST_VARIANCE))

    def split(self, count: int, random: np.random.Generator) -> Ubm:
        """The `count` heaviest components each become two, moved apart in a random direction."""
        chosen = np.argsort(-self.weights, kind="stable")[:count]
        moves = random.normal(0, 0.2 * np.sqrt(self.variances[chosen]))
        weights, means = self.weights.copy(), self.means.copy()
        weights[chosen] /= 2
        means[chosen] -= moves
        return Ubm(
            np.concatenate([weights, weights[chosen]]),
            np.concatenate([means, self.means[chosen] + moves]),
            np.concatenate([self.variances, self.variances[chosen]]),
        )

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """A frame's [1, x, x²] times these is its log joint with each component, less a constant."""
        precisions = 1 / self.variances
        spreads = np.sum(np.log(self.variances) + self.means**2 * precisions, axis=1)
        rows = [np.log(self.weights) - spreads / 2, (self.means * precisions).T, -precisions.T / 2]
        return np.vstack(rows, dtype=np.float32)


def train_ubm(frames: np.ndarray, components: int, random: np.random.Generator) -> Ubm:
    """`frames` are standardised and shuffled, so that the first few can train a small mixture."""
    size = frames.shape[1]
    ubm = Ubm(np.ones(1), np.zeros((1, size)), np.ones((1, size)))
    while (count := len(ubm.weights)) < components:
        ubm = ubm.split(min(count, components - count), random)
        for _ in range(STEPS_A_SPLIT):
            ubm = ubm.improved(frames[: FRAMES_A_COMPONENT_WHILE_GROWING * max(2 * count, 64)])
    for _ in range(LAST_STEPS):
        ubm = ubm.improved(frames)
    return ubm
