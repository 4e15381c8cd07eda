"""How well two sounds agree in their fine detail, as only copies of one recording do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from harness.data.corpus import Audio, Seconds, Sketch
from harness.files.spectra import FEWEST_FRAMES, HERTZ, bands, read_powers, without_clicks

SAME = 0.2
"""The agreement at which two sounds are one recording."""
EXCERPT: Seconds = 10.0
"""The most of a long sound that is compared."""
FASTEST = 1.4
_SPEEDS = np.linspace(0.94, 1.06, 25)
"""Those that are tried, as multiples of the sketches' estimate."""
_USUAL_SPEEDS = (1, 0.9, 1.1, 1 / 0.9, 1 / 1.1)
"""These are tried too, since a click at one end can spoil the estimate."""
_FINE_SPEEDS = np.linspace(0.997, 1.003, 9)
_BANDS = bands(4)
_LOUD = 1 / 300
"""The share of the loudest frame's power that a frame needs to be compared."""
_WRONG_LAGS = range(6, 41)
_SLIPS = np.arange(-4, 5)
"""How far a change of tempo may move a frame from its even place, in half frames."""
_WRONG_SHIFTS = range(16, 81, 8)
"""With the slips around each, these cover the wrong lags."""
_SLIP_FRAMES = 3
"""So many frames in a row share a slip."""
_SLIP_ALLOWANCE = 0.2
"""Taken from an agreement with slips, since they also help a second reading to agree."""


@dataclass(frozen=True)
class Sketched:
    audio: Audio
    seconds: Seconds
    sketch: Sketch

    def excerpt(self, middle: Seconds, length: Seconds) -> Audio:
        if self.seconds <= length:
            return self.audio
        start = self.audio.start + min(max(middle - length / 2, 0), self.seconds - length)
        return replace(self.audio, start=start, end=start + length)


def agreements(pairs: Sequence[tuple[Sketched, Sketched]]) -> list[float]:
    """For each pair, near 0 for different recordings and near 1 for the same samples."""
    read = lru_cache(32)(read_powers)
    return [_agreement(first, second, read) for first, second in pairs]


def _agreement(first: Sketched, second: Sketched, read: Callable[[Audio], np.ndarray]) -> float:
    speed = first.sketch.spread / second.sketch.spread
    if not 1 / FASTEST < speed < FASTEST:
        return 0.0
    middle = second.sketch.centre + (first.sketch.median - first.sketch.centre) / speed
    ours = read(first.excerpt(first.sketch.median, EXCERPT))
    theirs = read(second.excerpt(middle, 2 * EXCERPT + second.sketch.spread / 20))
    if min(len(ours), len(theirs)) < FEWEST_FRAMES:
        return 0.0
    power = without_clicks(ours.sum(axis=1))
    loud = np.flatnonzero(power > _LOUD * power.max())
    if len(loud) < FEWEST_FRAMES:
        return 0.0
    speed, _ = _align(ours, theirs, np.append(speed * _SPEEDS, _USUAL_SPEEDS))
    speed, lag = _align(ours, theirs, speed * _FINE_SPEEDS)
    places = (loud + lag) / speed
    agreement = _resampled(ours[loud], _at(theirs, places), speed)
    return agreement if agreement >= SAME else max(agreement, _spliced(ours, loud, theirs, places))


def _resampled(ours: np.ndarray, theirs: np.ndarray, speed: float) -> float:
    """The agreement of aligned frames, if one sound is the other played at `speed`."""
    # A change of speed moves every frequency by the same factor.
    hertz = HERTZ * speed
    inside = (HERTZ[0] <= hertz) & (hertz <= HERTZ[-1])
    theirs = _at(theirs.T, np.interp(hertz[inside], HERTZ, np.arange(len(HERTZ)))).T
    ours, theirs = _detail(ours[:, inside]), _detail(theirs)
    wrong = [np.vdot(ours[lag:], theirs[:-lag]) / len(ours) for lag in _WRONG_LAGS]
    return _likeness(np.einsum("ij,ij->i", ours, theirs), wrong)


