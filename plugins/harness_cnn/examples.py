"""What the network learns from: altered sound, with the teacher's frames for the clean sound."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from harness_acoustics import FRAME_SECONDS, RATE, STATES
from harness_cnn.features import spectrogram
from harness_cnn.network import STEPS_A_FRAME
from harness_hybrid import perturb

Teacher = Callable[[np.ndarray], np.ndarray]
"""From samples to (frames, width), with a frame for each `TEACHER_STEPS` × 10 ms."""

TEACHER_STEPS = 2
SAMPLES_A_STEP = round(RATE * FRAME_SECONDS)
MARGIN = 20
"""Steps of pause that are kept before and after a clip's speech."""
TARGET_AXES = 192
PLACE_PRIOR = 20
"""Shrinks the mean frame at a place that few clips reach, as this many frames of zeros would."""
TEMPO_CHANGE = 0.125


class Clip(NamedTuple):
    samples: np.ndarray
    states: np.ndarray
    """The phone state of each 10 ms."""
    targets: np.ndarray


class Examples(NamedTuple):
    spectrogram: np.ndarray
    """(frames, steps a frame, bands)."""
    states: np.ndarray
    """(frames,)."""
    targets: np.ndarray
    """(frames, target axes)."""


def taught_clips(aligned: Sequence[tuple[np.ndarray, np.ndarray]], teacher: Teacher) -> list[Clip]:
    """The targets are what is left of the teacher's frames without the clip's and the place's means.

    The first holds the speaker and the channel, and the second Whisper's position code. A network
    that hears under a second can tell neither.
    """
    clips = []
    for samples, states in aligned:
        if len(speech := np.flatnonzero(states >= STATES)):
            start, end = max(speech[0] - MARGIN, 0), speech[-1] + 1 + MARGIN
            kept = samples[start * SAMPLES_A_STEP : end * SAMPLES_A_STEP]
            frames = teacher(kept)
            clips.append(Clip(kept, states[start:end], frames - frames.mean(axis=0)))
    _remove_place_means([clip.targets for clip in clips])

    in_speech = (
        clip.targets[np.flatnonzero(clip.states[::TEACHER_STEPS] >= STATES)] for clip in clips
    )
    variances, axes = np.linalg.eigh(sum(frames.T @ frames for frames in in_speech))
    # Half whitened, so that a few strong axes are not all that is learnt.
    axes = axes[:, -TARGET_AXES:] / variances[-TARGET_AXES:] ** 0.25
    projected = [clip.targets @ axes for clip in clips]
    spread = np.concatenate(projected).std(dtype=float)
    return [
        clip._replace(targets=targets / float(spread))
        for clip, targets in zip(clips, projected, strict=True)
    ]


def altered(clip: Clip, random: np.random.Generator) -> Examples:
    """In another voice and room, and at another tempo."""
    samples, speed = perturb(clip.samples, random)
    tempo = random.uniform(1 - TEMPO_CHANGE, 1 + TEMPO_CHANGE)
    steps = spectrogram(samples)
    frames = int(len(steps) / tempo) // STEPS_A_FRAME
    times = (np.arange(frames * STEPS_A_FRAME).reshape(frames, STEPS_A_FRAME) + 0.5) * tempo
    clean_times = times.mean(axis=1) * speed
    return Examples(
        _interpolated(steps, times - 0.5),
        clip.states.take(clean_times.astype(int), mode="clip"),
        _interpolated(clip.targets, clean_times / TEACHER_STEPS),
    )


def _remove_place_means(clips: Sequence[np.ndarray]) -> None:
    sums = np.zeros_like(max(clips, key=len))
    counts = np.full((len(sums), 1), PLACE_PRIOR)
    for frames in clips:
        sums[: len(frames)] += frames
        counts[: len(frames)] += 1
    sums /= counts
    for frames in clips:
        frames -= sums[: len(frames)]


def _interpolated(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    before, share = np.divmod(places.clip(0), 1)
    first, second = (rows.take(before.astype(int) + step, axis=0, mode="clip") for step in (0, 1))
    return first + (second - first) * share[..., None].astype(np.float32)
