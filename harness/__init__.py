"""Compare spoken-language-recognition methods. These are the names that plugins and notebooks may use."""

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
    from harness.api import load_run, plot_det, results_table, run_experiment
    from harness.checks import check_stage
    from harness.results import Run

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
    "Run",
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
    "load_run",
    "ngram_codes",
    "parallel_map",
    "plot_det",
    "read_audio",
    "read_table",
    "read_text",
    "results_table",
    "run_experiment",
    "scratch_folder",
    "speaker_hash",
]

_HEAVY = {
    "Run": "harness.results",
    "check_stage": "harness.checks",
    **dict.fromkeys(("load_run", "plot_det", "results_table", "run_experiment"), "harness.api"),
}
"""Imported on first use, so that listing plugins stays quick."""


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(importlib.import_module(_HEAVY[name]), name)
