"""The length, the rate and the level of float32 samples."""

import numpy as np


def resampled(samples: np.ndarray, rate: float, new_rate: float, length: int = 0) -> np.ndarray:
    """With a `length`, they are then cut or filled up to it."""
    import soxr

    if rate != new_rate:
        samples = soxr.resample(samples, rate, new_rate)
    length = length or max(len(samples), 1)
    return (
        samples[:length] if len(samples) >= length else np.pad(samples, (0, length - len(samples)))
    )


def with_power(samples: np.ndarray, power: float) -> np.ndarray:
    """Power is the variance, so that a constant offset does not count. Silence stays silent."""
    own = float(samples.var())
    return samples * (power / own) ** 0.5 if own > 1e-20 else samples
