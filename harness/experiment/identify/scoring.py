"""Scoring recordings, or windows of them, on the workers. A task holds a few minutes of sound."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from harness.data.corpus import Audio, Seconds, Utterance
from harness.data.errors import InputError, StageFailure
from harness.data.speech import Span, Speech
from harness.engine.parallel import batches, parallel_map
from harness.experiment.saved_system import SavedSystem
from harness.files.audio import read_audio
from harness.runs.run_folder import read_results
from harness.stages.registry import Registry
from harness.stages.resources import enough_for

SECONDS_A_TASK: Seconds = 300

Scored = np.ndarray | InputError | StageFailure
"""(utterances, columns) log-likelihoods, or why there are none."""


@dataclass(frozen=True)
class SystemOnDisc:
    """Small enough to send with each task. A process loads the system once."""

    folder: Path
    name: str
    plugins: tuple[Path, ...]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """A worker outlives a call, and the folder may have been overwritten since."""


@lru_cache(maxsize=1)
def loaded(where: SystemOnDisc) -> SavedSystem:
    results = read_results(where.folder)
    (system,) = (system for system in results.systems if system.name == where.name)
    return SavedSystem.load(where.folder, results, system, Registry(where.plugins))


@dataclass(frozen=True)
class Excerpt:
    """A part of one file that is read in one go."""

    audio: Audio
    speech: Speech | None = None
    """If it is scored as one utterance, as in a run."""
    windows: Sequence[Span] = ()
    """Otherwise its utterances, by their times in the file."""

    @property
    def seconds(self) -> Seconds:
        return self.speech.seconds if self.speech else self.windows[-1][1] - self.windows[0][0]

    def utterances(self) -> list[Utterance]:
        if speech := self.speech:
            return [Utterance("", "", self.audio, seconds=speech.seconds, speech=speech)]
        held = _Held(replace(self.audio, start=self.windows[0][0], end=self.windows[-1][1]))
        return [held.utterance(*window) for window in self.windows]


class _Held:
    """Gives windows from memory. Some formats can only be decoded from their very start."""

    fingerprint = ""

    def __init__(self, audio: Audio) -> None:
        self._audio, self._samples = audio, lru_cache(1)(partial(read_audio, audio))

    def utterance(self, start: Seconds, end: Seconds) -> Utterance:
        """All of it is heard, since its speech has been found already."""
        audio, whole = replace(self._audio, start=start, end=end), ((0.0, end - start),)
        speech = Speech(whole, whole, end - start)
        return Utterance("", "", audio, seconds=speech.seconds, effects=self, speech=speech)

    def read(self, audio: Audio, source: str, rate: int) -> np.ndarray:
        assert audio.end is not None
        first, last = (
            round((time - self._audio.start) * rate) for time in (audio.start, audio.end)
        )
        return self._samples(rate)[first:last].copy()


def in_excerpts(audio: Audio, windows: Sequence[Span]) -> list[Excerpt]:
    groups: list[list[Span]] = []
    for window in windows:
        if not groups or window[1] - groups[-1][0][0] > SECONDS_A_TASK:
            groups.append([])
        groups[-1].append(window)
    return [Excerpt(audio, windows=group) for group in groups]


def score_excerpts(where: SystemOnDisc, by_file: Sequence[Sequence[Excerpt]]) -> Iterator[Scored]:
    """If a stage fails on all of the first task, the system is at fault, and that is raised."""
    excerpts = [excerpt for own in by_file for excerpt in own]
    tasks = batches(excerpts, [excerpt.seconds for excerpt in excerpts], SECONDS_A_TASK)
    shares_of_files = (1 / len(own) for own in by_file for _ in own)
    files = [sum(islice(shares_of_files, len(task))) for task in tasks]
    resources = enough_for(m.resources for fold in loaded(where).folds for m in fold.members)
    score = partial(_score, where)
    each = parallel_map(score, tasks, "Identifying", resources=resources, counts=files)
    for number, scored in enumerate(each):
        failures = [one for one in scored if isinstance(one, StageFailure)]
        if number == 0 and len(failures) == len(scored):
            raise failures[0]
        yield from scored


def _score(where: SystemOnDisc, excerpts: list[Excerpt]) -> list[Scored]:
    """After a failure each goes alone, so that one file costs no other its answer."""
    system, utterances = loaded(where), [excerpt.utterances() for excerpt in excerpts]
    try:
        scores = system.log_likelihoods([one for some in utterances for one in some])
        if not np.isfinite(scores).all():
            raise StageFailure(f"{where.name}: it gave a NaN or infinite score")
    except (InputError, StageFailure) as error:
        return [error] if len(excerpts) == 1 else [_score(where, [one])[0] for one in excerpts]
    return list(np.split(scores, np.cumsum([len(some) for some in utterances])[:-1]))
