"""The files to identify: finding them, and listening to each for its speech."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.data.corpus import Audio, Seconds
from harness.data.errors import InputError
from harness.data.speech import Speech
from harness.engine.parallel import batches, parallel_map
from harness.files.audio import probe_audio
from harness.files.decoders import read_header
from harness.files.disc import SOUND_SUFFIXES, walk
from harness.stages.detection import Detector

BYTES_A_BATCH = 8_000_000


@dataclass(frozen=True)
class Recording:
    audio: Audio
    speech: Speech | None
    """None if the file cannot be read."""
    cause: str | None = None
    notes: list[str] = field(default_factory=list)


def sound_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the sound files in it and below it. Any other path is taken as it is."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif found := [file for file in walk(path) if file.suffix.lower() in SOUND_SUFFIXES]:
            files += found
        else:
            raise InputError(f"{path}: the folder has no sound files ({' '.join(SOUND_SUFFIXES)})")
    return files


def other_files(paths: Sequence[Path]) -> list[Path]:
    """Those in the folders that `sound_files` passes over."""
    found = (file for path in paths if path.is_dir() for file in walk(path))
    return [file for file in found if file.suffix.lower() not in SOUND_SUFFIXES]


def listen(files: Sequence[Path], detector: Detector | None, track: int | None) -> list[Recording]:
    """Without a detector, all of a sound that is not silent counts as speech."""
    tasks = batches(files, list(map(_size, files)), BYTES_A_BATCH)
    task = partial(_listen, detector, track)
    found = parallel_map(task, tasks, "Reading sound", counts=list(map(len, tasks)))
    return [recording for some in found for recording in some]


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # reading it will give the cause
        return 0


def _listen(detector: Detector | None, track: int | None, files: list[Path]) -> list[Recording]:
    recordings = []
    for audio in (Audio(file, track=track) for file in files):
        try:
            speech = detector.find(audio) if detector else _all_of(audio)
            recordings.append(Recording(audio, speech, notes=_notes(audio, speech.seconds)))
        except InputError as error:
            recordings.append(Recording(audio, None, cause_of(error, audio)))
    return recordings


def _notes(audio: Audio, seconds: Seconds) -> list[str]:
    header, notes = read_header(audio.path, audio.track), []
    if header.tracks > 1 and audio.track is None:
        notes.append(f"It has {header.tracks} audio tracks. Track 0 was used; --track chooses one.")
    if header.is_cut_short(seconds):
        notes.append(f"It ends after {seconds:.1f} s of the {header.seconds:.1f} s in its header.")
    return notes


def _all_of(audio: Audio) -> Speech:
    probe = probe_audio(audio.path, track=audio.track)
    spans = () if probe.silent else ((0.0, probe.seconds),)
    return Speech(spans, spans, probe.seconds)


def cause_of(error: Exception, audio: Audio) -> str:
    """Without the file's name, which its row already has."""
    return str(error).removeprefix(f"{audio.path}: ")
