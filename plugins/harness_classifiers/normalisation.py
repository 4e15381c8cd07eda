"""Centring, scaling and length normalisation, in blocks so that a large matrix is never copied."""

from collections.abc import Iterator

import numpy as np

VALUES_A_BLOCK = 2_000_000


def blocks(vectors: np.ndarray) -> Iterator[slice]:
    step = max(VALUES_A_BLOCK // vectors.shape[1], 1024)
    return (slice(start, start + step) for start in range(0, len(vectors), step))


def balanced_weights(truth: np.ndarray) -> np.ndarray:
    """A weight for each utterance. They sum to 1, and every language has the same share."""
    counts = np.bincount(truth)
    return 1 / (len(counts) * counts[truth])


def mean_and_spread(vectors: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each dimension. One that never changes has a spread of 1."""
    first = vectors[0].astype(float)  # measured from here, a constant has no rounding error
    mean = first + sum(weights[rows] @ (vectors[rows] - first) for rows in blocks(vectors))
    variance = sum(weights[rows] @ (vectors[rows] - mean) ** 2 for rows in blocks(vectors))
    return mean, np.where(variance, np.sqrt(variance), 1)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths, lengths, 1)
