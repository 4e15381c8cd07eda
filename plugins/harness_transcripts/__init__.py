"""The corpus's own phone labels as the front-end. Reports mark such systems as not automatic."""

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


@dataclass
class Transcripts:
    """The inventory is training's. A new symbol becomes the closest known one, or is dropped."""

    takes: ClassVar[str] = "labels"
    gives: ClassVar[str] = "phones"

    phones: Annotated[int, Interval(ge=2, le=MOST_SYMBOLS)] | None = None
    """Merge the rarest into their closest, by place and manner, until this many remain."""

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        labels = [u.labels for u in utterances if u.labels and u.split != "recognizer"]
        counts = Counter(symbol for some in labels for symbol in some.symbols)
        alphabet = labels[0].alphabet
        if self.phones is None and len(counts) > MOST_SYMBOLS:
            raise harness.InputError(
                f"the labels have {len(counts):,} different symbols, and the limit is"
                f" {MOST_SYMBOLS:,}. Are they words? If not, set the option `phones`."
            )
        speech = {symbol: n for symbol, n in counts.items() if symbol not in alphabet.non_speech}
        kept = ipa.merge_rarest(speech, self.phones or len(speech), alphabet.ipa).values()
        symbols = sorted({*kept, *(counts.keys() - speech.keys())})
        self.inventory_ = harness.Inventory(tuple(symbols), alphabet)
        return self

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


@harness.hookimpl
def harness_front_ends() -> dict[str, type]:
    return {"transcripts": Transcripts}
