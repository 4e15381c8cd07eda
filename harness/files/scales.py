"""The scales that scores come in: how each is recognized, and turned into log-likelihoods."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

Scale = Literal["log-likelihood", "llr", "probability"]

_ROUNDING = 0.0101
"""How far from 1 the sum of a row of rounded probabilities may be."""
_LARGEST_ZERO = 0.005
"""The most that a probability written as 0 is taken to be: half the last of two decimals."""


def recognize(values: np.ndarray, wanted: Sequence[int]) -> Scale | None:
    """The scale of the `wanted` columns of (utterances, columns); None if it is in doubt."""
    scores = _complete(values[:, wanted])
    if not scores.size or not np.ptp(scores):
        return "log-likelihood"
    # A few odd rows, such as a total or the -1 of a failure, must not change the scale.
    if _typical(-scores.min(axis=1)) <= 0:
        if _whole_set(values, wanted, _are_probabilities):
            return "probability"
        best = _typical(scores.max(axis=1))
        if 0 < best <= 1 or (best > 50 and _typical(scores.sum(axis=1)) <= 101):
            return None
    # Scores near 0 pass for LLRs whatever they are, as do two log-likelihoods with a mean of 0.
    if np.abs(scores).max() > 1 and (llr_languages(values, wanted) or 0) > 2:
        return "llr"
    return "log-likelihood"


def llr_languages(values: np.ndarray, wanted: Sequence[int]) -> int | None:
    """How many languages' likelihoods give these LLRs; None if no likelihoods do."""
    return _whole_set(values, wanted, _are_llrs)


def from_llrs(llrs: np.ndarray, languages: int) -> np.ndarray:
    """Log posteriors under a flat prior: a language's odds are its ratio over `languages` - 1."""
    return np.negative(np.logaddexp(0, np.log(languages - 1) - llrs))


def zero_probability(probabilities: np.ndarray) -> float:
    """What a 0 stands for. It was rounded down, so it is below every other probability."""
    least = probabilities[probabilities > 0].min(initial=np.inf)
    total = 100 if np.nanmax(probabilities) > 1 else 1
    return float(np.clip(least / 2, np.finfo(float).smallest_subnormal, _LARGEST_ZERO * total))


def _are_probabilities(scores: np.ndarray) -> bool:
    sums = scores.sum(axis=1)
    return any(np.median(np.abs(sums / total - 1)) < _ROUNDING for total in (1, 100))


def _are_llrs(scores: np.ndarray) -> bool:
    posteriors = np.exp(from_llrs(scores, scores.shape[1]))
    return _typical(np.abs(posteriors.sum(axis=1) - 1)) < _ROUNDING


def _typical(values: np.ndarray) -> float:
    """A bound that nine values in ten keep to."""
    return float(np.quantile(values, 0.9, method="higher"))


def _whole_set(
    values: np.ndarray, wanted: Sequence[int], holds: Callable[[np.ndarray], bool]
) -> int | None:
    """The size of a set of columns that has the wanted ones, and for which `holds` is true.

    A system's languages stand side by side, so the sets tried are the runs of adjacent columns,
    and then the wanted ones alone. A few rows rule most of them out.
    """
    runs = [
        range(start, stop)
        for start in range(min(wanted) + 1)
        for stop in range(values.shape[1], max(wanted), -1)
    ]
    for columns in [*runs, wanted]:
        samples = (_complete(rows[:, columns]) for rows in (values[:25], values))
        if len(columns) > 1 and all(len(sample) and holds(sample) for sample in samples):
            return len(columns)
    return None


def _complete(scores: np.ndarray) -> np.ndarray:
    rows: np.ndarray = scores[np.isfinite(scores).all(axis=1)]
    return rows
