"""Ridge regression from centred projectors: through the kernel, or in time linear in N.

`ridge` is in units of the centred kernel's mean diagonal, and `targets` has columns of mean 0.
"""

import numpy as np

from harness_subspace.subspaces import Subspaces

TOLERANCE = 3e-3
"""Conjugate gradients stops when the residual has shrunk by this much."""
MOST_STEPS = 500
VALUES_A_BLOCK = 2_000_000


def _penalty(ridge: float, mean_square: float, square_of_mean: float) -> float:
    return ridge * max(mean_square - square_of_mean, 1e-3 * mean_square)


def through_kernel(
    kernel: np.ndarray, targets: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """(utterances, k) weights on the projectors, and the centred fitted values: one Cholesky solve."""
    from scipy.linalg import cho_factor, cho_solve

    means = kernel.mean(axis=1, dtype=float)
    rho = _penalty(ridge, kernel.diagonal().mean(dtype=float), means.mean())
    # The kernel is float32, so unless the ridge is tiny, more precision would add nothing.
    shift = (means - means.mean() / 2).astype(np.float32 if ridge >= 0.01 else float)
    centred = kernel - shift
    centred -= shift[:, None]
    centred[np.diag_indices_from(centred)] += rho
    factor = cho_factor(centred.T, lower=True, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, targets.astype(centred.dtype), check_finite=False).astype(float)
    weights -= weights.mean(axis=0)
    return weights, targets - rho * weights


def by_conjugate_gradients(
    subspaces: Subspaces, targets: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """(packed size, k) sums of projectors, and the centred fitted values. No N × N matrix is made.

    With them comes a note, if it ran out of steps.
    """
    integers, unit = subspaces.rounded
    count, size = integers.shape
    step = max(VALUES_A_BLOCK // size, 1)
    blocks = [slice(start, start + step) for start in range(0, count, step)]
    mean = integers.sum(axis=0, dtype=float) / count
    squares = sum(
        np.square(integers[rows], dtype=np.float32).sum(axis=0, dtype=float) for rows in blocks
    )
    rho = _penalty(ridge, np.sum(squares) / count, mean @ mean)
    buffer = np.empty((step, size), np.float32)

    def sweep(
        directions: np.ndarray, values: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """With F the centred projectors: F × directions, and Fᵀ × those, or Fᵀ × the given values."""
        narrow, offset = directions.astype(np.float32), mean @ directions
        forward, back = np.empty((count, directions.shape[1])), np.zeros(directions.shape[::-1])
        for rows in blocks:
            block = buffer[: len(integers[rows])]
            block[:] = integers[rows]
            forward[rows] = block @ narrow - offset if values is None else values[rows]
            back += forward[rows].T.astype(np.float32) @ block
        return forward, back.T - np.outer(mean, forward.sum(axis=0))

    # Frequent phones' entries vary far more than rare ones', so each is scaled by its own variance.
    diagonal = (squares - count * mean**2).clip(0)[:, None] + rho
    solution, fitted = np.zeros((size, targets.shape[1])), np.zeros(targets.shape)
    residual = sweep(solution, targets)[1]
    direction = residual / diagonal
    start = energy = (residual * direction).sum(axis=0) + 1e-300
    for _ in range(MOST_STEPS):
        forward, back = sweep(direction)
        back += rho * direction
        length = energy / ((direction * back).sum(axis=0) + 1e-300)
        solution += length * direction
        fitted += length * forward
        residual -= length * back
        energy, before = (residual**2 / diagonal).sum(axis=0) + 1e-300, energy
        if energy.sum() <= TOLERANCE**2 * start.sum():
            return solution / unit, fitted, []
        direction = residual / diagonal + energy / before * direction
    note = (
        f"Conjugate gradients did not converge in {MOST_STEPS} steps: the residual fell to"
        f" {np.sqrt(energy.sum() / start.sum()):.2g} of its start, not to {TOLERANCE:g}."
        " A higher `ridge` is easier to solve."
    )
    return solution / unit, fitted, [note]
