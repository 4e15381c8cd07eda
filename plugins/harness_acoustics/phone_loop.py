"""From states' log-likelihoods to phones, with every phone's score for each (Shih §2.1)."""

from collections.abc import Iterable

import numpy as np

import harness
from harness_acoustics import FRAME_SECONDS
from harness_acoustics.viterbi import best_loop_path, rescore

LONGEST_SEARCH = 30_000
"""Frames. A longer recording is searched in equal parts, which bounds the memory."""


def search(
    parts: Iterable[np.ndarray], stay: np.ndarray, move: np.ndarray, entry: float
) -> tuple[np.ndarray, np.ndarray]:
    """(segments, 3) rows of phone, start frame and end frame, and (segments, phones) scores.

    The parts are a recording's (frames, states, phones) emissions, in order.
    """
    segments, scores, offset = [], [], 0
    for emitted in parts:
        found = best_loop_path(emitted, stay, move, entry)
        scores.append(rescore(emitted, stay, move, found))
        segments.append(found + np.array([0, offset, offset], np.int32))
        offset += len(emitted)
    return np.concatenate(segments), np.concatenate(scores)


def as_phones(
    inventory: harness.Inventory, segments: np.ndarray, scores: np.ndarray
) -> harness.Phones:
    times = (segments[:, 1:] * FRAME_SECONDS).astype(np.float32)
    return harness.Phones(inventory, segments[:, 0].copy(), times, scores)
