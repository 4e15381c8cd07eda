"""Compare spoken-language-recognition methods. These are the names that plugins and notebooks may use."""

import importlib
from typing import TYPE_CHECKING, Any

from harness.data.corpus import Audio, Corpus, Seconds, Split, Utterance, speaker_hash
from harness.data.errors import InputError
from harness.data.exhibits import ReportPlot, ReportTable
from harness.data.ngrams import count_ngrams, ngram_codes
from harness.data.phones import Alphabet, Inventory, Labels, Phones
from harness.data.saving import Saveable
from harness.engine.parallel import Workers, batches, parallel_map, scratch_folder
from harness.files.audio import read_audio
from harness.files.speaker_columns import is_placeholder, speaker_column
from harness.files.tables import Row, Table, read_table, read_text
from harness.stages.contract import (
    BackEnd,
    CorpusGenerator,
    CorpusReader,
    DeclaresData,
    FitsAndTransforms,
    FrontEnd,
    HasCitation,
    HasExhibits,
    HasHeardSpeakers,
    HasNotes,
    HasSampleRate,
    LearnsFromUtterances,
    MaySkipTraining,
    NeedsModules,
    PinsOptions,
    ProbabilityBackEnd,
    RecognisesLayout,
    Representation,
    Saves,
    TunesApart,
)
from harness.stages.estimator import Estimator
from harness.stages.hookspecs import hookimpl

if TYPE_CHECKING:
    from harness.api import load_run, plot_det, results_table, run_experiment
    from harness.runs.results import Run
    from harness.testing.checks import check_stage

__all__ = [
    "Alphabet",
    "Audio",
    "BackEnd",
    "Corpus",
    "CorpusGenerator",
    "CorpusReader",
    "DeclaresData",
    "Estimator",
    "FitsAndTransforms",
    "FrontEnd",
    "HasCitation",
    "HasExhibits",
    "HasHeardSpeakers",
    "HasNotes",
    "HasSampleRate",
    "InputError",
    "Inventory",
    "Labels",
    "LearnsFromUtterances",
    "MaySkipTraining",
    "NeedsModules",
    "Phones",
    "PinsOptions",
    "ProbabilityBackEnd",
    "RecognisesLayout",
    "ReportPlot",
    "ReportTable",
    "Representation",
    "Row",
    "Run",
    "Saveable",
    "Saves",
    "Seconds",
    "Split",
    "Table",
    "TunesApart",
    "Utterance",
    "Workers",
    "batches",
    "check_stage",
    "count_ngrams",
    "hookimpl",
    "is_placeholder",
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
    "speaker_column",
    "speaker_hash",
]

_HEAVY = {
    "Run": "harness.runs.results",
    "check_stage": "harness.testing.checks",
    **dict.fromkeys(("load_run", "plot_det", "results_table", "run_experiment"), "harness.api"),
}
"""Imported on first use, so that listing plugins stays quick."""


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(importlib.import_module(_HEAVY[name]), name)
