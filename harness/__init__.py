"""Compare spoken-language-recognition methods. These are the names that plugins may use."""

from harness.audio import read_audio
from harness.corpus import Audio, Corpus, Seconds, Split, Utterance
from harness.errors import InputError
from harness.hookspecs import hookimpl
from harness.phones import Alphabet, Inventory, Labels, Phones
from harness.tables import Row, Table, read_table, read_text

__all__ = [
    "Alphabet",
    "Audio",
    "Corpus",
    "InputError",
    "Inventory",
    "Labels",
    "Phones",
    "Row",
    "Seconds",
    "Split",
    "Table",
    "Utterance",
    "hookimpl",
    "read_audio",
    "read_table",
    "read_text",
]
