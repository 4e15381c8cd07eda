"""A recording at a network's own rate, in parts that are short enough for it."""

import numpy as np


def parts(samples: np.ndarray, rate: int, wanted: int, longest: float) -> list[np.ndarray]:
    """Resampled to `wanted`, in equal parts of 0.1 to `longest` seconds."""
    import soxr

    samples = soxr.resample(samples.astype(np.float32), rate, wanted)
    samples = np.pad(samples, (0, max(wanted // 10 - len(samples), 0)))
    return np.array_split(samples, -(-len(samples) // int(longest * wanted)))
