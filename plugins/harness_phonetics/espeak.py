"""eSpeak NG through its C library: speech with its phones' times, and text as phones."""

import _ctypes
import contextlib
import ctypes
import itertools
import re
import sys
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import espeakng_loader
import numpy as np

from harness_phonetics import ipa

PAUSE = "sil"
RATE = 22050
SHORTEST_PAUSE = 0.05
"""Seconds. eSpeak NG also reports a brief nameless phone at many a syllable's end."""

_SYNCHRONOUS, _IPA_EVENTS_AND_NO_EXIT, _UTF8, _IPA = 2, 0x8003, 1, 2
_PHONE_EVENT = 7
_SPEED, _PITCH = 1, 3
_LOCK = threading.Lock()

# Where eSpeak NG has no IPA for a phone, it prints its own ASCII name.
_ASCII_NAMES = {
    "ts.": "ʈʂ", "s.": "ʂ", "r.": "ɽ", "i.": "ɨ", "o-": "ɤ", "nɡ": "ŋ", "sx": "ɧ", "oe": "œ",
    "aa": "aː", 'u"': "ʉ", "[": "\u032a", "^": "ʲ", "A": "ɑ", "N": "ŋ", "S": "ʃ", "X": "χ", "Z": "ʒ",
}  # fmt: skip


@cache
def clean(name: str) -> tuple[str, ...]:
    """One of eSpeak NG's phones as plain IPA phones: none for a mere mark, two for `əl`."""
    if name.startswith("("):
        return ()
    name = re.sub(r"(?<=.)ɜ$", "", ipa.normalise(name))  # tone 3 is printed as a vowel
    for written, meant in _ASCII_NAMES.items():
        name = name.replace(written, meant)
    name = re.sub(r"(?<=.)h$", "ʰ", re.sub(r"[^\w\u0300-\u036f˞]|[\d_]", "", name))
    phones = []
    while name:
        size = next((n for n in range(len(name), 0, -1) if ipa.describe(name[:n])), 0)
        if size:
            phones.append(name[:size])
        name = name[size or 1 :]
    return tuple(phones)


class _Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("unique_identifier", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("audio_position", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(_Event))


class Espeak:
    """Get one from `fresh_espeak`."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library

    def use_voice(self, name: str) -> bool:
        """Choose a language, as `de` or `de+f2`. False if there is no such voice."""
        return self._library.espeak_SetVoiceByName(name.encode()) == 0

    def use_manner(self, words_a_minute: int, pitch: int) -> None:
        self._library.espeak_SetParameter(_SPEED, words_a_minute, 0)
        self._library.espeak_SetParameter(_PITCH, pitch, 0)

    def words(self, text: str) -> list[list[str]]:
        """The IPA phones of each word."""
        self._library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        encoded = text.encode()
        rest = ctypes.c_char_p(encoded)
        clauses = []
        while rest.value:
            mode = _IPA | ord("|") << 8
            clauses.append(self._library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, mode))
        words = [
            [phone for name in word.split("|") for phone in clean(name)]
            for word in b" ".join(clauses).decode(errors="ignore").split()
        ]
        return [word for word in words if word]

    def speak(self, text: str) -> tuple[np.ndarray, list[tuple[str, float]]]:
        """16-bit samples at `RATE`, and each phone or pause with its start in seconds."""
        blocks, events = [], []

        def receive(samples: int, count: int, reported: Any) -> int:
            if count > 0:
                blocks.append(ctypes.string_at(samples, 2 * count))
            for event in itertools.takewhile(lambda event: event.type, reported):
                if event.type == _PHONE_EVENT:
                    events.append((event.name.decode(errors="ignore"), event.sample / RATE))
            return 0

        callback = _Callback(receive)
        self._library.espeak_SetSynthCallback(callback)
        encoded = text.encode()
        size = ctypes.c_size_t(len(encoded) + 1)
        self._library.espeak_Synth(encoded, size, 0, 1, 0, _UTF8, None, None)
        samples = np.frombuffer(b"".join(blocks), np.int16)

        starts = []
        for (name, start), (_, end) in itertools.pairwise([*events, ("", len(samples) / RATE)]):
            phones = clean(name) or ((PAUSE,) if end - start >= SHORTEST_PAUSE else ())
            if end > start:
                step = (end - start) / max(len(phones), 1)
                starts += [(phone, start + index * step) for index, phone in enumerate(phones)]
        return samples, starts


@contextlib.contextmanager
def fresh_espeak() -> Iterator[Espeak]:
    """Load the library anew, since what it has said before changes the samples it gives next.

    It ends the process on a long data path, so it is given a relative one.
    """
    data = Path(espeakng_loader.get_data_path())
    with _LOCK, contextlib.chdir(data.parent):
        library = ctypes.CDLL(espeakng_loader.get_library_path())
        try:
            library.espeak_Initialize(_SYNCHRONOUS, 5000, b".", _IPA_EVENTS_AND_NO_EXIT)
            library.espeak_ng_SetRandSeed(ctypes.c_long(1))
            # One of its synthesisers draws noise from the C library, which outlives the reload.
            ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(1)
            yield Espeak(library)
        finally:
            library.espeak_Terminate()
            if sys.platform == "win32":
                _ctypes.FreeLibrary(library._handle)
            else:
                _ctypes.dlclose(library._handle)
