"""Passes over the training frames, which hold one utterance at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

import harness


@dataclass(frozen=True)
class FrameSummary:
    lengths: np.ndarray
    """Each utterance's number of frames."""
    mean: np.ndarray
    projection: np.ndarray
    """Gives the centred frames a variance of 1 in each dimension."""

    @classmethod
    def of(cls, utterances: Sequence[np.ndarray], most_dimensions: int) -> Self:
        """Frames that have more dimensions are projected on their principal components."""
        first = next((frames[:1] for frames in map(checked, utterances) if len(frames)), None)
        if first is None:
            raise harness.InputError("no training utterance has any frames")
        origin, size = first[0].astype(float), first.shape[1]  # so that a constant sums to 0
        is_wide = size > most_dimensions
        lengths, total, squares = [], np.zeros(size), np.zeros((size, size) if is_wide else size)
        for utterance in utterances:
            frames = checked(utterance, size) - origin
            lengths.append(len(frames))
            total += frames.sum(axis=0)
            squares += frames.T @ frames if is_wide else np.einsum("td,td->d", frames, frames)
        mean, squares = total / sum(lengths), squares / sum(lengths)
        if is_wide:
            variances, axes = np.linalg.eigh(squares - np.outer(mean, mean))
            kept = np.arange(size)[::-1][:most_dimensions]
            kept = kept[variances[kept] > 1e-10 * variances[-1]]
        else:
            variances, axes = squares - mean**2, np.eye(size)
            kept = np.flatnonzero(variances > 0)
        if not len(kept):
            raise harness.InputError("all the training frames are the same")
        return cls(np.array(lengths), origin + mean, axes[:, kept] / np.sqrt(variances[kept]))


def checked(utterance: np.ndarray, size: int | None = None) -> np.ndarray:
    frames = np.asarray(utterance)
    if frames.ndim != 2 or size not in (None, frames.shape[1]):
        raise harness.InputError(
            f"expected a matrix of frames × {size or 'dimensions'} for each utterance,"
            f" found the shape {frames.shape}"
        )
    if not np.isfinite(frames).all():
        raise harness.InputError("an utterance's frames have NaN or infinite values")
    return frames


def sample_frames(
    utterances: Iterable[np.ndarray], shape: tuple[int, int], most: int, random: np.random.Generator
) -> np.ndarray:
    """Up to `most` frames, drawn evenly and shuffled. `shape` is that of all the frames together."""
    total, size = shape
    chosen = np.sort(random.choice(total, min(most, total), replace=False))
    places, sample = random.permutation(len(chosen)), np.empty((len(chosen), size), np.float32)
    start = 0
    for frames in utterances:
        own = slice(*np.searchsorted(chosen, [start, start + len(frames)]))
        sample[places[own]] = frames[chosen[own] - start]
        start += len(frames)
    return sample
