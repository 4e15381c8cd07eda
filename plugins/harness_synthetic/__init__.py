"""A stand-in for OGI-TS, spoken by eSpeak NG. Its figures say nothing about real speech."""

import harness
from harness_synthetic.corpus import Synthetic

__all__ = ["Synthetic"]


@harness.hookimpl
def harness_corpora() -> dict[str, type[harness.CorpusGenerator]]:
    return {"synthetic": Synthetic}
