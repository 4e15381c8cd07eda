"""Take pipelines from signals to raw scores: decode, tune without test, then fit the chosen point."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from harness.config.suite import Pipeline
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure
from harness.engine.cache import Cache
from harness.experiment.calibrating import Scores
from harness.experiment.decoding import Decoded, Decoder
from harness.experiment.fitting import Job, JobResult, run_jobs
from harness.experiment.tuning import Grid, choose, tuned_options
from harness.protocol.folds import Fold, TrialSet
from harness.protocol.plan import Protocol
from harness.runs.results import Tuning
from harness.runs.timing import Timings
from harness.stages.convergence import NOT_CONVERGED
from harness.stages.fitted import StageRecord


@dataclass(frozen=True)
class FoldScores:
    """One system on one fold, before calibration."""

    scores: Scores
    point: Pipeline
    decoded: Decoded
    records: list[StageRecord]
    tuning: Tuning | None
    notes: list[str]


@dataclass(frozen=True)
class _Final:
    decoded: Decoded
    job: Job


@dataclass(eq=False)
class _Attempt:
    """One system on one fold, as it goes through the steps."""

    name: str
    pipeline: Pipeline
    fold: Fold
    point: Pipeline
    tuning: Tuning | None = None
    candidates: list[tuple[Pipeline, list[Job]]] = field(default_factory=list)
    """Each has one front-end and one set of representations, and some of the back-end's grid.

    It has a job for each fold on which options are chosen.
    """
    notes: list[str] = field(default_factory=list)

    @property
    def points(self) -> list[Pipeline]:
        """All that the candidates try, in the order of their outcomes."""
        return [
            replace(candidate, back_end=back_end)
            for candidate, _ in self.candidates
            for back_end in candidate.back_end.points()
        ]


class Scorer:
    """Runs each step for all systems and folds together, which keeps every worker busy."""

    def __init__(self, protocol: Protocol, cache: Cache, timings: Timings, seed: int) -> None:
        self._protocol, self._cache, self._timings, self._seed = protocol, cache, timings, seed
        self._decoder = Decoder(cache, timings)
        self.failures: dict[str, str] = {}

    def score(
        self, pipelines: dict[str, Pipeline], splits: Sequence[str]
    ) -> dict[str, list[FoldScores]]:
        """The systems that did not fail, each with its scores on every fold."""
        attempts = [
            _Attempt(name, pipeline, fold, pipeline)
            for name, pipeline in pipelines.items()
            for fold in self._protocol.folds
        ]
        self._each(attempts, self._plan_tuning)
        jobs = {a: [job for _, jobs in a.candidates for job in jobs] for a in self._alive(attempts)}
        done = self._run(jobs, "tune", "Tuning")
        grids = self._each([a for a in attempts if a.candidates], partial(self._grid, done))
        for attempt, tuning in zip(grids, choose(list(grids.values()), self._cache), strict=True):
            attempt.point, attempt.tuning = attempt.points[tuning.chosen], tuning

        finals = self._each(attempts, partial(self._plan_final, splits))
        done = self._run(
            {a: [final.job] for a, final in finals.items()}, "fit", "Fitting and scoring"
        )
        scores = self._each(attempts, lambda a: self._collect(a, finals[a], done, splits))
        return {
            name: [fold for attempt, fold in scores.items() if attempt.name == name]
            for name in pipelines
            if name not in self.failures
        }

    def _alive(self, attempts: list[_Attempt]) -> Iterator[_Attempt]:
        return (attempt for attempt in attempts if attempt.name not in self.failures)

    def _each(self, attempts: list[_Attempt], step: Any) -> dict[_Attempt, Any]:
        results = {}
        for attempt in self._alive(attempts):
            try:
                results[attempt] = step(attempt)
            except StageFailure as failure:
                self.failures[attempt.name] = str(failure)
        return {attempt: results[attempt] for attempt in self._alive(attempts)}

    def _run(
        self, jobs: dict[_Attempt, list[Job]], kind: str, description: str
    ) -> dict[Job, JobResult]:
        results = run_jobs(
            [job for some in jobs.values() for job in some], self._cache, kind, description
        )
        for attempt, some in jobs.items():
            for result in (results[job] for job in some):
                if isinstance(result, StageFailure):
                    self.failures.setdefault(attempt.name, str(result))
                else:
                    timing = self._timings.get(attempt.name, kind)
                    timing.seconds += result.seconds
                    timing.cached &= result.cached
        return {job: result for job, result in results.items() if isinstance(result, JobResult)}

    def _plan_tuning(self, attempt: _Attempt) -> None:
        *earlier, back_end = attempt.pipeline.stages
        if not any(stage.grid for stage in attempt.pipeline.stages):
            return
        grids = back_end.points() if back_end.can.tunes_apart else [back_end]
        for front_end, *representations, grid in itertools.product(
            *(stage.points() for stage in earlier), grids
        ):
            point = Pipeline(front_end, tuple(representations), grid)
            jobs = []
            for fold in attempt.fold.tuning:
                decoded = self._decoder.decode(front_end, self._seed, fold, fold.train + fold.dev)
                jobs.append(self._job(point, decoded, fold.train, [fold.dev]))
            attempt.candidates.append((point, jobs))

    def _grid(self, done: dict[Job, JobResult], attempt: _Attempt) -> Grid:
        """The scores of each point that was tried, pooled over the folds on which it is judged."""
        folds, tried, unconverged = attempt.fold.tuning, [], 0
        for candidate, jobs in attempt.candidates:
            for index in range(candidate.back_end.size):
                outcomes = [done[job].outcomes[index] for job in jobs]
                scores = [
                    _finite(outcome.scores[0], fold.dev)
                    for outcome, fold in zip(outcomes, folds, strict=True)
                ]
                tried.append(np.concatenate(scores))
                unconverged += any(NOT_CONVERGED in note for o in outcomes for note in o.notes)
        if unconverged:
            attempt.notes.append(
                f"In tuning {attempt.name}, a solver {NOT_CONVERGED} at {unconverged} of"
                f" {len(tried)} points, so the choice may not be the best."
            )
        scored = [utterance for fold in folds for utterance in fold.dev]
        return Grid(
            options=[tuned_options(attempt.pipeline, point) for point in attempt.points],
            scores=tried,
            lengths=self._protocol.lengths(scored),
            truth=self._protocol.truth(scored),
            speakers=[utterance.group for utterance in scored],
        )

    def _plan_final(self, splits: Sequence[str], attempt: _Attempt) -> _Final:
        """Each set is decoded by itself, so that no condition changes the batches of another."""
        fold, point = attempt.fold, attempt.point
        scored = list(_scored(fold, splits).values())
        for utterances in (fold.train + fold.dev, *scored):
            decoded = self._decoder.decode(point.front_end, self._seed, fold, utterances)
        return _Final(decoded, self._job(point, decoded, fold.train, scored, final=True))

    def _collect(
        self, attempt: _Attempt, final: _Final, done: dict[Job, JobResult], splits: Sequence[str]
    ) -> FoldScores:
        (outcome,) = done[final.job].outcomes
        sets = zip(_scored(attempt.fold, splits).items(), outcome.scores, strict=True)
        records = [final.decoded.record, *outcome.records]
        said = [note for record in records for note in record.notes]
        return FoldScores(
            scores={name: _finite(raw, some) for (name, some), raw in sets},
            point=attempt.point,
            decoded=final.decoded,
            records=records,
            tuning=attempt.tuning,
            notes=list(dict.fromkeys([*said, *outcome.notes, *attempt.notes])),
        )

    def _job(
        self,
        point: Pipeline,
        decoded: Decoded,
        train: list[Utterance],
        scored: list[list[Utterance]],
        final: bool = False,
    ) -> Job:
        train = list(filter(decoded.has_speech, train))
        if missing := sorted(set(self._protocol.languages) - {u.language for u in train}):
            raise StageFailure(
                f"{point.front_end.name}: found no speech to train on for: {', '.join(missing)}"
            )
        return Job(
            representations=point.representations,
            back_ends=tuple(point.back_end.points()),
            seed=self._seed,
            train=decoded.outputs(train),
            languages=tuple(u.language for u in train),
            speakers=tuple(u.group for u in train),
            scored=tuple(decoded.outputs(some) for some in scored),
            final=final,
        )


def _finite(scores: np.ndarray, utterances: list[Utterance]) -> np.ndarray:
    if len(bad := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
        raise StageFailure(
            f"the back-end gave a NaN or infinite score to {len(bad):,} utterances;"
            f" the first is '{utterances[bad[0]].id}'"
        )
    return scores


def _scored(fold: Fold, splits: Sequence[str]) -> dict[TrialSet, list[Utterance]]:
    return {name: some for name, some in fold.trials.items() if name.split in splits}
