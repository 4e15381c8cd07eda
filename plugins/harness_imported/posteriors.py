"""Another recognizer's phone posteriors, as the phones that they spell."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness
from harness_imported.arrays import as_rows, common_width
from harness_phonetics.alphabets import AlphabetName, make_alphabet, read_symbols

BLANKS = ("<blank>", "<blk>", "<pad>", "[pad]", "<eps>")
"""CTC's blank parts two phones, and is neither a phone nor a pause."""
FLOOR = 1e-10


@dataclass
class Posteriors:
    """(rows, symbols) posteriors, log-posteriors or logits computed elsewhere."""

    takes: ClassVar[str] = "features"
    gives: ClassVar[str] = "phones"

    symbols: Path | None = None
    """A file that names the columns, one on each line. Without it they are numbered."""
    segments: bool = False
    """Each row is a whole phone. By default, a run of rows with one best symbol makes a phone."""
    frame_seconds: Annotated[float, Gt(0)] | None = None
    """The step from row to row, if the phones are to have times."""
    alphabet: AlphabetName = "auto"
    """What the symbols are written in."""
    non_speech: tuple[str, ...] = ()
    """Symbols for pauses and noises, beyond the usual ones."""

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        if self.segments and self.frame_seconds:
            raise harness.InputError("give either `segments` or `frame_seconds`")
        width = common_width(utterances)
        names = read_symbols(self.symbols) if self.symbols else list(map(str, range(width)))
        if len(names) != width:
            raise harness.InputError(
                f"{self.symbols} has {len(names)} symbols, but the arrays have {width} columns"
            )
        self.is_phone_ = np.array([name.lower() not in BLANKS for name in names])
        counts = {name: 1 for name in names if name.lower() not in BLANKS}
        alphabet, notes = make_alphabet(counts, self.alphabet, None, self.non_speech)
        self.inventory_ = harness.Inventory(tuple(counts), alphabet)
        self.notes_ = notes if self.symbols else []
        return self

    def transform(self, signals: Sequence[np.ndarray]) -> list[harness.Phones]:
        return [self._phones(_logs(as_rows(array, len(self.is_phone_)))) for array in signals]

    def save(self) -> dict[str, Any]:
        return {"inventory": self.inventory_.as_json(), "is_phone": self.is_phone_}

    def load(self, state: dict[str, Any]) -> None:
        self.inventory_ = harness.Inventory.from_json(state["inventory"])
        self.is_phone_ = state["is_phone"]

    def _phones(self, logs: np.ndarray) -> harness.Phones:
        best = logs.argmax(axis=1)
        starts = np.flatnonzero(self.segments | (np.diff(best, prepend=-1) != 0))
        lengths = np.diff(starts, append=len(best))
        means = np.add.reduceat(logs, starts) / lengths[:, None]
        kept = self.is_phone_[best[starts]]
        spans = np.column_stack([starts, starts + lengths])[kept]
        scores = means[kept][:, self.is_phone_]
        return harness.Phones(
            self.inventory_,
            scores.argmax(axis=1).astype(np.int32),
            spans * self.frame_seconds if self.frame_seconds else None,
            scores.astype(np.float32),
        )


def _logs(rows: np.ndarray) -> np.ndarray:
    """Log-posteriors. Numbers that all lie between 0 and 1 are posteriors; any others are logs."""
    if not ((rows >= 0) & (rows <= 1.001)).all():
        rows = np.exp(rows - rows.max(axis=1, keepdims=True, initial=np.finfo(float).min))
    rows = np.maximum(rows, FLOOR)
    return np.log(rows / rows.sum(axis=1, keepdims=True))
