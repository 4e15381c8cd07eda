"""N-grams of phones (counts, a back-off model, TF-IDF with LSI, TF-LLR) and of words."""

import harness
from harness_ngrams.backoff_lm import BackoffLanguageModels
from harness_ngrams.counts import NgramCounter
from harness_ngrams.lsi import TfidfLsi
from harness_ngrams.tfllr import Tfllr
from harness_ngrams.words import Words

__all__ = ["BackoffLanguageModels", "NgramCounter", "TfidfLsi", "Tfllr", "Words"]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"words": Words}


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {"ngram-counts": NgramCounter, "tfidf-lsi": TfidfLsi, "tfllr": Tfllr}


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {"backoff-lm": BackoffLanguageModels}
