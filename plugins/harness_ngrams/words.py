"""A transcript as a sparse vector: TF-IDF of its word and character n-grams, as in dialect tasks."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from annotated_types import Interval

import harness

if TYPE_CHECKING:
    from scipy.sparse import csr_array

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
        texts = [self._plain(u.words or "") for u in utterances if u.split != "recognizer"]
        self.terms_: list[list[str]] = []
        self.idf_: list[np.ndarray] = []
        for ngrams in self._blocks:
            spread = Counter(term for text in texts for term in set(ngrams(text)))
            terms = sorted(term for term, count in spread.items() if count >= self.min_utterances)
            counts = np.array([spread[term] for term in terms], float)
            self.terms_.append(terms)
            self.idf_.append(1 + np.log((1 + len(texts)) / (1 + counts)))
        if not any(self.terms_):
            raise harness.InputError(
                f"no n-gram is in {self.min_utterances} or more of the {len(texts):,} training"
                " transcripts. Are they empty? If not, lower `min_utterances`."
            )
        return self

    def transform(self, signals: Sequence[str]) -> csr_array:
        from scipy.sparse import csr_array, hstack
        from sklearn.feature_extraction.text import TfidfVectorizer

        texts, blocks = list(map(self._plain, signals)), []
        for ngrams, terms, idf in zip(self._blocks, self.terms_, self.idf_, strict=True):
            if terms:
                tfidf = TfidfVectorizer(
                    analyzer=ngrams, vocabulary=terms, sublinear_tf=self.sublinear, dtype=np.float32
                )
                tfidf.idf_ = idf
                blocks.append(csr_array(tfidf.transform(texts)))
        return hstack(blocks, format="csr")

    @property
    def _blocks(self) -> list[partial[Iterator[str]]]:
        return [
            partial(_word_ngrams, self.word_order),
            partial(_character_ngrams, self.character_order),
        ]

    def _plain(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
        return " ".join((text.lower() if self.lowercase else text).split())


def _word_ngrams(order: int, text: str) -> Iterator[str]:
    words = text.split()
    for n in range(1, order + 1):
        yield from (" ".join(words[i : i + n]) for i in range(len(words) - n + 1))


def _character_ngrams(order: int, text: str) -> Iterator[str]:
    """A space at each end makes the first and the last word like the others."""
    text = f" {text} " if text else ""
    for n in range(1, order + 1):
        yield from (text[i : i + n] for i in range(len(text) - n + 1))
