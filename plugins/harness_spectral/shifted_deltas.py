"""Shifted delta cepstra (Torres-Carrasquillo et al. 2002)."""

import re
from typing import NamedTuple, Self

import numpy as np

import harness


class ShiftedDeltas(NamedTuple):
    """N-d-P-k: block i of frame t is c(t + iP + d) − c(t + iP − d), for the first N cepstra."""

    cepstra: int
    spread: int
    shift: int
    blocks: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"[1-9][0-9]*(-[1-9][0-9]*){3}", text):
            raise harness.InputError(
                "`shifted_deltas` must be four positive numbers, N-d-P-k, such as 7-1-3-7,"
                f" not '{text}'."
            )
        return cls(*map(int, text.split("-")))

    def of(self, cepstra: np.ndarray) -> np.ndarray:
        """(frames, N × k). The first and last frames stand for those beyond the ends."""
        used = cepstra[:, : self.cepstra]
        times = np.arange(len(used))[:, None] + self.shift * np.arange(self.blocks)
        deltas = used.take(times + self.spread, axis=0, mode="clip")
        deltas -= used.take(times - self.spread, axis=0, mode="clip")
        return deltas.reshape(len(used), self.cepstra * self.blocks)
