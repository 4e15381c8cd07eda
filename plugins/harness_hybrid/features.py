"""The MLP's input: `upr`'s 39 features at five places around each frame."""

from collections.abc import Iterator

import numpy as np

from harness_acoustics.mfcc import is_loud, mfcc
from harness_acoustics.phone_loop import LONGEST_SEARCH

OFFSETS = np.array([-6, -3, 0, 3, 6])
NAME = "stacked MFCCs"


def stacked_mfcc(samples: np.ndarray) -> Iterator[np.ndarray]:
    """(frames, 195) for each part of a recording. There is more than one only if it is long."""
    features = mfcc(samples)
    if len(features):
        loud = features[is_loud(features[:, 0])]
        features = (features - loud.mean(axis=0)) / (loud.std(axis=0) + 0.1)
    count, size = features.shape
    for rows in np.array_split(np.arange(count), count // LONGEST_SEARCH + 1):
        around = (rows[:, None] + OFFSETS).clip(0, count - 1)
        yield features[around].reshape(len(rows), len(OFFSETS) * size)
