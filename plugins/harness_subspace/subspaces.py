"""A set of subspaces, and the projection kernel between them (Shih §3.1).

‖YᵢᵀYⱼ‖²_F = ⟨YᵢYᵢᵀ, YⱼYⱼᵀ⟩: the kernel is the plain inner product of the projectors. So a whole
kernel matrix is one matrix product, and a weighted sum of kernels is one matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import numpy as np

BLOCK_VALUES = 120_000_000
"""How many packed values are held at once: about 500 MB."""


@dataclass(frozen=True, eq=False)
class Subspaces:
    bases: list[np.ndarray]
    """Each utterance's (D, d) float32 Y. Its d is lower where the utterance is short."""

    def __len__(self) -> int:
        return len(self.bases)

    @cached_property
    def kernel(self) -> np.ndarray:
        """(utterances, utterances). Kept, since each point of a back-end's grid asks for it."""
        kernel = np.empty((len(self), len(self)), np.float32)
        for rows, left in self._blocks():
            kernel[rows, rows] = left @ left.T
            for columns, right in self._blocks(rows.stop):
                kernel[rows, columns] = left @ right.T
                kernel[columns, rows] = kernel[rows, columns].T
        return kernel

    def subset(self, rows: np.ndarray) -> "Subspaces":
        return self if len(rows) == len(self) else Subspaces([self.bases[row] for row in rows])

    def combine(self, weights: np.ndarray) -> np.ndarray:
        """(packed size, k) sums of the projectors, under (utterances, k) weights."""
        weights = weights.astype(np.float32)
        sums = (weights[rows].T @ packed for rows, packed in self._blocks())
        return reduce(np.add, sums).T

    def project(self, combined: np.ndarray) -> np.ndarray:
        """(utterances, k): the kernel with each of the sums that `combine` gave."""
        return np.concatenate([packed @ combined for _, packed in self._blocks()])

    @cached_property
    def rounded(self) -> tuple[np.ndarray, float]:
        """Every packed projector as 16-bit integers, which halves the memory, and their unit."""
        unit = (
            max(np.einsum("ij,ij->i", basis, basis).max() for basis in self.bases) / 23_000 or 1.0
        )
        integers = np.empty((len(self), len(_triangle(len(self.bases[0]))[0])), np.int16)
        for rows in np.array_split(np.arange(len(self)), len(self) // 256 + 1):
            integers[rows] = np.rint(_pack(self.subset(rows).bases) / unit)
        return integers, float(unit)

    def _blocks(self, start: int = 0) -> Iterator[tuple[slice, np.ndarray]]:
        step = max(BLOCK_VALUES // len(_triangle(len(self.bases[0]))[0]), 1)
        for first in range(start, len(self), step):
            rows = slice(first, min(first + step, len(self)))
            yield rows, self._packed if step >= len(self) else _pack(self.bases[rows])

    @cached_property
    def _packed(self) -> np.ndarray:
        return _pack(self.bases)


def _pack(bases: list[np.ndarray]) -> np.ndarray:
    """Each projector's upper triangle. Off the diagonal it is × √2, standing for both halves."""
    index, weights = _triangle(len(bases[0]))
    packed = np.empty((len(bases), len(index)), np.float32)
    for row, basis in zip(packed, bases, strict=True):
        np.multiply((basis @ basis.T.copy()).take(index, mode="wrap"), weights, out=row)
    return packed


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)
