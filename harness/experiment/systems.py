"""Take pipelines from signals to raw scores: decode, tune without test, then fit the chosen point."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from harness.config.schema import Settings
from harness.config.systems import Pipeline
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure
from harness.engine.cache import Cache, WouldRun
from harness.experiment.background import Background, collect_background
from harness.experiment.calibrating import Scores
from harness.experiment.decoding import Decoded
from harness.experiment.fitting import Job, JobResult, run_jobs
from harness.experiment.jobs import JobMaker, JobSpec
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
    decoded: dict[str, Decoded]
    """By split. They differ where the front-end was trained again for test."""
    records: list[StageRecord]
    tuning: Tuning | None
    notes: list[str]
    background: Background


@dataclass(frozen=True)
class _Final:
    """The chosen point's job, on a fold or on the same with dev added to train."""

    spec: JobSpec
    sets: dict[TrialSet, list[Utterance]]
    decoded: Decoded
    job: Job


@dataclass(eq=False)
class _Attempt:
    """One system on one fold with one seed, as it goes through the steps."""

    name: str
    pipeline: Pipeline
    fold: Fold
    seed: int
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

    def __init__(
        self, protocol: Protocol, cache: Cache, timings: Timings, settings: Settings
    ) -> None:
        self._protocol, self._cache, self._timings = protocol, cache, timings
        self._seeds, self._refit = settings.training_seeds, settings.refit
        self._scoring = settings.scoring
        self._jobs = JobMaker(protocol, cache, timings, self._seeds[0])
        self.failures: dict[str, str] = {}

    def score(
        self, pipelines: dict[str, Pipeline], splits: Sequence[str]
    ) -> dict[str, list[list[FoldScores]]]:
        """The systems that did not fail, with their scores by seed and fold.

        One with no randomness has only the first seed's.
        """
        first = self._score(pipelines, self._seeds[:1], splits)
        random = {
            name: p for name, p in pipelines.items() if p.augment or self._jobs.is_random(name)
        }
        scores = first | self._score(random, self._seeds[1:], splits)
        by_seed: dict[str, dict[int, list[FoldScores]]] = defaultdict(lambda: defaultdict(list))
        for attempt in self._alive(list(scores)):
            by_seed[attempt.name][attempt.seed].append(scores[attempt])
        return {name: list(own.values()) for name, own in by_seed.items()}

    def _score(
        self, pipelines: dict[str, Pipeline], seeds: list[int], splits: Sequence[str]
    ) -> dict[_Attempt, FoldScores]:
        attempts = [
            _Attempt(name, pipeline, fold, seed, pipeline)
            for name, pipeline in pipelines.items()
            for seed in seeds
            for fold in self._protocol.folds
        ]
        self._each(attempts, self._plan_tuning)
        jobs = {a: [job for _, jobs in a.candidates for job in jobs] for a in self._alive(attempts)}
        done = self._run(jobs, "tune", "Tuning")
        grids = self._each([a for a in attempts if a.candidates], partial(self._grid, done))
        chosen = choose(list(grids.values()), self._protocol.languages, self._scoring, self._cache)
        for attempt, tuning in zip(grids, chosen, strict=True):
            attempt.point, attempt.tuning = attempt.points[tuning.chosen], tuning

        finals = self._each(attempts, partial(self._plan_finals, splits))
        jobs = {attempt: [final.job for final in own] for attempt, own in finals.items()}
        done = self._run(jobs, "fit", "Fitting and scoring")
        backgrounds = self._fit_backgrounds({a: finals[a] for a in self._alive(attempts)})
        return self._each(attempts, lambda a: self._collect(a, finals[a], done, backgrounds[a]))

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
                    self._account(attempt.name, kind, result)
        return {job: result for job, result in results.items() if isinstance(result, JobResult)}

    def _account(self, system: str, kind: str, result: JobResult) -> None:
        timing = self._timings.get(system, kind)
        timing.seconds += result.seconds
        timing.cached &= result.cached
        self._jobs.observe(system, result)

    def _plan_tuning(self, attempt: _Attempt) -> None:
        *earlier, back_end = attempt.pipeline.stages
        if not any(stage.grid for stage in attempt.pipeline.stages):
            return
        grids = back_end.points() if back_end.can.tunes_apart else [back_end]
        for front_end, *representations, grid in product(
            *(stage.points() for stage in earlier), grids
        ):
            point = Pipeline(front_end, tuple(representations), grid)
            specs = (JobSpec(attempt.name, point, f, attempt.seed) for f in attempt.fold.tuning)
            jobs = [self._jobs.make(spec, [spec.fold.dev])[1] for spec in specs]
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
            lengths=self._protocol.lengths(scored, attempt.pipeline.front_end.takes == "audio"),
            truth=self._protocol.truth(scored),
            speakers=[utterance.group for utterance in scored],
        )

    def _plan_finals(self, splits: Sequence[str], attempt: _Attempt) -> list[_Final]:
        """Dev is always scored by a model that has not learnt from it."""
        fold, finals = attempt.fold, []
        scored_by = [(fold, splits)]
        if self._refit and "test" in splits:
            scored_by = [(fold, ["dev"]), (fold.refitted, ["test"])]
        for fold, own in scored_by:
            sets = {name: some for name, some in fold.trials.items() if name.split in own}
            spec = JobSpec(attempt.name, attempt.point, fold, attempt.seed)
            finals.append(_Final(spec, sets, *self._jobs.make(spec, [*sets.values()], True)))
        return finals

    def _fit_backgrounds(self, finals: dict[_Attempt, list[_Final]]) -> dict[_Attempt, Background]:
        """A back-end that cannot learn other languages is no failure: it keeps its first model."""

        def plan(attempt: _Attempt) -> dict[Job, list[TrialSet]]:
            planned = {}
            for final in finals[attempt] if attempt.fold.background else ():
                spec = replace(final.spec, with_background=True)
                planned[self._jobs.make(spec, [*final.sets.values()], True)[1]] = [*final.sets]
            return planned

        plans, found = self._each(list(finals), plan), {}
        jobs = [job for planned in plans.values() for job in planned]
        results = run_jobs(jobs, self._cache, "fit", "Fitting with out-of-set languages")
        for attempt, planned in plans.items():
            done = [(sets, job, results[job]) for job, sets in planned.items()]
            for *_, result in done:
                if isinstance(result, JobResult):
                    self._account(attempt.name, "fit", result)
                elif isinstance(result, WouldRun):
                    self.failures.setdefault(attempt.name, str(result))
            found[attempt] = collect_background(done, self._protocol.languages)
        return found

    def _collect(
        self,
        attempt: _Attempt,
        finals: list[_Final],
        done: dict[Job, JobResult],
        background: Background,
    ) -> FoldScores:
        """The records are those of the last model, which scored test."""
        (back_end,) = finals[-1].job.back_ends  # it has the front-end's labels, to be saved with it
        scores, notes = {}, []
        for final in finals:
            (outcome,) = done[final.job].outcomes
            for (name, some), raw in zip(final.sets.items(), outcome.scores, strict=True):
                scores[name] = _finite(raw, some)
            records = [final.decoded.record, *outcome.records]
            notes += [*(note for record in records for note in record.notes), *outcome.notes]
        return FoldScores(
            scores=scores,
            point=replace(attempt.point, back_end=back_end),
            decoded={name.split: final.decoded for final in finals for name in final.sets},
            records=records,
            tuning=attempt.tuning,
            notes=list(dict.fromkeys(notes + attempt.notes)),
            background=background,
        )


def _finite(scores: np.ndarray, utterances: list[Utterance]) -> np.ndarray:
    if len(bad := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
        raise StageFailure(
            f"the back-end gave a NaN or infinite score to {len(bad):,} utterances;"
            f" the first is '{utterances[bad[0]].id}'"
        )
    return scores
