"""Compare spoken-language-recognition methods. These are the names that plugins may use."""

import importlib
from typing import TYPE_CHECKING, Any

from harness.audio import read_audio
from harness.corpus import Audio, Corpus, Seconds, Split, Utterance, speaker_hash
from harness.errors import InputError
from harness.exhibits import ReportPlot, ReportTable
from harness.hookspecs import hookimpl
from harness.ngrams import count_ngrams, ngram_codes
from harness.parallel import Workers, batches, parallel_map, scratch_folder
from harness.phones import Alphabet, Inventory, Labels, Phones
from harness.saving import Saveable
from harness.tables import Row, Table, read_table, read_text

if TYPE_CHECKING:
    from harness.checks import check_stage

__all__ = [
    "Alphabet",
    "Audio",
    "Corpus",
    "InputError",
    "Inventory",
    "Labels",
    "Phones",
    "ReportPlot",
    "ReportTable",
    "Row",
    "Saveable",
    "Seconds",
    "Split",
    "Table",
    "Utterance",
    "Workers",
    "batches",
    "check_stage",
    "count_ngrams",
    "hookimpl",
    "ngram_codes",
    "parallel_map",
    "read_audio",
    "read_table",
    "read_text",
    "scratch_folder",
    "speaker_hash",
]

_HEAVY = {"check_stage": "harness.checks"}
"""Imported on first use, so that listing plugins stays quick."""


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(importlib.import_module(_HEAVY[name]), name)
