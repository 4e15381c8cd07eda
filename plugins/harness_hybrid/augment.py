"""Other voices and rooms from the same recording, so that a classifier learns the phones alone."""

import numpy as np

from harness_acoustics import RATE


def perturb(samples: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """The samples at another speed, some with echo and some with noise; and that speed."""
    import soxr
    from scipy.signal import fftconvolve, lfilter

    speed = random.uniform(0.85, 1.15)
    samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
    if random.random() < 0.3:
        length = int(random.uniform(0.1, 0.5) * RATE)
        response = random.standard_normal(length) * np.geomspace(1, 1e-3, length)
        response *= random.uniform(0.1, 0.8) / np.linalg.norm(response)
        response[0] = 1
        samples = fftconvolve(samples, response.astype(np.float32))[: len(samples)]
    if random.random() < 0.6:
        noise = lfilter([1], [1, -random.uniform(0, 0.98)], random.standard_normal(len(samples)))
        decibels = random.uniform(8, 35)
        samples = samples + noise * samples.std() / noise.std() * 10 ** (-decibels / 20)
    return samples.astype(np.float32), speed
