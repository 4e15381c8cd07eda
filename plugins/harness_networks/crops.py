"""Batches of random crops, from utterances that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

import harness

BLOCK_BYTES = 64_000_000
"""Of neighbouring utterances, which lie together in the cache and so are cheap to read together."""
BLOCKS_A_POOL = 8
"""Crops are shuffled within a pool, and one pool is in memory at a time."""


@dataclass(frozen=True)
class Statistics:
    lengths: np.ndarray
    """Each utterance's, in frames."""
    mean: np.ndarray
    spread: np.ndarray
    """These two are each dimension's, over all frames."""

    @classmethod
    def of(cls, utterances: Sequence[np.ndarray]) -> Self:
        lengths, shape = [], np.shape(utterances[0])[1:]
        sums = np.zeros((2, *shape))
        for frames in utterances:
            if np.ndim(frames) != 2 or np.shape(frames)[1:] != shape or not len(frames):
                raise harness.InputError(
                    "a network takes a (frames, dimensions) matrix for each utterance, all of one"
                    f" width. It was given a {type(frames).__name__} of shape {np.shape(frames)}"
                )
            frames = np.asarray(frames, float)
            sums += frames.sum(axis=0), np.square(frames).sum(axis=0)
            lengths.append(len(frames))
        if not np.isfinite(sums).all():
            raise harness.InputError("the training frames have NaN or infinite values")
        mean, square = sums / sum(lengths)
        variance = square - mean**2
        spread = np.sqrt(np.where(variance > 1e-12 * square, variance, 1))
        return cls(np.array(lengths), mean.astype(np.float32), spread.astype(np.float32))


@dataclass(frozen=True)
class Crops:
    """In an epoch, each utterance gives as many crops as would cover it."""

    utterances: Sequence[np.ndarray]
    statistics: Statistics
    length: int
    batch_size: int
    masking: float
    seed: int

    @property
    def counts(self) -> np.ndarray:
        return np.maximum(np.rint(self.statistics.lengths / self.length), 1).astype(int)

    def batches(self, epoch: int, start: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Standardised (batch, length, dimensions) crops, and the utterance that each is from.

        They begin at batch `start`. A batch depends on the seed, the epoch and its number alone.
        """
        number = 0
        for plan in self._plan(epoch):
            pool: dict[int, np.ndarray] = {}
            for rows in plan:
                if number >= start:
                    pool = pool or self._read(np.concatenate(plan))
                    random = np.random.default_rng([self.seed, epoch, number, 1])
                    yield np.stack([self._crop(pool[row], random) for row in rows]), rows
                number += 1

    def _plan(self, epoch: int) -> Iterator[list[np.ndarray]]:
        """For each pool, the rows of each batch."""
        random, counts = np.random.default_rng([self.seed, epoch]), self.counts
        sizes = self.statistics.lengths * self.statistics.mean.nbytes
        blocks = harness.batches(range(len(sizes)), sizes.tolist(), BLOCK_BYTES)
        pools = np.array_split(random.permutation(len(blocks)), -(-len(blocks) // BLOCKS_A_POOL))
        for pool in pools:
            rows = np.concatenate([blocks[block] for block in pool])
            rows = random.permutation(np.repeat(rows, counts[rows]))
            # The last few are spread over the others, as batch normalisation fails on a lone crop.
            yield np.array_split(rows, max(len(rows) // self.batch_size, 1))

    def _read(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        return {row: np.asarray(self.utterances[row]) for row in np.unique(rows).tolist()}

    def _crop(self, frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A short utterance is repeated. The masks are SpecAugment's (Park et al., 2019)."""
        spare = len(frames) - self.length
        start = random.integers(spare + 1 if spare >= 0 else len(frames))
        crop = frames[(start + np.arange(self.length)) % len(frames)].astype(np.float32, copy=False)
        crop = (crop - self.statistics.mean) / self.statistics.spread
        for view in (crop, crop.T):
            width = random.integers(int(self.masking * len(view)) + 1)
            first = random.integers(len(view) - width + 1)
            view[first : first + width] = 0
        return crop
