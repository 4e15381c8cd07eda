"""The SVM's dual, solved without ever forming its kernel matrix.

A squared distance between trigrams is the sum of three between phones, so the RBF kernel on
trigrams is k ⊗ k ⊗ k. Laying the coefficients in a V × V × V table, the product with the whole
kernel is then three small matrix products, and gives the SVM's output for every possible trigram.
"""

import numpy as np
from numba import njit

MOST_STEPS = 20_000
STEPS_A_CHECK = 10
NEGLIGIBLE = 1e-9
"""Smaller kernel values become 0: their products would be subnormal, which is very slow."""


def solve(
    kernel: np.ndarray, cells: np.ndarray, bounds: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """The (V³,) outputs of the SVM on the trigrams `cells`, by accelerated projected gradient.

    With them comes the duality gap at the last step, as a share of the objective.
    `bounds` is each trigram's C times its label, ±1. With β = label × α, this minimises
    ½βᵀKβ - label·β, for β between 0 and `bounds` and Σβ = 0.
    """
    size = len(kernel)
    factor = np.where(kernel < NEGLIGIBLE, 0, kernel).astype(np.float32)
    table, spare = np.empty((2, size**3), np.float32)

    def times_kernel(coefficients: np.ndarray) -> np.ndarray:
        _scatter(cells, coefficients, spare)
        np.matmul(spare.reshape(-1, size), factor, out=table.reshape(-1, size))
        np.matmul(factor, table.reshape(size, size, size), out=spare.reshape(size, size, size))
        np.matmul(factor, spare.reshape(size, -1), out=table.reshape(size, -1))
        return table

    # No entry of K is negative, so K ⪯ diag(Kw / w) for any w > 0, and each trigram can take a step
    # of its own. With the bounds as w, those with the furthest to go take the longest.
    costs = np.abs(bounds)
    steps = costs / times_kernel(costs)[cells]
    labels, low, high = np.sign(bounds), np.minimum(bounds, 0), np.maximum(bounds, 0)
    beta, ahead = np.zeros((2, len(cells)))
    momentum, bias = 1.0, 0.0
    for _ in range(MOST_STEPS // STEPS_A_CHECK):
        for _ in range(STEPS_A_CHECK):
            outputs = times_kernel(ahead)
            momentum, bias = _step(
                outputs, cells, labels, steps, low, high, beta, ahead, momentum, bias
            )
        outputs = times_kernel(beta)[cells]
        norm = beta @ outputs
        primal = norm / 2 + costs @ np.maximum(1 - labels * (outputs + bias), 0)
        gap = (primal - (labels @ beta - norm / 2)) / primal
        if gap <= tolerance:
            break
    return table + np.float32(bias), float(gap)


@njit(cache=True, nogil=True)
def _scatter(cells: np.ndarray, values: np.ndarray, table: np.ndarray) -> None:
    table[:] = 0
    for i in range(len(cells)):
        table[cells[i]] += values[i]


@njit(cache=True, nogil=True, fastmath=True)
def _step(
    table: np.ndarray,
    cells: np.ndarray,
    labels: np.ndarray,
    steps: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    ahead: np.ndarray,
    momentum: float,
    bias: float,
) -> tuple[float, float]:
    """One step from `ahead`, updating it and `beta`. The multiplier of Σβ = 0 is the SVM's bias."""
    count = len(cells)
    moved = np.empty(count)
    for i in range(count):
        moved[i] = ahead[i] + steps[i] * (labels[i] - table[cells[i]])

    # Σβ falls with the bias, piecewise linearly: Newton's method, with bisection as its guard.
    below, above, jump = -1e30, 1e30, 0.1
    for _ in range(100):
        total = slope = 0.0
        for i in range(count):
            value = moved[i] - bias * steps[i]
            total += min(max(value, low[i]), high[i])
            slope += steps[i] if (low[i] < value) & (value < high[i]) else 0.0
        if abs(total) <= 1e-7 * slope or above - below < 1e-9:
            break
        below, above = (bias, above) if total > 0 else (below, bias)
        jump *= 2
        bias += min(max(total / (slope + 1e-30), -jump), jump)
        if not below < bias < above:
            bias = (below + above) / 2

    uphill = 0.0
    for i in range(count):
        moved[i] = min(max(moved[i] - bias * steps[i], low[i]), high[i])
        uphill += (ahead[i] - moved[i]) * (moved[i] - beta[i]) / steps[i]
    momentum = 1.0 if uphill > 0 else momentum
    following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
    carry = (momentum - 1) / following
    for i in range(count):
        ahead[i] = moved[i] + carry * (moved[i] - beta[i])
        beta[i] = moved[i]
    return following, bias
