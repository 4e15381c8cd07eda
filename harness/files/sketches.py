"""A small outline of each utterance's sound, which survives codecs, padding and changes of speed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from harness.data.corpus import Sketch, Stretch
from harness.files.audio import Probe, probe_audio
from harness.files.spectra import FRAME_RATE, Analyser, bands, mixed

_BANDS = bands(3)
_PARTS = 64
_REACH = 2.0
"""The parts cover this many spreads on each side of the centre."""
_FEWEST_FRAMES = 30


def probe_and_sketch(
    path: Path, stretches: Iterable[Stretch]
) -> tuple[Probe, dict[Stretch, Sketch | None]]:
    """The file's probe and a sketch of each stretch, from one decoding."""
    blocks: list[np.ndarray] = []
    probe = probe_audio(path, Analyser(lambda powers: blocks.append(powers @ _BANDS)))
    if not blocks:
        return probe, dict.fromkeys(stretches)
    powers, sketches = np.concatenate(blocks, axis=1), {}
    for start, end, channel in stretches:
        frames = slice(round(start * FRAME_RATE), None if end is None else round(end * FRAME_RATE))
        sketches[start, end, channel] = _sketch(mixed(powers[:, frames], channel))
    return probe, sketches


def _sketch(powers: np.ndarray) -> Sketch | None:
    """None for silence or a very short sound. `powers` is (frames, bands)."""
    if len(powers) < _FEWEST_FRAMES or not powers.any():
        return None
    powers = powers.astype(float)
    weights, times = np.sqrt(powers.sum(axis=1)), np.arange(len(powers))
    centre = np.average(times, weights=weights)
    spread = np.sqrt(np.average((times - centre) ** 2, weights=weights))
    median = np.searchsorted(weights.cumsum(), weights.sum() / 2)
    edges = centre + spread * np.linspace(-_REACH, _REACH, _PARTS + 2)
    totals = [np.interp(edges, times, band.cumsum()) for band in powers.T**0.25]
    shape = np.diff(totals, 2).ravel()
    if not shape.any():
        return None
    shape = np.round(shape * 127 / abs(shape).max()).astype(np.int8)
    return Sketch(shape.tobytes(), *(float(t / FRAME_RATE) for t in (centre, spread, median)))
