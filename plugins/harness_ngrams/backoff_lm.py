"""UPR-LM (Shih §4): a back-off n-gram model of each language's phones."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Interval

import harness
from harness_ngrams.counts import NgramCounts
from harness_ngrams.katz import Katz


@dataclass
class BackoffLanguageModels(harness.Estimator):
    """An utterance scores its log-probability under each language's model."""

    takes: ClassVar[str] = "n-gram counts"

    discount_up_to: Annotated[int, Interval(ge=1, le=1000)] = 5
    """Katz's k: larger counts are trusted as they are. At 1 no discount is Good-Turing's."""

    def fit(self, ngrams: NgramCounts, languages: np.ndarray) -> Self:
        self.classes_, truth = np.unique(languages, return_inverse=True)
        self.codes_ = ngrams.codes
        self.counts_ = np.array(
            [ngrams.counts[truth == k].sum(axis=0) for k in range(len(self.classes_))]
        )
        self.notes_ = _fallback_notes(self._models(ngrams), self.discount_up_to)
        return self

    def decision_function(self, ngrams: NgramCounts) -> np.ndarray:
        probabilities = [model.probability(ngrams.codes) for model in self._models(ngrams)]
        return ngrams.counts @ np.log(probabilities).T

    def _models(self, ngrams: NgramCounts) -> list[Katz]:
        return [
            Katz(
                self.codes_[counts > 0],
                counts[counts > 0],
                ngrams.order,
                ngrams.phones,
                self.discount_up_to,
            )
            for counts in self.counts_
        ]


def _fallback_notes(models: list[Katz], k: int) -> list[str]:
    """A sentence on the orders at which a discount was not Good-Turing's, if there are any."""
    shares = np.array([model.fallback_shares for model in models])  # (languages, orders)
    places = [
        f"at order {order} in {np.count_nonzero(column)} of {len(models)} languages (for up to"
        f" {column.max():.1%} of a language's distinct {order}-grams)"
        for order, column in enumerate(shares.T, start=1)
        if column.any()
    ]
    if not places:
        return []
    cause = "There the counts of rare n-grams were too few or uneven for Katz's formula."
    if k == 1:
        cause = "With `discount_up_to: 1`, Katz's formula gives no discount between 0 and 1."
    return [
        "The language model fell back from Good-Turing to an absolute discount of 0.5"
        f" {', and '.join(places)}. {cause}"
    ]
