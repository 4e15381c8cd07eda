"""The corpus's own phone labels as the front-end. By default, reports mark it as not automatic."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Interval

import harness
from harness_phonetics import ipa

MOST_SYMBOLS = 1000
MOST_MERGED = 2000
"""Symbols with IPA values: each that is merged is compared with all the others."""


@dataclass
class Transcripts:
    """The inventory is training's. A new symbol becomes the closest known one, or is dropped."""

    takes: ClassVar[str] = "labels"
    gives: ClassVar[str] = "phones"

    phones: Annotated[int, Interval(ge=2, le=MOST_SYMBOLS)] | None = None
    """Merge the rarest into their closest, by place and manner, until this many remain."""
    automatic: bool = False
    """The labels are a recognizer's output, so the report need not mark them as made by hand."""

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        labels = [u.labels for u in utterances if u.labels and u.split != "recognizer"]
        counts = Counter(symbol for some in labels for symbol in some.symbols)
        alphabet = labels[0].alphabet
        speech = {symbol: n for symbol, n in counts.items() if symbol not in alphabet.non_speech}
        self._check_size(len(counts), len(speech.keys() & alphabet.ipa.keys()))
        classes = ipa.merge_rarest(speech, self.phones or len(speech), alphabet.ipa)
        self.notes_ = self._dropped(speech, classes)
        symbols = sorted({*classes.values(), *(counts.keys() - speech.keys())})
        self.inventory_ = harness.Inventory(tuple(symbols), alphabet)
        return self

    def _check_size(self, symbols: int, valued: int) -> None:
        if valued > MOST_MERGED:
            raise harness.InputError(
                f"the labels have {valued:,} different symbols with IPA values, and at most"
                f" {MOST_MERGED:,} can be merged. Take tones or diacritics off the symbols."
            )
        if self.phones is None and symbols > MOST_SYMBOLS:
            raise harness.InputError(
                f"the labels have {symbols:,} different symbols, and the limit is"
                f" {MOST_SYMBOLS:,}. Are they words? If not, set the option `phones`, which merges"
                " the rarest, or drops them if they have no IPA value."
            )

    def _dropped(self, speech: dict[str, int], classes: dict[str, str]) -> list[str]:
        """A note of the phones that no class took in. Losing most of them is an error."""
        lost = [n for symbol, n in speech.items() if symbol not in classes]
        if not lost:
            return []
        share = sum(lost) / sum(speech.values())
        loss = (
            f"`phones: {self.phones}` drops {len(lost):,} of the {len(speech):,} symbols, which make"
            f" {share:.1%} of the training phones: with no IPA value, they cannot be merged."
        )
        if share > 0.5:
            raise harness.InputError(
                f"{loss} Are they words? If not, give them values with the corpus option `mapping`."
            )
        return [loss]

    def transform(self, signals: Sequence[harness.Labels]) -> list[harness.Phones]:
        inventory = self.inventory_
        index = {symbol: n for n, symbol in enumerate(inventory.symbols)}
        values = {s: inventory.alphabet.ipa[s] for s in index if s in inventory.alphabet.ipa}

        @cache
        def position(symbol: str, alphabet: harness.Alphabet) -> int:
            """A test corpus may use another alphabet, so a symbol must also mean the same."""
            value = alphabet.ipa.get(symbol)
            if symbol in index and value in (None, values.get(symbol, value)):
                return index[symbol]
            return index.get(ipa.closest(value, values) or "", -1)

        outputs = []
        for labels in signals:
            found = {symbol: position(symbol, labels.alphabet) for symbol in set(labels.symbols)}
            ids = np.array([found[symbol] for symbol in labels.symbols], np.int32)
            times = None if labels.times is None else labels.times[ids >= 0]
            outputs.append(harness.Phones(inventory, ids[ids >= 0], times))
        return outputs

    def save(self) -> dict[str, Any]:
        return self.inventory_.as_json()

    def load(self, state: dict[str, Any]) -> None:
        self.inventory_ = harness.Inventory.from_json(state)
