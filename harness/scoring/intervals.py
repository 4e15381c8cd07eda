"""95% intervals for EERs, and paired tests between systems. docs/metrics.md gives the method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from harness.scoring.bootstrap import Resampling, resample, resampled_eers
from harness.scoring.metrics import eer, llrs, trials
from harness.scoring.pairs import Pair

ALPHA = 0.05
CHANCE = 0.5


@dataclass(frozen=True)
class Comparison:
    intervals: dict[str, tuple[float, float]]
    pairs: list[Pair]


@dataclass(frozen=True, eq=False)
class _System:
    name: str
    eer: float
    drawn: np.ndarray
    """(draws,) the EER of each bootstrap draw."""
    effective_trials: float
    """How many independent trials would make an error rate this precise."""
    grain: float
    """How far one more error would move the EER. No difference is known more finely."""


def compare(
    scores: Mapping[str, np.ndarray],
    truth: np.ndarray,
    speakers: np.ndarray,
    *,
    seed: int = 0,
    draws: int = 1000,
    are_llrs: bool = False,
) -> Comparison:
    """Compare systems that scored the same utterances. `speakers` has an id per utterance."""
    resampling = resample(truth, speakers, seed, draws)
    systems = [
        _system(name, matrix if are_llrs else llrs(matrix), truth, resampling)
        for name, matrix in scores.items()
    ]
    ranked = sorted(systems, key=lambda system: (system.eer, system.name))
    pairs = [_pair(better, worse, resampling) for better, worse in combinations(ranked, 2)]
    adjusted = holm([pair.p_value for pair in pairs])
    return Comparison(
        intervals={system.name: _interval(system, resampling.freedom) for system in systems},
        pairs=[replace(pair, p_holm=p) for pair, p in zip(pairs, adjusted, strict=True)],
    )


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    stepped = np.sort(p_values) * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return adjusted.tolist()


def _system(name: str, ratios: np.ndarray, truth: np.ndarray, resampling: Resampling) -> _System:
    targets, non_targets = trials(ratios, truth, are_llrs=True)
    rate = eer(targets, non_targets)
    drawn = resampled_eers(ratios, truth, resampling, are_llrs=True)
    if np.ptp(drawn) < 1e-12:
        # Draws that all agree, as at an EER of 0, say nothing of how alike one speaker's
        # utterances are. Assume the worst: each speaker is a single trial.
        speakers = resampling.effective_speakers
        return _System(name, rate, drawn, speakers, CHANCE / speakers)
    # The EER is about the mean of two error rates, which independent trials would fix this well.
    independent = 4 / (1 / len(targets) + 1 / len(non_targets))
    effective = min(independent, rate * (1 - rate) / drawn.var(ddof=1))
    return _System(name, rate, drawn, effective, CHANCE / len(targets))


def _interval(system: _System, freedom: float) -> tuple[float, float]:
    """Korn and Graubard's interval for a rate in clustered data.

    It is the Clopper-Pearson interval on the effective number of trials, which is cut by (z / t)²
    because the variance is itself an estimate.
    """
    if freedom < 1:
        return 0.0, CHANCE
    n = system.effective_trials * (ndtri(ALPHA / 2) / stdtrit(freedom, ALPHA / 2)) ** 2
    # A hull picks the luckiest thresholds, so its EER is biased low. The draws show only part of
    # that bias, so the correction raises the upper limit and leaves the lower one alone.
    bias = np.clip(system.eer - system.drawn.mean(), 0, CHANCE - system.eer)
    errors, corrected = n * system.eer, n * (system.eer + bias)
    low = betaincinv(errors, n - errors + 1, ALPHA / 2) if errors else 0
    high = betaincinv(corrected + 1, n - corrected, 1 - ALPHA / 2)
    return float(low), float(min(high, CHANCE))


def _pair(better: _System, worse: _System, resampling: Resampling) -> Pair:
    """A paired t test on the bootstrap's covariance, before Holm's correction."""
    covariance = np.cov(better.drawn, worse.drawn) + np.diag([better.grain, worse.grain]) ** 2
    difference = worse.eer - better.eer
    error = np.sqrt(covariance.trace() - 2 * covariance[0, 1])
    # Of two equal systems, one wins on every speaker this often: no evidence can be stronger.
    unanimous = 2 ** (1 - resampling.effective_speakers)
    if unanimous > ALPHA:
        p_value, limits, ratios = 1.0, (-CHANCE, CHANCE), None
    else:
        p_value = max(unanimous, float(2 * stdtr(resampling.freedom, -difference / error)))
        t = stdtrit(resampling.freedom, 1 - ALPHA / 2)
        limits = max(-CHANCE, difference - t * error), min(CHANCE, difference + t * error)
        ratios = _fieller(better.eer, worse.eer, t**2 * covariance)
    return Pair(
        better=better.name,
        worse=worse.name,
        difference=difference,
        difference_low=float(limits[0]),
        difference_high=float(limits[1]),
        reduction=difference / worse.eer if worse.eer else None,
        reduction_low=1 - ratios[1] if ratios else None,
        reduction_high=1 - ratios[0] if ratios else None,
        p_value=p_value,
        p_holm=p_value,
    )


def _fieller(top: float, bottom: float, spread: np.ndarray) -> tuple[float, float] | None:
    """The ratios r for which the t test accepts top - r × bottom = 0; None if they are unbounded.

    `spread` is t² × the covariance of (top, bottom). At r = 1 this is the test of the difference,
    so the two intervals always agree on significance.
    """
    a, b, c = bottom**2 - spread[1, 1], top * bottom - spread[0, 1], top**2 - spread[0, 0]
    if a <= 0:
        return None
    root = np.sqrt(b**2 - a * c)
    return max(0.0, float((b - root) / a)), float((b + root) / a)
