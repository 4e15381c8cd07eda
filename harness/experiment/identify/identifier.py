"""From files to answers, top to bottom: listen, cut into windows if need be, score, decide."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from harness.data.corpus import Seconds
from harness.experiment.identify import timeline
from harness.experiment.identify.answers import Identified
from harness.experiment.identify.choosing import choose_candidates, choose_system, passed_over
from harness.experiment.identify.recordings import Recording, cause_of, listen, sound_files
from harness.experiment.identify.scoring import (
    Excerpt,
    Scored,
    SystemOnDisc,
    in_excerpts,
    loaded,
    score_excerpts,
)
from harness.experiment.saved_system import SavedSystem
from harness.runs.run_folder import read_results

LONGEST_WHOLE: Seconds = 600
"""A longer recording is answered from its timeline, so that memory does not grow with it."""


@dataclass(frozen=True)
class Identifier:
    where: SystemOnDisc
    system: SavedSystem
    candidates: list[str]
    synthetic: bool
    warnings: list[str]
    """Ways in which the system is not the best that the run could have given."""

    @classmethod
    def open(
        cls, folder: Path, name: str | None, languages: Sequence[str], plugins: Sequence[Path]
    ) -> Self:
        """Only installed plugins and those in `plugins` are imported: never one that the run names."""
        results = read_results(folder)
        chosen = choose_system(results, name)
        where = SystemOnDisc(folder, chosen.name, tuple(path.resolve() for path in plugins))
        system = loaded(where)
        candidates = choose_candidates(system.languages, languages, system.closed_set)
        warnings = system.warnings + ([] if name else passed_over(results, chosen))
        if len(system.folds) < results.corpus.folds:
            warnings.append(
                f"This folder holds only the first of the run's {results.corpus.folds} models,"
                " which learnt from a part of the corpus. Run its suite again to use them all."
            )
        if chosen.uncalibrated:
            warnings.append(f"{chosen.name} is not calibrated: do not rely on its probabilities.")
        return cls(where, system, candidates, results.corpus.synthetic, warnings)

    def identify(
        self, paths: Sequence[Path], segments: bool, track: int | None = None
    ) -> list[Identified]:
        """An answer for every file, in order. The work goes to the active workers."""
        recordings = listen(sound_files(paths), self.system.detector, track)
        excerpts = [_excerpts(recording, segments) for recording in recordings]
        scored = iter(list(score_excerpts(self.where, excerpts)))
        answers = [
            self._answer(recording, own, list(islice(scored, len(own))))
            for recording, own in zip(recordings, excerpts, strict=True)
        ]
        return answers if segments else list(map(_without_timeline, answers))

    def _answer(
        self, recording: Recording, excerpts: list[Excerpt], scored: list[Scored]
    ) -> Identified:
        answer = Identified(
            # A name that is not UTF-8 could not be written as JSON.
            file=os.fsencode(recording.audio.path).decode(errors="backslashreplace"),
            status="unreadable",
            cause=recording.cause,
            segments=[],
            notes=recording.notes,
            system=self.where.name,
            closed_set=self.system.closed_set,
            synthetic=self.synthetic,
        )
        if recording.speech is None:
            return answer
        if errors := [one for one in scored if isinstance(one, Exception)]:
            return replace(answer, cause=cause_of(errors[0], recording.audio))
        answer = replace(answer, seconds=round(recording.speech.seconds, 3))
        scores = np.array([row for one in scored if isinstance(one, np.ndarray) for row in one])
        has_speech = [np.ptp(row) > 0 for row in scores]
        if not any(has_speech):
            equal = dict.fromkeys(self.candidates, 1 / len(self.candidates))
            return replace(answer, status="no speech", probabilities=equal)

        log_posteriors = self.system.log_posteriors(scores[has_speech], self.candidates)
        windows = list(compress((w for one in excerpts for w in one.windows), has_speech))
        if not windows:
            probabilities = softmax(log_posteriors[0])
            (is_unknown,) = self.system.is_unknown(scores, self.candidates)
            count = len(self.candidates)
            outcome = count if is_unknown else int(probabilities[:count].argmax())
            return self._decided(answer, probabilities, outcome)
        path = timeline.best_path(log_posteriors)
        answer = replace(answer, segments=timeline.segments(windows, list(map(self._named, path))))
        shares = timeline.shares(windows, log_posteriors, path)
        return self._decided(answer, shares, int(shares.argmax()))

    def _decided(self, answer: Identified, probabilities: np.ndarray, outcome: int) -> Identified:
        language = self._named(outcome)
        return replace(
            answer,
            status="unknown" if language is None else "language",
            language=language,
            probabilities=dict(zip(self.candidates, probabilities.tolist(), strict=False)),
            unknown_probability=None if self.system.closed_set else float(probabilities[-1]),
        )

    def _named(self, outcome: int) -> str | None:
        """The outcome after the last candidate is "any other language"."""
        return self.candidates[outcome] if outcome < len(self.candidates) else None


def _without_timeline(answer: Identified) -> Identified:
    notes = answer.notes
    if answer.segments:
        notes = [
            *notes,
            "It is long, so its probabilities are the languages' shares of its speech.",
        ]
    return replace(answer, segments=None, notes=notes)


def _excerpts(recording: Recording, segments: bool) -> list[Excerpt]:
    speech = recording.speech
    if not (speech and speech.spans):
        return []
    if segments or speech.seconds > LONGEST_WHOLE:
        return in_excerpts(recording.audio, timeline.windows(speech.spans, speech.seconds))
    return [Excerpt(recording.audio, speech)]
