"""Compare spoken-language-recognition methods. These are the names that plugins may use."""

from harness.corpus import Audio, Corpus, Seconds, Split, Utterance
from harness.errors import InputError
from harness.hookspecs import hookimpl
from harness.phones import Alphabet, Inventory, Labels, Phones

__all__ = [
    "Alphabet",
    "Audio",
    "Corpus",
    "InputError",
    "Inventory",
    "Labels",
    "Phones",
    "Seconds",
    "Split",
    "Utterance",
    "hookimpl",
]
