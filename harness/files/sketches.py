"""Small outlines of an utterance's sound, which survive codecs, padding and changes of speed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from harness.data.corpus import Segment, Sketch
from harness.files.audio import Probe, probe_audio
from harness.files.spectra import FEWEST_FRAMES, FRAME_RATE, Analyser, bands, mixed, without_clicks

_BANDS = bands(8)
_GATES = ((8, 0.15), (4, 0.45))
"""For each sketch, how many low bands measure loudness, and the share of a loud frame's level
below which a frame has no weight. The first bears filtering best, and the second bears noise."""
_STEPS = np.linspace(-1.6, 1.6, 26)
"""The edges of the parts, in spreads from the centre. A steady sound reaches 1.73 spreads, and its
two ends, which look alike in every long recording, are left outside."""
_COMMON = 0.7
"""How much of the bands' common movement is taken out: it is alike in many utterances."""


def probe_and_sketch(
    path: Path, segments: Iterable[Segment]
) -> tuple[Probe, dict[Segment, tuple[Sketch, ...]]]:
    """The file's probe and the sketches of each segment, from one decoding."""
    blocks: list[np.ndarray] = []
    probe = probe_audio(path, Analyser(lambda powers: blocks.append(powers @ _BANDS)))
    if not blocks or probe.silent:
        return probe, dict.fromkeys(segments, ())
    powers, sketches = np.concatenate(blocks, axis=1), {}
    for start, end, channel in segments:
        frames = slice(round(start * FRAME_RATE), None if end is None else round(end * FRAME_RATE))
        sketches[start, end, channel] = _sketches(mixed(powers[:, frames], channel))
    return probe, sketches


def _sketches(powers: np.ndarray) -> tuple[Sketch, ...]:
    """None for silence or a very short sound. `powers` is (frames, bands)."""
    if np.count_nonzero(powers[:, 0]) < FEWEST_FRAMES:
        return ()
    levels = np.sqrt(np.sqrt(powers.T, dtype=float, order="C"))
    found = (_sketch(levels, _weights(levels[:count].sum(axis=0), gate)) for count, gate in _GATES)
    return tuple(sketch for sketch in found if sketch)


def _weights(loudness: np.ndarray, gate: float) -> np.ndarray:
    """They sum to 1, and padding gets none."""
    loudness = without_clicks(loudness)
    weights = np.maximum(loudness - gate * np.average(loudness, weights=loudness**4), 0)
    return weights / weights.sum()


def _sketch(levels: np.ndarray, weights: np.ndarray) -> Sketch | None:
    """Padding moves the centre and speed scales the spread, so neither changes the parts."""
    times = np.arange(len(weights))
    centre = weights @ times
    spread = np.sqrt(weights @ (times - centre) ** 2)
    if (_STEPS[-1] - _STEPS[0]) * spread < FEWEST_FRAMES:
        return None
    totals = [np.interp(centre + spread * _STEPS, times, band) for band in levels.cumsum(axis=1)]
    changes = np.diff(totals, 2)  # the first difference is each part's sum
    if not changes.any(axis=1).all():
        return None
    changes /= np.linalg.norm(changes, axis=1, keepdims=True)
    shape = changes - _COMMON * changes.mean(axis=0)
    shape /= np.sqrt(np.linalg.norm(shape, axis=0) + 1e-9)  # so that no one step outweighs the rest
    median = np.searchsorted(weights.cumsum(), 0.5)
    return Sketch(
        np.round(shape * 127 / abs(shape).max()).astype(np.int8).tobytes(),
        *(float(frames / FRAME_RATE) for frames in (centre, spread, median)),
    )
