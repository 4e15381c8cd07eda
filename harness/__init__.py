"""Compare spoken-language-recognition methods. These are the names that plugins may use."""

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
