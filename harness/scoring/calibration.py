"""Calibration and fusion: multiclass logistic regression on dev, with few parameters.

    log-likelihood[language] = Σ over systems of scale × length^power × (score − shift[language])
                               + offset[language]

A full weight matrix would overfit a small dev set. The power puts systems that sum over an
utterance and systems that average on one footing. A shift is the mean of a language's scores
where it is not spoken. It removes a constant bias that is too large for the offsets, but harms scores
whose bias grows with length, so it is used only where it fits dev better.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import log_softmax

from harness.scoring import metrics

# Standard deviations of the Gaussian priors, with each system's scores brought to unit size.
SCALE_PRIOR, POWER_PRIOR, OFFSET_PRIOR = 10.0, 0.5, 1.0
LEAST_SCALE = 0.03
"""A weak system, or a small dev set, may run the wrong way by chance. That must not turn test round."""
LARGE_SHIFT = 0.5
"""As a share of the spread of the scores. The offsets mend a smaller one."""
PARTS = 5
"""Of dev's speakers, in cross-fitting."""


@dataclass(frozen=True)
class Calibration:
    scales: list[float]
    """One for each system, at the `typical` length."""
    powers: list[float]
    offsets: list[float]
    typical: float
    shortest: float
    longest: float
    """Lengths are held within these, since the power is not known far outside dev's range.

    An unknown length counts as the typical one.
    """
    shifts: list[list[float]] = field(default_factory=list)
    """(systems, languages). Where there are none, the scores are not shifted."""
    converged: bool = True

    @property
    def is_fitted(self) -> bool:
        """False if dev had nothing to fit on, so that scores stay as they are."""
        return self.shortest != self.longest

    def apply(self, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """(systems, utterances, languages) raw scores to (utterances, languages) log-likelihoods.

        An utterance on which every language ties stays a tie.
        """
        relative = np.nan_to_num(
            np.clip(lengths, self.shortest, self.longest) / self.typical, nan=1
        )
        weights = np.array(self.scales)[:, None] * relative ** np.array(self.powers)[:, None]
        fused = np.einsum("su,sul->ul", weights, _shifted(scores, self.shifts)) + self.offsets
        return np.where(_informative(scores)[:, None], fused, 0.0)


def calibrate(scores: np.ndarray, lengths: np.ndarray, truth: np.ndarray) -> Calibration:
    """Fit on (systems, utterances, languages) dev scores. Every language counts the same."""
    systems, _, languages = scores.shape
    rows = _informative(scores)
    scores, lengths, truth = scores[:, rows], np.maximum(lengths[rows], 0.01), truth[rows]
    if len(np.unique(truth)) < 2:
        # Nothing to fit on, so the scores stay as they are.
        return Calibration([1.0] * systems, [0.0] * systems, [0.0] * languages, 1.0, 1.0, 1.0)
    fits = [_fit(scores, lengths, truth, [])]
    shifts = _shifts(scores, truth)
    if (np.std(shifts, axis=1) > LARGE_SHIFT * _centred(scores).std(axis=(1, 2))).any():
        fits.append(_fit(scores, lengths, truth, shifts))
    return min(fits, key=lambda fit: fit[0])[1]


def _fit(
    scores: np.ndarray, lengths: np.ndarray, columns: np.ndarray, shifts: list[list[float]]
) -> tuple[float, Calibration]:
    """The least loss, and the calibration that has it."""
    systems, _, languages = scores.shape
    spoken, truth = np.unique(columns, return_inverse=True)
    typical = np.exp(np.log(lengths).mean())
    log_length = np.log(lengths / typical)
    weights = len(truth) / len(spoken) / np.bincount(truth)[truth]
    x = _shifted(scores, shifts)
    sizes, trends = np.array([_size_by_length(system, log_length) for system in x]).T
    # A language that dev lacks has no column here: nothing would stop its offset from sinking.
    x = x[:, :, spoken] / (sizes[:, None] * np.exp(np.outer(trends, log_length)))[:, :, None]

    targets = truth[:, None] == np.arange(len(spoken))
    priors = np.repeat([SCALE_PRIOR, POWER_PRIOR, OFFSET_PRIOR], [systems, systems, len(spoken)])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scales, powers, offsets = np.split(parameters, [systems, 2 * systems])
        growth = np.exp(np.outer(powers, log_length))
        log_posteriors = log_softmax(
            np.einsum("su,sul->ul", scales[:, None] * growth, x) + offsets, 1
        )
        residuals = weights[:, None] * (np.exp(log_posteriors) - targets)
        pull = growth * np.einsum("ul,sul->su", residuals, x)
        gradient = np.concatenate([pull.sum(1), scales * (pull @ log_length), residuals.sum(0)])
        value = np.sum((parameters / priors) ** 2) / 2 - weights @ log_posteriors[targets]
        return value, gradient + parameters / priors**2

    def fit(least_scale: float | None) -> OptimizeResult:
        bounds = (
            [(least_scale, None)] * systems + [(-3, 3)] * systems + [(None, None)] * len(spoken)
        )
        return minimize(loss, np.zeros(len(priors)), jac=True, method="L-BFGS-B", bounds=bounds)

    found = fit(None)
    is_weak = systems == 1 and found.x[0] < LEAST_SCALE
    if is_weak and not metrics.looks_inverted(*metrics.trials(x[0], truth)):
        found = fit(LEAST_SCALE)
    best = found.x
    offsets = np.zeros(languages)
    offsets[spoken] = best[2 * systems :]
    return found.fun, Calibration(
        scales=(best[:systems] / sizes).tolist(),
        powers=(best[systems : 2 * systems] - trends).tolist(),
        offsets=offsets.tolist(),
        typical=float(typical),
        shortest=float(lengths.min() / 2),
        longest=float(lengths.max() * 2),
        shifts=shifts,
        # A line search may also give up at the optimum itself, where rounding hides the slope.
        converged=bool(found.success or np.abs(found.jac).max() < 1e-4 * len(truth)),
    )


def cross_fitted(
    scores: np.ndarray, lengths: np.ndarray, truth: np.ndarray, speakers: Sequence[str]
) -> np.ndarray:
    """Dev's own log-likelihoods: each speaker's come from a calibration on other speakers."""
    _, first, speaker = np.unique(speakers, return_index=True, return_inverse=True)
    # Speakers are dealt in turn, language by language, so that each part has its share of each.
    part = np.argsort(np.argsort(truth[first], kind="stable"))[speaker] % PARTS
    calibrated = np.zeros(scores.shape[1:])
    for held in (part == k for k in np.unique(part)):
        calibration = calibrate(scores[:, ~held], lengths[~held], truth[~held])
        calibrated[held] = calibration.apply(scores[:, held], lengths[held])
    return calibrated


def _shifts(scores: np.ndarray, truth: np.ndarray) -> list[list[float]]:
    non_target = ~metrics.target_mask(scores[0], truth) / np.bincount(truth)[truth, None]
    means = np.einsum("sul,ul->sl", _centred(scores), non_target) / non_target.sum(axis=0)
    return means.tolist()


def _shifted(scores: np.ndarray, shifts: list[list[float]]) -> np.ndarray:
    """Centred rows. One on which a system has nothing to say stays a tie."""
    if not shifts:
        return _centred(scores)
    says = np.ptp(scores, axis=2, keepdims=True) > 0
    return _centred(scores - np.array(shifts)[:, None]) * says


def _centred(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores[..., :1]  # first, so that a tie is exactly zero
    return shifted - shifted.mean(axis=-1, keepdims=True)


def _informative(scores: np.ndarray) -> np.ndarray:
    return np.ptp(scores, axis=2).any(axis=0)


def _size_by_length(centred: np.ndarray, log_length: np.ndarray) -> tuple[float, float]:
    """The size and the power in: spread of a row's scores ≈ size × relative length^power."""
    spread = centred.std(axis=1)
    if not (rows := spread > 0).any():
        return 1.0, 0.0
    x = log_length[rows] - log_length[rows].mean()
    power = np.mean(x * np.log(spread[rows])) / (np.mean(x * x) + 1e-3)
    return np.sqrt(np.mean((spread[rows] / np.exp(power * log_length[rows])) ** 2)), power
