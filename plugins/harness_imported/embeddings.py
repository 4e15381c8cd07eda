"""One vector for each utterance, such as an x-vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

import harness
from harness_imported.arrays import as_rows, common_width


@dataclass
class Embeddings(harness.Saveable):
    """Vectors computed elsewhere. A matrix gives the mean of its rows, and an empty one zeros."""

    takes: ClassVar[str] = "features"
    gives: ClassVar[str] = "vectors"

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        self.width_ = common_width(utterances)
        return self

    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        matrices = (as_rows(array, self.width_) for array in signals)
        vectors = [rows.sum(axis=0) / max(len(rows), 1) for rows in matrices]
        if not np.isfinite(vectors).all():
            raise harness.InputError("an array holds infinite values")
        return vectors
