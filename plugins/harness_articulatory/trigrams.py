"""An utterance as its trigrams of articulatory vectors: 3 × 6 = 18 numbers each (Núñez §4)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

import harness
from harness_articulatory.codes import SILENCE, articulatory_code
from harness_phonetics.alphabets import read_mapping
from harness_phonetics.pauses import drop_pauses

MOST_UNKNOWN = 0.05
"""The share of training phones that may have no IPA value. Those are skipped."""


@dataclass(frozen=True, eq=False)
class Trigrams:
    vectors: np.ndarray
    """(V, 6) the distinct articulatory vectors."""
    cells: list[np.ndarray]
    """Each utterance's trigrams, as indices into a flattened V × V × V table."""

    def expand(self, cells: np.ndarray) -> np.ndarray:
        """(trigrams, 18)"""
        return np.hstack(
            [self.vectors[i] for i in np.unravel_index(cells, [len(self.vectors)] * 3)]
        )


@dataclass
class ArticulatoryTrigrams(harness.Estimator):
    """Phones with the same six codes are one vector."""

    takes: ClassVar[str] = "phones"
    gives: ClassVar[str] = "trigrams"
    citation: ClassVar[str] = (
        "O. Núñez Cuadra and J. R. Calvo de Lara (2011). A new phono-articulatory feature"
        " representation for language identification in a discriminative framework."
    )

    pauses: bool = True
    """Keep pauses and noises, as Table 1's "sil"."""
    mapping: Path | None = None
    """A table of `symbol` and `ipa`, for symbols whose value the front-end does not know."""

    def fit(self, utterances: Sequence[harness.Phones], languages: np.ndarray) -> Self:
        inventory = utterances[0].inventory
        values = dict(inventory.alphabet.ipa) | (read_mapping(self.mapping) if self.mapping else {})
        codes = [
            articulatory_code(values.get(symbol, "")) if is_speech else SILENCE
            for symbol, is_speech in zip(inventory.symbols, inventory.is_speech, strict=True)
        ]
        counts = np.bincount(
            np.concatenate([u.speech().ids for u in utterances]), minlength=len(codes)
        )
        unknown = Counter(
            {s: n for s, c, n in zip(inventory.symbols, codes, counts, strict=True) if not c}
        )
        if unknown.total() > MOST_UNKNOWN * counts.sum():
            raise harness.InputError(
                f"{unknown.total() / counts.sum():.0%} of the phones have no known IPA value, such as"
                f" {' '.join(symbol for symbol, _ in unknown.most_common(8))}. Set the option"
                " `mapping` to a table with the columns symbol and ipa."
            )
        vectors = sorted({code for code in codes if code})
        self.vectors_ = np.array(vectors)
        self.vector_of_phone_ = np.array([vectors.index(code) if code else -1 for code in codes])
        return self

    def transform(self, utterances: Sequence[harness.Phones]) -> Trigrams:
        ids = (self.vector_of_phone_[u.ids] for u in drop_pauses(utterances, unless=self.pauses))
        size = len(self.vectors_)
        return Trigrams(self.vectors_, [harness.ngram_codes(i[i >= 0], 3, size) for i in ids])
