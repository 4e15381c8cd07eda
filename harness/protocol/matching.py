"""Whether two sounds agree in their fine detail, as only copies of one recording do."""

import numpy as np

from harness.files.spectra import HERTZ, bands

_BANDS = bands(4)
_SPEEDS = np.linspace(0.94, 1.06, 49)


def agreement(first: np.ndarray, second: np.ndarray, speed: float) -> float:
    if min(len(first), len(second)) < 30 or not (first.any() and second.any()):
        return 0.0
    speed, lag = _align(first, second, speed * _SPEEDS)
    second = _at(second, np.arange(len(first)) / speed + lag / speed)
    second = _at(second.T, (HERTZ * speed - HERTZ[0]) / (HERTZ[1] - HERTZ[0])).T
    kept = HERTZ * speed < HERTZ[-1]
    a, b = _detail(first[:, kept]), _detail(second[:, kept])
    loud = first.sum(axis=1) > first.sum(axis=1).max() / 300
    a, b = a[loud], b[loud]
    return float(
        (a * b).sum(axis=1).mean() - max((a * np.roll(b, 15, axis=0)).sum(axis=1).mean(), 0)
    )


def _align(first: np.ndarray, second: np.ndarray, speeds: np.ndarray) -> tuple[float, int]:
    from scipy import fft

    a, b = (np.diff((powers @ _BANDS) ** 0.25, axis=0) for powers in (first, second))
    length = int(len(b) * speeds.max()) + 1
    size = fft.next_fast_len(len(a) + length, real=True)
    slowed = _at(b, np.arange(length) / speeds[:, None])
    products = fft.rfft(slowed, size, axis=1) * fft.rfft(a, size, axis=0).conj()
    scores = fft.irfft(products.sum(axis=2), size) / np.sqrt(speeds[:, None])
    best, lag = divmod(int(scores.argmax()), size)
    return speeds[best], lag if lag < length else lag - size


def _at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional places, with zeros beyond the ends."""
    padded = np.pad(rows, ((1, 2), (0, 0)))
    whole, part = np.divmod(np.clip(places + 1, 0, len(rows) + 1), 1)
    below, share = whole.astype(int), part.astype(np.float32)[..., None]
    return padded[below] * (1 - share) + padded[below + 1] * share


def _detail(powers: np.ndarray) -> np.ndarray:
    levels = np.log(powers + powers.mean() * 1e-4 + 1e-30)
    ripple = levels[:, 2:-2] - (levels[:, :-4] + levels[:, 4:]) / 2
    return ripple / (np.linalg.norm(ripple, axis=1, keepdims=True) + 1e-6)
