"""Training speakers who are held out, for a stage that needs to see how well it is learning."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness.data.fingerprint import fingerprint

DEFAULT_SHARE = 0.1


@dataclass(frozen=True)
class Validation:
    """Utterances of training speakers whom `fit` is not given to learn from. Never dev or test."""

    inputs: Any
    """In the same form as the training inputs."""
    languages: np.ndarray
    groups: np.ndarray
    """Each one's speaker."""


def held_out(
    languages: Sequence[str], speakers: Sequence[str], share: float, seed: int
) -> np.ndarray:
    """Which utterances validate: those of whole speakers, and about `share` of each language's.

    No language gives up more than half, so one that has a single speaker gives none.
    """
    names, language = np.unique(languages, return_inverse=True)
    said: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(names), int))
    for speaker, own in zip(speakers, language, strict=True):
        said[speaker][own] += 1
    total, taken, chosen = np.bincount(language), np.zeros(len(names), int), set()

    def take(candidates: list[str], enough: np.ndarray, most: np.ndarray) -> None:
        for speaker in candidates:
            own = said[speaker] > 0
            is_wanted = (taken < enough)[own].any()
            if is_wanted and speaker not in chosen and (taken + said[speaker] <= most)[own].all():
                chosen.add(speaker)
                taken[own] += said[speaker][own]

    shuffled = sorted(said, key=partial(fingerprint, "validation", seed))
    take(shuffled, share * total, min(1.5 * share, 0.5) * total)
    # A language whose speakers each say more than that gives the one who says least.
    by_size = sorted(shuffled, key=lambda speaker: said[speaker].sum())
    take(by_size, np.full(len(names), share > 0, int), total / 2)
    return np.array([speaker in chosen for speaker in speakers])


def unvalidated_notes(name: str, languages: np.ndarray, is_held: np.ndarray) -> list[str]:
    if not is_held.any():
        return [f"{name} had no validation set, since no language has two training speakers."]
    if lacking := sorted(set(languages) - set(languages[is_held])):
        return [f"{name} was not validated on {', '.join(lacking)}: too few training speakers."]
    return []