def _spliced(ours: np.ndarray, loud: np.ndarray, theirs: np.ndarray, places: np.ndarray) -> float:
    """The agreement of our `loud` frames with their `places`, if only the tempo differs.

    Such a copy is spliced from short pieces of the original, each moved a little to fit the last
    (Verhelst and Roelands, ICASSP 1993). So each few frames take the slip that suits them best.
    """
    from scipy.ndimage import uniform_filter1d

    ours = _detail(np.pad(ours, ((2, 2), (0, 0))))[loud]
    frames = np.arange(-2, len(theirs) + 2)
    halves = np.stack([_detail(_at(theirs, frames + half)) for half in (0, 0.5)], axis=1)
    table = ours @ halves.reshape(-1, ours.shape[1]).T
    slipped = np.round(2 * places).astype(int)[:, None] + _SLIPS

    def cosines(shift: int) -> np.ndarray:
        each = np.take_along_axis(table, np.clip(slipped + shift, 0, table.shape[1] - 1), axis=1)
        return uniform_filter1d(each, _SLIP_FRAMES, axis=0).max(axis=1)

    wrong = [cosines(shift).mean() for shift in _WRONG_SHIFTS]
    return _likeness(cosines(0), wrong) - _SLIP_ALLOWANCE


def _align(ours: np.ndarray, theirs: np.ndarray, speeds: np.ndarray) -> tuple[float, float]:
    """The speed and the lag at which our frame t is their frame (t + lag) / speed."""
    from scipy import fft

    a, b = (np.diff((powers @ _BANDS) ** 0.25, axis=0) for powers in (ours, theirs))
    length = int(len(b) * speeds.max()) + 1
    size = fft.next_fast_len(len(a) + length, real=True)
    slowed = _at(b, np.arange(length) / speeds[:, None])
    products = fft.rfft(slowed, size, axis=1) * fft.rfft(a, size, axis=0).conj()
    scores = fft.irfft(products.sum(axis=2), size) / np.sqrt(speeds[:, None])
    best, lag = divmod(int(scores.argmax()), size)
    before, peak, after = scores[best].take([lag - 1, lag, lag + 1], mode="wrap")
    # The top of a parabola through the three.
    part = (after - before) / (2 * (2 * peak - before - after)) if peak > before else 0
    return speeds[best], (lag if lag < length else lag - size) + part


def _at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional places, with zeros beyond the ends."""
    padded = np.pad(rows, ((1, 2), (0, 0)))
    whole, part = np.divmod(np.clip(places + 1, 0, len(rows) + 1), 1)
    below, share = whole.astype(int), part.astype(np.float32)[..., None]
    return padded[below] * (1 - share) + padded[below + 1] * share


def _detail(powers: np.ndarray) -> np.ndarray:
    """How the ripple from bin to bin changes from frame to frame, at unit length or less.

    The ripple leaves out the words and the channel, and its change leaves out a held pitch. What
    remains is chance, which a second reading does not repeat.
    """
    levels = np.log(powers + powers.mean() * 1e-4 + 1e-30)
    ripple = _unit(_curvature(levels.T).T, 1e-6)
    return _unit(_curvature(ripple), 0.3)


def _curvature(rows: np.ndarray) -> np.ndarray:
    return rows[2:-2] - (rows[:-4] + rows[4:]) / 2


def _unit(rows: np.ndarray, least: float) -> np.ndarray:
    """Rows at unit length, except that those shorter than `least` stay short."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), least)


def _likeness(cosines: np.ndarray, wrong: list[float]) -> float:
    """The mean cosine of the worst third, less the best that a wrong lag gives.

    A shared jingle fails the first, and a hum or a ring tone, which repeats itself, the second.
    """
    worst = min(third.mean() for third in np.array_split(cosines, 3))
    return float(worst - max(wrong))
