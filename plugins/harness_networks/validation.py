"""How well a network's scores tell the validation speakers' languages apart."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def loss_and_error(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The cross-entropy at the best scale of the scores, and the error rate. Languages count the same.

    A network grows too sure of itself well before it stops improving. Calibration mends that
    later, so it must not decide which epoch is best.
    """
    weights = 1 / np.bincount(truth)[truth]
    scores = scores.astype(float) - scores.mean(axis=1, keepdims=True)
    scores /= scores.std() or 1

    def loss(log_scale: float) -> float:
        own = log_softmax(np.exp(log_scale) * scores, axis=1)[np.arange(len(truth)), truth]
        return float(-np.average(own, weights=weights))

    best = minimize_scalar(loss, bounds=(-5, 3), method="bounded")
    return float(best.fun), float(np.average(scores.argmax(axis=1) != truth, weights=weights))
