"""The scales that scores come in: how each is recognized, and turned into log-likelihoods."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np

Scale = Literal["log-likelihood", "llr", "probability"]

_ROUNDING = 0.0101
"""How far from 1 the sum of a row of rounded probabilities may be."""
_LARGEST_ZERO = 0.005
"""The most that a probability written as 0 is taken to be: half the last of two decimals."""
_LINEAR_RATIO = 3
"""Logarithms that are all positive lie well above 0, so a row's greatest is less than this many
times its least."""


class UnknownScaleError(ValueError):
    """The numbers fit more than one scale. The message says which."""


def recognize(values: np.ndarray, wanted: Sequence[int]) -> Scale:
    """The scale of the `wanted` columns of (utterances, columns)."""
    scores = _complete(values[:, wanted])
    if not scores.size or not np.ptp(scores):
        return "log-likelihood"
    # A few odd rows, such as a total or the -1 of a failure, must not change the scale.
    if _typical(-scores.min(axis=1)) <= 0:
        if _whole_set(values, wanted, _are_probabilities):
            return "probability"
        if _may_be_linear(scores):
            raise UnknownScaleError(
                "the scores are not negative, like probabilities or likelihoods that are no"
                " logarithms, but the rows do not sum to 1 or 100"
            )
    # Scores near 0 pass for LLRs whatever they are, as do two log-likelihoods with a mean of 0.
    elif scores.max() > 0 and np.abs(scores).max() > 1 and not are_centred(scores):
        if (llr_languages(values, wanted) or 0) > 2:
            return "llr"
        if _may_be_clipped_llrs(values, wanted):
            raise UnknownScaleError("the scores are clipped, and may be LLRs or log-likelihoods")
    return "log-likelihood"


def are_centred(scores: np.ndarray) -> bool:
    """Whether the rows sum to 0 without all being ties."""
    rows = _complete(scores)
    rows = rows[rows.any(axis=1)]
    return bool(rows.size) and _typical(np.abs(rows.sum(axis=1) / np.abs(rows).sum(axis=1))) < 1e-3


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


def _may_be_linear(scores: np.ndarray) -> bool:
    """They have the range of probabilities or of percentages, or they crowd towards 0."""
    best, least = scores.max(axis=1), scores.min(axis=1, where=scores > 0, initial=np.inf)
    top = _typical(best)
    return 0 < top <= 1 or 50 < top <= 100 or bool(np.median(best / least) > _LINEAR_RATIO)


def _may_be_clipped_llrs(values: np.ndarray, wanted: Sequence[int]) -> bool:
    scores = _complete(values[:, wanted])
    floor, ceiling = scores.min(), scores.max()
    are_decisions = np.isin(scores, (floor, ceiling)).all()
    if are_decisions or np.count_nonzero(scores == ceiling) < 2:
        return False
    return (_whole_set(values, wanted, partial(_are_llrs, floor=floor, ceiling=ceiling)) or 0) > 2


def _are_llrs(scores: np.ndarray, floor: float = -np.inf, ceiling: float = np.inf) -> bool:
    """Their posteriors sum to 1, where a score at the floor or the ceiling may be any beyond it."""
    posteriors = np.exp(from_llrs(scores, scores.shape[1]))
    least = np.where(scores == floor, 0, posteriors).sum(axis=1)
    most = np.where(scores == ceiling, 1, posteriors).sum(axis=1)
    return _typical(np.maximum(least - 1, 1 - most)) < _ROUNDING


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
