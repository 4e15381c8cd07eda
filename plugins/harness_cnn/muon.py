"""Muon: momentum, with each matrix's step made nearly orthogonal.

torch's own works in bfloat16, which is very slow on a processor that lacks it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY = 0.9, 0.05
ADAM_STEP = 0.2
"""The usual root mean square of Adam's step. Matching it lets the two share a learning rate."""


class Muon:
    def __init__(self, matrices: Sequence[Tensor]) -> None:
        self.momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, momentum in self.momenta.items():
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
            matrix.mul_(1 - rate * WEIGHT_DECAY)
            matrix.sub_(direction, alpha=rate * ADAM_STEP * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
