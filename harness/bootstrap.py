"""The bootstrap over speakers: which speakers each draw holds, and the EER of each draw."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numba import njit

from harness.metrics import llrs, target_mask


@dataclass(frozen=True, eq=False)
class Resampling:
    """Draws of speakers, shared by all the systems in a comparison."""

    speaker: np.ndarray
    """(utterances,) indices into the speakers."""
    counts: np.ndarray
    """(draws, speakers) how many times each speaker is drawn."""
    scale: np.ndarray
    """(speakers,) the weight of one copy of the speaker."""
    freedom: float
    """The degrees of freedom of a variance taken over the draws."""


def resample(truth: np.ndarray, speakers: np.ndarray, seed: int, draws: int) -> Resampling:
    """Draw n - 1 of the n speakers of each stratum, each with the weight n / (n - 1)."""
    _, speaker = np.unique([str(name) for name in speakers], return_inverse=True)
    strata = _strata(truth, speaker)
    rng = np.random.default_rng(seed)
    counts = np.ones((draws, speaker.max() + 1), dtype=np.uint8)
    scale = np.ones(speaker.max() + 1)
    for members in strata:
        if (n := len(members)) > 1:
            scale[members] = n / (n - 1)
            counts[:, members] = rng.multinomial(n - 1, np.full(n, 1 / n), size=draws)
    return Resampling(speaker, counts, scale, len(scale) - len(strata))


def resampled_eers(scores: np.ndarray, truth: np.ndarray, resampling: Resampling) -> np.ndarray:
    """(draws,) the EER of each draw."""
    ratios, is_target = llrs(scores).ravel(), target_mask(scores, truth).ravel()
    speaker = np.repeat(resampling.speaker, scores.shape[1])
    order = np.lexsort((speaker, is_target, -ratios))[::-1]
    return _hull_eers(speaker[order], is_target[order], resampling.counts, resampling.scale)


def _strata(truth: np.ndarray, speaker: np.ndarray) -> list[list[int]]:
    """Speakers, grouped by the languages they speak. Those alone in a group are pooled."""
    spoken = defaultdict(set)
    for who, language in zip(speaker.tolist(), truth.tolist(), strict=True):
        spoken[who].add(language)
    groups = defaultdict(list)
    for who in sorted(spoken):
        groups[frozenset(spoken[who])].append(who)
    strata = sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)
    alone = [group[0] for group in groups.values() if len(group) == 1]
    if len(alone) == 1 and strata:
        alone += strata.pop()
    return [*strata, alone] if alone else strata


@njit(cache=True)
def _hull_eers(
    speaker: np.ndarray, is_target: np.ndarray, counts: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    eers = np.empty(len(counts))
    x, y = np.zeros(len(speaker) + 2), np.zeros(len(speaker) + 2)
    for draw in range(len(counts)):
        weight = counts[draw] * scale
        rejected = missed = 0.0
        top = 0
        for trial in range(len(speaker) + 1):
            if trial == len(speaker) or is_target[trial]:
                while top and (y[top] - y[top - 1]) * (rejected - x[top]) >= (missed - y[top]) * (
                    x[top] - x[top - 1]
                ):
                    top -= 1
                top += 1
                x[top], y[top] = rejected, missed
                if trial < len(speaker):
                    missed += weight[speaker[trial]]
            else:
                rejected += weight[speaker[trial]]
        p_miss = y[: top + 1] / missed
        eers[draw] = np.interp(1.0, p_miss + x[: top + 1] / rejected, p_miss)
    return eers
