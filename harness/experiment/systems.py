"""Take pipelines from signals to raw scores: decode, tune without test, then fit the chosen point."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from harness.config.suite import Pipeline
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.engine.cache import Cache
from harness.experiment.decoding import Decoded, Decoder
from harness.experiment.fitting import Job, JobResult, run_jobs
from harness.protocol.plan import Fold, Protocol
from harness.runs.results import Tuning, TuningPoint
from harness.runs.timing import Timings
from harness.scoring import metrics
from harness.scoring.calibration import calibrate
from harness.stages.fitted import Fitted
from harness.stages.stage import written_value


@dataclass(frozen=True)
class FoldScores:
    """One system on one fold, before calibration. Rows follow the fold's own lists."""

    dev: np.ndarray
    test: np.ndarray
    point: Pipeline
    decoded: Decoded
    stages: list[Fitted]
    tuning: Tuning | None


@dataclass(eq=False)
class _Attempt:
    """One system on one fold, as it goes through the steps."""

    name: str
    pipeline: Pipeline
    fold: Fold
    point: Pipeline
    tuning: Tuning | None = None
    candidates: list[tuple[Pipeline, Decoded, list[Job]]] = field(default_factory=list)
    """Each has one front-end and one set of representations, and some of the back-end's grid."""


def truth_of(utterances: Sequence[Utterance], languages: list[str]) -> np.ndarray:
    column = {language: index for index, language in enumerate(languages)}
    return np.array([column[utterance.language] for utterance in utterances], int)


def lengths_of(utterances: Sequence[Utterance], timed: bool) -> np.ndarray:
    """Seconds, or numbers of phones where the corpus is not timed throughout."""
    return np.array(
        [u.seconds if timed else len(u.labels.symbols) if u.labels else 1 for u in utterances],
        float,
    )


class Scorer:
    """Runs each step for all systems and folds together, which keeps every worker busy."""

    def __init__(self, protocol: Protocol, cache: Cache, timings: Timings, seed: int) -> None:
        self._protocol, self._cache, self._timings, self._seed = protocol, cache, timings, seed
        self._decoder = Decoder(protocol, cache, timings)
        self.failures: dict[str, str] = {}

    def score(self, pipelines: dict[str, Pipeline], dev_only: bool) -> dict[str, list[FoldScores]]:
        """The systems that did not fail, each with its scores on every fold."""
        attempts = [
            _Attempt(name, pipeline, fold, pipeline)
            for name, pipeline in pipelines.items()
            for fold in self._protocol.folds
        ]
        self._each(attempts, self._plan_tuning)
        jobs = {
            a: [job for *_, jobs in a.candidates for job in jobs] for a in self._alive(attempts)
        }
        done = self._run(jobs, "tune", "Tuning")
        self._each(attempts, partial(self._choose, done))

        finals = self._each(attempts, partial(self._plan_final, dev_only))
        done = self._run({a: [job] for a, (_, job) in finals.items()}, "fit", "Fitting and scoring")
        scores = self._each(attempts, lambda a: self._collect(a, finals[a], done, dev_only))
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
        used = [u for train, scored in attempt.fold.tuning for u in train + scored]
        apart = getattr(back_end.type.cls, "tunes_apart", False)
        for front_end, *representations, grid in itertools.product(
            *(stage.points() for stage in earlier), back_end.points() if apart else [back_end]
        ):
            point = Pipeline(front_end, tuple(representations), grid)
            decoded = self._decoder.decode(front_end, self._seed, attempt.fold, used)
            jobs = [
                self._job(point, decoded, train, [scored]) for train, scored in attempt.fold.tuning
            ]
            attempt.candidates.append((point, decoded, jobs))

    def _choose(self, done: dict[Job, JobResult], attempt: _Attempt) -> None:
        """The point with the least pooled EER after calibration; of equals, the least Cllr."""
        if not attempt.candidates:
            return
        sets = [scored for _, scored in attempt.fold.tuning]
        pooled = [utterance for scored in sets for utterance in scored]
        truth = truth_of(pooled, self._protocol.languages)
        lengths = lengths_of(pooled, self._protocol.timed)
        points, tried = [], []
        for candidate, decoded, jobs in attempt.candidates:
            for index, back_end in enumerate(candidate.back_end.points()):
                point = Pipeline(candidate.front_end, candidate.representations, back_end)
                scores = np.concatenate(
                    [
                        self._with_ties(done[job].outcomes[index].scores[0], decoded, scored)
                        for job, scored in zip(jobs, sets, strict=True)
                    ]
                )
                key = f"merit/{fingerprint(code_fingerprint(__name__), scores, lengths, truth)}"
                eer, cllr = self._cache.memo(key, partial(_merit, scores, lengths, truth))
                points.append(point)
                tried.append(TuningPoint(_tuned_options(attempt.pipeline, point), eer, cllr))
        best = min(range(len(tried)), key=lambda i: (round(tried[i].eer, 12), tried[i].cllr))
        attempt.point, attempt.tuning = points[best], Tuning(tried, best)

    def _plan_final(self, dev_only: bool, attempt: _Attempt) -> tuple[Decoded, Job]:
        fold, point = attempt.fold, attempt.point
        test = [] if dev_only else fold.test
        decoded = self._decoder.decode(
            point.front_end, self._seed, fold, fold.train + fold.dev + test
        )
        return decoded, self._job(point, decoded, fold.train, [fold.dev, test], final=True)

    def _collect(
        self,
        attempt: _Attempt,
        final: tuple[Decoded, Job],
        done: dict[Job, JobResult],
        dev_only: bool,
    ) -> FoldScores:
        decoded, job = final
        (outcome,) = done[job].outcomes
        return FoldScores(
            dev=self._with_ties(outcome.scores[0], decoded, attempt.fold.dev),
            test=self._with_ties(outcome.scores[1], decoded, [] if dev_only else attempt.fold.test),
            point=attempt.point,
            decoded=decoded,
            stages=[decoded.fitted, *outcome.stages],
            tuning=attempt.tuning,
        )

    def _job(
        self,
        point: Pipeline,
        decoded: Decoded,
        train: list[Utterance],
        scored: list[list[Utterance]],
        final: bool = False,
    ) -> Job:
        train, *scored = ([u for u in some if not decoded.is_empty(u)] for some in (train, *scored))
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

    def _with_ties(
        self, scores: np.ndarray, decoded: Decoded, utterances: list[Utterance]
    ) -> np.ndarray:
        """A row for every utterance: the back-end's, or a tie where there was nothing to score."""
        full = np.zeros((len(utterances), len(self._protocol.languages)))
        full[[not decoded.is_empty(utterance) for utterance in utterances]] = scores
        if len(bad := np.flatnonzero(~np.isfinite(full).all(axis=1))):
            raise StageFailure(
                f"the back-end gave a NaN or infinite score to {len(bad):,} utterances;"
                f" the first is '{utterances[bad[0]].id}'"
            )
        return full


def _merit(scores: np.ndarray, lengths: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    calibrated = calibrate(scores[None], lengths, truth).apply(scores[None], lengths)
    trials = metrics.trials(calibrated, truth)
    return metrics.eer(*trials), metrics.cllr(*trials)


def _tuned_options(pipeline: Pipeline, point: Pipeline) -> dict[str, Any]:
    return {
        f"{stage.name}.{option}": written_value(chosen.options[option])
        for stage, chosen in zip(pipeline.stages, point.stages, strict=True)
        for option in stage.grid
    }
