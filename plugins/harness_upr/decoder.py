"""Features to phones, with every phone's score for each segment (Shih §2.1)."""

from collections.abc import Iterable

import numpy as np

import harness
from harness_upr.model import FRAME_SECONDS, PhoneModels
from harness_upr.search import phone_loop, rescore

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
        found = phone_loop(emitted, stay, move, entry)
        scores.append(rescore(emitted, stay, move, found))
        segments.append(found + np.array([0, offset, offset], np.int32))
        offset += len(emitted)
    return np.concatenate(segments), np.concatenate(scores)


def as_phones(
    inventory: harness.Inventory, segments: np.ndarray, scores: np.ndarray
) -> harness.Phones:
    times = (segments[:, 1:] * FRAME_SECONDS).astype(np.float32)
    return harness.Phones(inventory, segments[:, 0].copy(), times, scores)


def decode(
    models: PhoneModels, features: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    parts = np.array_split(features, len(features) // LONGEST_SEARCH + 1)
    entry = -np.log(len(models.inventory)) - penalty
    return search(map(models.mixtures.emissions, parts), *models.transitions, entry)


def recognise(models: PhoneModels, features: np.ndarray, penalty: float) -> harness.Phones:
    return as_phones(models.inventory, *decode(models, features, penalty))
