"""The names that plugins may use, as `harness.NAME`."""

from harness.data.corpus import (
    Audio,
    Corpus,
    Seconds,
    Sounds,
    Split,
    Stream,
    Utterance,
    speaker_hash,
)
from harness.data.errors import InputError
from harness.data.exhibits import ReportPlot, ReportTable
from harness.data.ngrams import count_ngrams, ngram_codes
from harness.data.phones import Alphabet, Inventory, Labels, Phones
from harness.data.saving import Saveable
from harness.data.speech import Span
from harness.engine.bars import ShowProgress, progress
from harness.engine.checkpoints import Checkpoint, checkpoint
from harness.engine.parallel import Workers, batches, parallel_map, scratch_folder
from harness.files.audio import read_audio
from harness.files.disc import SOUND_SUFFIXES, walk
from harness.files.speaker_columns import is_placeholder, plain_name, speaker_column
from harness.files.tables import Row, Table, read_table, read_text
from harness.stages.contract import (
    BackEnd,
    ChecksBeforeRun,
    CorpusGenerator,
    CorpusReader,
    DeclaresData,
    Effect,
    FitsAndTransforms,
    FrontEnd,
    HasCitation,
    HasExhibits,
    HasHeardSpeakers,
    HasNotes,
    HasSampleRate,
    HasScoreLabels,
    HasTrainingCurve,
    LearnsFromUtterances,
    MaySkipTraining,
    NeedsModules,
    PinsOptions,
    ProbabilityBackEnd,
    RecognisesLayout,
    Representation,
    Saves,
    SetsValidationShare,
    SpeechDetector,
    SuggestsOptions,
    TunesApart,
    Validates,
    WantsResources,
)
from harness.stages.estimator import Estimator
from harness.stages.hookspecs import hookimpl
from harness.stages.resources import Resources
from harness.stages.validation import Validation

__all__ = [
    "SOUND_SUFFIXES",
    "Alphabet",
    "Audio",
    "BackEnd",
    "Checkpoint",
    "ChecksBeforeRun",
    "Corpus",
    "CorpusGenerator",
    "CorpusReader",
    "DeclaresData",
    "Effect",
    "Estimator",
    "FitsAndTransforms",
    "FrontEnd",
    "HasCitation",
    "HasExhibits",
    "HasHeardSpeakers",
    "HasNotes",
    "HasSampleRate",
    "HasScoreLabels",
    "HasTrainingCurve",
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
    "Resources",
    "Row",
    "Saveable",
    "Saves",
    "Seconds",
    "SetsValidationShare",
    "ShowProgress",
    "Sounds",
    "Span",
    "SpeechDetector",
    "Split",
    "Stream",
    "SuggestsOptions",
    "Table",
    "TunesApart",
    "Utterance",
    "Validates",
    "Validation",
    "WantsResources",
    "Workers",
    "batches",
    "checkpoint",
    "count_ngrams",
    "hookimpl",
    "is_placeholder",
    "ngram_codes",
    "parallel_map",
    "plain_name",
    "progress",
    "read_audio",
    "read_table",
    "read_text",
    "scratch_folder",
    "speaker_column",
    "speaker_hash",
    "walk",
]
