"""Log mel energies, cepstra and deltas, and the phone recognizers' 39 features from them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from harness_acoustics import FRAME_SECONDS, RATE

WINDOW_SECONDS = 0.025
FILTERS, CEPSTRA = 23, 13
LOWEST_HERTZ, HIGHEST_HERTZ = 100, 3800
DYNAMIC_RANGE = 1e-6
"""Filter energies are floored 60 dB under their mean, so that digital silence is no outlier."""
FRAMES_A_BLOCK = 2048


def mfcc(samples: np.ndarray) -> np.ndarray:
    """(frames, 39) float32, of mean 0 and variance 1 (Shih §4).

    They are 13 MFCCs with C0, their deltas and their double deltas.
    """
    energies = log_mel(samples, RATE, mel_filters(RATE, FILTERS, LOWEST_HERTZ, HIGHEST_HERTZ))
    if not len(energies):
        return np.zeros((0, 3 * CEPSTRA), np.float32)
    features = with_deltas(cepstra(energies, CEPSTRA), 2)
    normalise(features, variance=True)
    return features


def log_mel(samples: np.ndarray, rate: int, filters: np.ndarray) -> np.ndarray:
    """(frames, filters) float32. Frame t is centred on (t + ½) × 10 ms; silence has no frames."""
    step, width = round(FRAME_SECONDS * rate), round(WINDOW_SECONDS * rate)
    if len(samples) < step or not np.ptp(samples):
        return np.zeros((0, filters.shape[1]), np.float32)
    before = (width - step) // 2
    padded = np.pad(
        samples.astype(np.float32, copy=False), (before + 1, width - step - before), "edge"
    )
    frames = sliding_window_view(padded, width + 1)[::step]
    window = _hamming(width)
    energies = np.empty((len(frames), filters.shape[1]), np.float32)
    for start in range(0, len(frames), FRAMES_A_BLOCK):
        block = frames[start : start + FRAMES_A_BLOCK]
        emphasised = block[:, 1:] - np.float32(0.97) * block[:, :-1]
        spectrum = fft.rfft(emphasised * window, _fft_size(rate))
        energies[start : start + len(block)] = (spectrum.real**2 + spectrum.imag**2) @ filters
    return np.log(energies + (DYNAMIC_RANGE * energies.mean() + 1e-30))


@cache
def mel_filters(rate: int, count: int, lowest_hertz: float, highest_hertz: float) -> np.ndarray:
    """(bins, filters) triangles, evenly spaced in mels."""
    low, high = np.log1p(np.array([lowest_hertz, highest_hertz]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, count + 2))
    hertz = fft.rfftfreq(_fft_size(rate), 1 / rate)
    filters = [np.interp(hertz, three, [0, 1, 0]) for three in sliding_window_view(edges, 3)]
    return np.ascontiguousarray(np.transpose(filters), np.float32)


def cepstra(log_energies: np.ndarray, count: int) -> np.ndarray:
    """The first `count` coefficients of the orthonormal DCT, from C0."""
    return log_energies @ _cosines(log_energies.shape[1], count)


def with_deltas(features: np.ndarray, order: int) -> np.ndarray:
    """A delta is the slope of the regression line through five frames."""
    parts = [features]
    for _ in range(order):
        parts.append(
            ndimage.correlate1d(parts[-1], [-0.2, -0.1, 0, 0.1, 0.2], axis=0, mode="nearest")
        )
    return np.hstack(parts)


def is_loud(levels: np.ndarray) -> np.ndarray:
    """Which frames to normalise over, so that the share of silence in a clip changes little."""
    return levels >= np.percentile(levels, [10, 95]).mean()


def normalise(features: np.ndarray, variance: bool) -> None:
    """Brings each column to mean 0, and to variance 1 if asked, in place."""
    features -= features.mean(axis=0, dtype=np.float64)
    if variance:
        features /= features.std(axis=0, dtype=np.float64) + 1e-4


def _fft_size(rate: int) -> int:
    return 1 << (round(WINDOW_SECONDS * rate) - 1).bit_length()


@cache
def _hamming(width: int) -> np.ndarray:
    return np.hamming(width).astype(np.float32)


@cache
def _cosines(filters: int, count: int) -> np.ndarray:
    return np.ascontiguousarray(fft.dct(np.eye(filters), norm="ortho")[:, :count], np.float32)
