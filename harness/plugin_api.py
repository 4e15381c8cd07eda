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
    LearnsFromUtterances,
    MaySkipTraining,
    NeedsModules,
    PinsOptions,
    ProbabilityBackEnd,
    RecognisesLayout,
    Representation,
    Saves,
    SpeechDetector,
    TunesApart,
)
from harness.stages.estimator import Estimator
from harness.stages.hookspecs import hookimpl

__all__ = [
    "SOUND_SUFFIXES",
    "Alphabet",
    "Audio",
    "BackEnd",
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
    "Saveable",
    "Saves",
    "Seconds",
    "Sounds",
    "Span",
    "SpeechDetector",
    "Split",
    "Stream",
    "Table",
    "TunesApart",
    "Utterance",
    "Workers",
    "batches",
    "count_ngrams",
    "hookimpl",
    "is_placeholder",
    "ngram_codes",
    "parallel_map",
    "plain_name",
    "read_audio",
    "read_table",
    "read_text",
    "scratch_folder",
    "speaker_column",
    "speaker_hash",
    "walk",
]
