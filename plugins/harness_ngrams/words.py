"""A transcript as a sparse vector: TF-IDF of its word and character n-grams, as in dialect tasks."""

import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from annotated_types import Interval

import harness

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Counts = tuple[np.ndarray, np.ndarray]
"""The sorted codes of a transcript's n-grams, and how often it has each."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_INVISIBLE = dict.fromkeys(
    [0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF]
)
"""Marks of writing direction and of byte order. Joiners stay, as they are part of some spellings."""


@dataclass
class Words(harness.Saveable):
    """The word n-grams and the character n-grams are two blocks, each at unit length.

    A word is whatever lies between spaces, so punctuation and combining marks are letters. The
    n-grams and their weights are those of the training transcripts; any other is not counted.
    """

    takes: ClassVar[str] = "words"
    gives: ClassVar[str] = "sparse vectors"

    word_order: Annotated[int, Interval(ge=0, le=8)] = 2
    """The longest n-gram of words. With 0 there are none."""
    character_order: Annotated[int, Interval(ge=0, le=10)] = 5
    """The same, of characters. These run on across the spaces between words."""
    min_utterances: Annotated[int, Interval(ge=1)] = 2
    """An n-gram counts only if this many training utterances have it."""
    sublinear: bool = True
    """Take 1 + log(count) as an n-gram's frequency."""
    lowercase: bool = False
    """Off by default, since `s` and `S` are different letters in Buckwalter's transliteration."""

    def __post_init__(self) -> None:
        if not (self.word_order or self.character_order):
            raise harness.InputError("`word_order` and `character_order` cannot both be 0")

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        texts = [u.words or "" for u in utterances if u.split != "recognizer"]
        self.terms_, self.idf_ = [], []
        for rows in self._count(texts):
            found = np.concatenate([np.empty(0, np.uint64), *(codes for codes, _ in rows)])
            terms, spread = np.unique(found, return_counts=True)
            kept = spread >= self.min_utterances
            self.terms_.append(terms[kept])
            self.idf_.append(1 + np.log((1 + len(texts)) / (1 + spread[kept])))
        if not any(map(len, self.terms_)):
            raise harness.InputError(
                f"no n-gram is in {self.min_utterances} or more of the {len(texts):,} training"
                " transcripts. Are they empty? If not, lower `min_utterances`."
            )
        return self

    def transform(self, signals: Sequence[str]) -> csr_array:
        from scipy.sparse import hstack

        blocks = map(self._weigh, self._count(signals), self.terms_, self.idf_, strict=True)
        return hstack(list(blocks), format="csr", dtype=np.float32)

    def _count(self, texts: Sequence[str]) -> tuple[Iterator[Counts], Iterator[Counts]]:
        """Of the words and of the characters. A space at each end makes every word alike."""
        split = list(map(self._words, texts))
        spaced = [f" {' '.join(words)} " if words else "" for words in split]
        return _ngrams(split, self.word_order), _ngrams(spaced, self.character_order)

    def _words(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
        return (text.lower() if self.lowercase else text).split()

    def _weigh(self, rows: Iterator[Counts], terms: np.ndarray, idf: np.ndarray) -> csr_array:
        from scipy.sparse import csr_array

        values, columns, ends = [], [], [0]
        for codes, counts in rows:
            first, last = (terms.searchsorted(codes, side) for side in ("left", "right"))
            known = first < last
            frequencies = 1 + np.log(counts[known]) if self.sublinear else counts[known]
            weighted = frequencies * idf[first[known]]
            values.append(weighted / np.linalg.norm(weighted))
            columns.append(first[known].astype(np.int32))  # as liblinear needs
            ends.append(ends[-1] + len(weighted))
        entries = np.concatenate(values), np.concatenate(columns), np.array(ends, np.int32)
        return csr_array(entries, shape=(len(values), len(terms)))


def _ngrams(texts: Sequence[Sequence[str]], order: int) -> Iterator[Counts]:
    """For each text, its runs of 1 to `order` symbols.

    A run's code is a 64-bit hash, which spares each task a dictionary of millions of strings. Among
    ten million n-grams, the chance that any two share one is about 3 in a million.
    """
    hashes = {
        symbol: int.from_bytes(hashlib.blake2b(symbol.encode(), digest_size=8).digest())
        for symbol in set().union(*texts)
    }
    for text in texts:
        symbols = np.array([hashes[symbol] for symbol in text], np.uint64)
        runs = [symbols if order else symbols[:0]]
        for n in range(1, order):
            runs.append(runs[-1][:-1] * _MULTIPLIER + symbols[n:])
        yield np.unique(np.concatenate(runs), return_counts=True)
