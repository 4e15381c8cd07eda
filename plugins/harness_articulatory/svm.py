"""An RBF SVM over each language's distinct trigrams, against the other languages' (Núñez §4.1, §4.2)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness
from harness_articulatory.exhibits import components_plot, reduction_table
from harness_articulatory.trigrams import Trigrams

MOST_VECTORS = 200


@dataclass
class TrigramSvms(harness.Estimator):
    """An utterance scores the mean of the SVM's output over its trigrams; with none, a tie."""

    takes: ClassVar[str] = "trigrams"
    tunes_apart: ClassVar[bool] = True

    C: Annotated[float, Gt(0)] = 1.0
    gamma: Annotated[float, Gt(0)] = 0.1
    balanced: bool = True
    """Weigh the two sides of each SVM equally. The paper did not, and found its result biased."""
    tolerance: Annotated[float, Gt(0)] = 1e-3
    """The duality gap at which to stop, as a share of the objective."""

    def fit(self, trigrams: Trigrams, languages: np.ndarray) -> Self:
        from harness_articulatory.dual import MOST_STEPS, solve

        if (size := len(trigrams.vectors)) > MOST_VECTORS:
            raise harness.InputError(
                f"the phones make {size} articulatory vectors, and the limit is {MOST_VECTORS};"
                " set the front-end's option `phones` to merge the rarest"
            )
        self.classes_, truth = np.unique(languages, return_inverse=True)
        every = [
            np.concatenate([trigrams.cells[row] for row in np.flatnonzero(truth == k)])
            for k in range(len(self.classes_))
        ]
        distinct = [np.unique(cells) for cells in every]
        if lacking := [name for name, c in zip(self.classes_, distinct, strict=True) if not len(c)]:
            raise harness.InputError(
                f"no training utterance has three phones in: {', '.join(lacking)}"
            )
        self._reduction = trigrams, every, distinct

        differences = trigrams.vectors[:, None] - trigrams.vectors
        kernel = np.exp(-self.gamma * (differences**2).sum(axis=-1))
        tables, gaps = [], []
        for k, own in enumerate(distinct[:1] if len(distinct) == 2 else distinct):
            # Copies of one trigram in several other languages act as one with their bounds summed.
            rest, copies = np.unique(
                np.concatenate(distinct[:k] + distinct[k + 1 :]), return_counts=True
            )
            sides = np.array([len(own), copies.sum()])
            own_bound, rest_bound = self.C * (sides.mean() / sides if self.balanced else np.ones(2))
            bounds = np.concatenate([np.full(len(own), own_bound), -rest_bound * copies])
            table, gap = solve(kernel, np.concatenate([own, rest]), bounds, self.tolerance)
            tables.append(table)
            gaps.append(gap)
        self.notes_ = []
        if unsolved := [gap for gap in gaps if not gap <= self.tolerance]:
            self.notes_.append(
                f"{len(unsolved)} of the {len(gaps)} trigram SVMs did not converge in"
                f" {MOST_STEPS:,} steps: the duality gap was up to {max(unsolved):.2g}, and"
                f" `tolerance` is {self.tolerance:g}. A lower `C` is easier to solve."
            )
        self.outputs_ = np.column_stack([tables[0], -tables[0]] if len(tables) == 1 else tables)
        return self

    def decision_function(self, trigrams: Trigrams) -> np.ndarray:
        return np.array(
            [self.outputs_[c].sum(axis=0, dtype=float) / max(len(c), 1) for c in trigrams.cells]
        )

    def exhibits(self) -> list[harness.ReportTable | harness.ReportPlot]:
        """The paper's Table 3 and Figure 2."""
        trigrams, every, distinct = self._reduction
        names = self.classes_.tolist()
        return [reduction_table(names, every, distinct), components_plot(names, distinct, trigrams)]
