"""A recording at a network's own rate, in parts that are short enough for it."""

from collections.abc import Sequence

import numpy as np

LONGEST_PART = 30
"""Seconds. Attention's cost grows with the square of the length."""


def parts(samples: np.ndarray, rate: int, wanted: int, longest: float) -> list[np.ndarray]:
    """Resampled to `wanted`, in equal parts of 0.1 to `longest` seconds."""
    import soxr

    samples = soxr.resample(samples.astype(np.float32), rate, wanted)
    samples = np.pad(samples, (0, max(wanted // 10 - len(samples), 0)))
    return np.array_split(samples, -(-len(samples) // int(longest * wanted)))


def log_posteriors(logits: Sequence[np.ndarray]) -> np.ndarray:
    """A recording's, from the mean of its parts' logits."""
    mean = np.mean(logits, axis=0)
    return mean - np.logaddexp.reduce(mean)
