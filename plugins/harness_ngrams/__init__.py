"""Phone n-grams: their counts and a back-off model of them, TF-IDF with LSI, and TF-LLR."""

import harness
from harness_ngrams.backoff_lm import BackoffLanguageModels
from harness_ngrams.counts import NgramCounter
from harness_ngrams.lsi import TfidfLsi
from harness_ngrams.tfllr import Tfllr

__all__ = ["BackoffLanguageModels", "NgramCounter", "TfidfLsi", "Tfllr"]


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {"ngram-counts": NgramCounter, "tfidf-lsi": TfidfLsi, "tfllr": Tfllr}


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {"backoff-lm": BackoffLanguageModels}
