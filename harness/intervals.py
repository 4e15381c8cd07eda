"""95% intervals for EERs, and paired tests between systems. docs/metrics.md gives the method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import stdtr, stdtrit

from harness.bootstrap import resample, resampled_eers
from harness.metrics import eer, trials


@dataclass(frozen=True)
class Pair:
    better: str
    worse: str
    difference: float
    """The worse EER minus the better."""
    difference_low: float
    difference_high: float
    reduction: float | None
    """`difference` over the worse EER; None where that is 0."""
    reduction_low: float | None
    """None also where the data set no limit."""
    reduction_high: float | None
    p_value: float
    p_holm: float


@dataclass(frozen=True)
class Comparison:
    intervals: dict[str, tuple[float, float]]
    pairs: list[Pair]


def compare(
    scores: Mapping[str, np.ndarray],
    truth: np.ndarray,
    speakers: np.ndarray,
    *,
    seed: int = 0,
    draws: int = 1000,
) -> Comparison:
    """Compare systems that scored the same utterances. `speakers` has an id per utterance."""
    resampling = resample(truth, speakers, seed, draws)
    eers = {name: eer(*trials(matrix, truth)) for name, matrix in scores.items()}
    drawn = {name: resampled_eers(matrix, truth, resampling) for name, matrix in scores.items()}
    freedom, count = max(resampling.freedom, 1), len(resampling.scale)
    t = stdtrit(freedom, 0.975)
    intervals = {}
    for name, rate in eers.items():
        half = t * np.hypot(drawn[name].std(), 0.25 / count)
        intervals[name] = (float(max(0, rate - half)), float(min(0.5, rate + half)))
    pairs = []
    for better, worse in combinations(sorted(eers, key=lambda name: (eers[name], name)), 2):
        difference = eers[worse] - eers[better]
        error = np.hypot((drawn[worse] - drawn[better]).std(), 0.25 / count)
        low, high = (
            float(max(-0.5, difference - t * error)),
            float(min(0.5, difference + t * error)),
        )
        p_value = float(2 * stdtr(freedom, -difference / error))
        base = eers[worse]
        relative = [min(1.0, each / base) if base else None for each in (difference, low, high)]
        reduction, least, most = relative
        pairs.append(
            Pair(better, worse, difference, low, high, reduction, least, most, p_value, p_value)
        )
    adjusted = holm([pair.p_value for pair in pairs])
    return Comparison(
        intervals, [replace(pair, p_holm=p) for pair, p in zip(pairs, adjusted, strict=True)]
    )


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    stepped = np.sort(p_values) * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return adjusted.tolist()
