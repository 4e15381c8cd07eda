"""39 features a frame (Shih §4): 13 MFCCs with C0, their deltas and their double deltas."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from harness_acoustics import FRAME_SECONDS, RATE

STEP, WINDOW, FFT_SIZE = round(FRAME_SECONDS * RATE), 200, 256
FILTERS, CEPSTRA = 23, 13
LOWEST_HERTZ, HIGHEST_HERTZ = 100, 3800
DYNAMIC_RANGE = 1e-6
"""Filter energies are floored 60 dB under their mean, so that digital silence is no outlier."""
FRAMES_A_BLOCK = 2048


def mfcc(samples: np.ndarray) -> np.ndarray:
    """(frames, 39) float32, of mean 0 and variance 1. Frame t is centred on (t + ½) × 10 ms."""
    if len(samples) < STEP or not np.ptp(samples):
        return np.zeros((0, 3 * CEPSTRA), np.float32)
    padded = np.pad(
        samples.astype(np.float32, copy=False),
        ((WINDOW - STEP) // 2 + 1, (WINDOW - STEP) // 2),
        "edge",
    )
    frames = sliding_window_view(padded, WINDOW + 1)[::STEP]
    window, filters, cosines = _tables()
    energies = np.empty((len(frames), FILTERS), np.float32)
    for start in range(0, len(frames), FRAMES_A_BLOCK):
        block = frames[start : start + FRAMES_A_BLOCK]
        spectrum = fft.rfft((block[:, 1:] - np.float32(0.97) * block[:, :-1]) * window, FFT_SIZE)
        energies[start : start + len(block)] = (spectrum.real**2 + spectrum.imag**2) @ filters
    cepstra = np.log(energies + (DYNAMIC_RANGE * energies.mean() + 1e-30)) @ cosines
    deltas = _delta(cepstra)
    features = np.hstack([cepstra, deltas, _delta(deltas)])
    features -= features.mean(axis=0, dtype=np.float64)
    features /= features.std(axis=0, dtype=np.float64) + 1e-4
    return features


def _delta(features: np.ndarray) -> np.ndarray:
    """The slope of the regression line through five frames."""
    return ndimage.correlate1d(features, [-0.2, -0.1, 0, 0.1, 0.2], axis=0, mode="nearest")


@cache
def _tables() -> tuple[np.ndarray, ...]:
    """The Hamming window, (bins, filters) mel triangles, and the (filters, cepstra) DCT."""
    low, high = np.log1p(np.array([LOWEST_HERTZ, HIGHEST_HERTZ]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, FILTERS + 2))
    hertz = fft.rfftfreq(FFT_SIZE, 1 / RATE)
    filters = np.array(
        [np.interp(hertz, three, [0, 1, 0]) for three in sliding_window_view(edges, 3)]
    )
    cosines = fft.dct(np.eye(FILTERS), norm="ortho")[:, :CEPSTRA]
    return tuple(
        np.ascontiguousarray(t, np.float32) for t in (np.hamming(WINDOW), filters.T, cosines)
    )
