"""UPR-LM (Shih §4): a back-off n-gram model of each language's phones."""

import harness
from harness_lm.counts import NgramCounter
from harness_lm.katz import BackoffLanguageModels


@harness.hookimpl
def harness_representations() -> dict[str, type]:
    return {"ngram-counts": NgramCounter}


@harness.hookimpl
def harness_back_ends() -> dict[str, type]:
    return {"backoff-lm": BackoffLanguageModels}
