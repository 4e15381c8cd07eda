"""Features to phones, with every phone's score for each segment (Shih §2.1)."""

import numpy as np

import harness
from harness_upr.model import FRAME_SECONDS, PhoneModels
from harness_upr.search import phone_loop, rescore

LONGEST_SEARCH = 30_000
"""Frames. A longer recording is searched in equal parts, which bounds the memory."""


def decode(
    models: PhoneModels, features: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """(segments, 3) rows of phone, start frame and end frame, and (segments, phones) scores."""
    entry = -np.log(len(models.inventory)) - penalty
    segments, scores, offset = [], [], 0
    for part in np.array_split(features, len(features) // LONGEST_SEARCH + 1):
        emitted = models.mixtures.emissions(part)
        found = phone_loop(emitted, *models.transitions, entry)
        scores.append(rescore(emitted, *models.transitions, found))
        segments.append(found + np.array([0, offset, offset], np.int32))
        offset += len(part)
    return np.concatenate(segments), np.concatenate(scores)


def recognise(models: PhoneModels, features: np.ndarray, penalty: float) -> harness.Phones:
    segments, scores = decode(models, features, penalty)
    times = (segments[:, 1:] * FRAME_SECONDS).astype(np.float32)
    return harness.Phones(models.inventory, segments[:, 0].copy(), times, scores)
