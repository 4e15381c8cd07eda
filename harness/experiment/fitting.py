"""The task that fits representations and back-ends on one training set, and scores other sets."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from harness.data import reads
from harness.data.errors import StageFailure
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.engine.cache import Cache, WouldRun
from harness.engine.checkpoints import resumable
from harness.engine.parallel import parallel_map
from harness.experiment.outputs import OutputList, PackReader
from harness.experiment.sharing import SAMPLE, SharedFits
from harness.stages.fitted import StageRecord, Training, wanted_resources
from harness.stages.inputs import Batch, LazySequence, batch_of
from harness.stages.pipeline import FittedPipeline
from harness.stages.resources import Resources, enough_for
from harness.stages.stage import Stage


@dataclass(frozen=True, eq=False)
class Job:
    """Its back-ends share the work of its representations. It holds no label but training's."""

    representations: tuple[Stage, ...]
    back_ends: tuple[Stage, ...]
    seeds: tuple[int, ...]
    """One for each representation, and then the back-ends'."""
    train: OutputList
    languages: tuple[str, ...]
    speakers: tuple[str, ...]
    scored: tuple[OutputList, ...]
    final: bool
    """Also collect what the fitted stages have for the report."""

    def fit_key(self, stages: tuple[Stage, ...]) -> str:
        """Of the last of these stages, once fitted. It leaves out what is scored, so jobs share it."""
        return f"fits/{fingerprint(self._training_key, stages, self.seeds[: len(stages)])}"

    @cached_property
    def representation_keys(self) -> list[str]:
        return [
            self.fit_key(self.representations[: n + 1]) for n in range(len(self.representations))
        ]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """One for each back-end, so that a wider grid reuses the narrower one's points."""
        shared = fingerprint(
            self._training_key, self.representations, self.seeds, self.scored, self.final
        )
        return tuple(f"scores/{fingerprint(shared, back_end)}" for back_end in self.back_ends)

    @cached_property
    def _training_key(self) -> str:
        data = [self.train, self.languages, self.speakers]
        return fingerprint(code_fingerprint(__name__), data)


@dataclass(frozen=True)
class Outcome:
    scores: list[np.ndarray]
    """For each scored set, (utterances, sorted languages), as the back-end gave them."""
    records: list[StageRecord]
    """Empty unless the job is final."""
    notes: list[str]
    """Those of the representations and the back-end, whether or not the job is final."""
    is_random: list[bool]
    """For each of those stages, whether another seed might change it."""


@dataclass(frozen=True)
class JobResult:
    outcomes: list[Outcome]
    """One for each back-end."""
    seconds: float = 0.0
    cached: bool = True
    files: reads.Reads = field(default_factory=dict)
    """What its stages read, if it was run."""


def run_jobs(
    jobs: list[Job], cache: Cache, kind: str, description: str
) -> dict[Job, JobResult | StageFailure]:
    """Jobs that are alike, as two systems' may be, run once."""
    distinct = {job.keys: job for job in jobs}
    results: dict[tuple[str, ...], JobResult | StageFailure] = {}
    for keys in distinct:
        if all(outcomes := [cache.load(key) for key in keys]):
            results[keys] = JobResult(outcomes)
        elif cache.dry:
            results[keys] = WouldRun(kind)
    waiting = [job for keys, job in distinct.items() if keys not in results]
    spent = _fit_shared_representations(waiting, cache)
    for job, result in zip(waiting, _run_all(waiting, cache, description), strict=True):
        if isinstance(result, JobResult):
            result = _noting_edits(replace(result, seconds=result.seconds + spent.get(job, 0)))
        results[job.keys] = result
    return {job: results[job.keys] for job in jobs}


def _noting_edits(result: JobResult) -> JobResult:
    """It is no failure, since the stage itself may have written the file, through compiled code."""
    notes = [
        f"{name} changed during the run, so these scores may mix its versions. Run again."
        for name, read in result.files.items()
        if not reads.is_current(name, read)
    ]
    return replace(result, outcomes=[replace(o, notes=o.notes + notes) for o in result.outcomes])


def _fit_shared_representations(jobs: list[Job], cache: Cache) -> dict[Job, float]:
    """Or two workers would each fit one at once. Gives the seconds, under one job that needed each."""
    spent: dict[Job, float] = {}
    for depth in range(max((len(job.representations) for job in jobs), default=0)):
        deep = [job for job in jobs if len(job.representations) > depth]
        users = Counter(job.representation_keys[depth] for job in deep)
        last_user = {job.representation_keys[depth]: job for job in deep}
        shared = [job for key, job in last_user.items() if users[key] > 1 and not cache.holds(key)]
        fits = [
            replace(job, representations=job.representations[: depth + 1], back_ends=(), scored=())
            for job in shared
        ]
        for job, result in zip(
            shared, _run_all(fits, cache, "Fitting representations"), strict=True
        ):
            if isinstance(result, JobResult):  # a failure comes again, in the jobs themselves
                spent[job] = spent.get(job, 0) + result.seconds
    return spent


def _run_all(jobs: list[Job], cache: Cache, description: str) -> list[JobResult | StageFailure]:
    """Those that want the same resources run together."""
    alike = defaultdict(list)
    results: dict[Job, JobResult | StageFailure] = {}
    for job in jobs:
        alike[enough_for(map(wanted_resources, job.representations + job.back_ends))].append(job)
    for resources, some in alike.items():
        results |= dict(zip(some, _run_alike(some, cache, description, resources), strict=True))
    return [results[job] for job in jobs]


def _run_alike(
    jobs: list[Job], cache: Cache, description: str, resources: Resources
) -> list[JobResult | StageFailure]:
    results: list[JobResult | StageFailure] = []
    while rest := jobs[len(results) :]:
        try:
            for result in parallel_map(
                partial(_run, cache), rest, description, bool(results), resources
            ):
                results.append(result)
        except StageFailure as failure:  # it kills its worker; the others go on
            results.append(failure)
    return results


@reads.collecting()
def _run(cache: Cache, job: Job) -> JobResult | StageFailure:
    start, packs = time.perf_counter(), PackReader(cache)
    train = packs.open(job.train).inputs
    fits = SharedFits(cache, batch_of(train[:SAMPLE]), sorted(set(job.languages)))
    pipeline = FittedPipeline(learnt_from=Training(train, job.languages, job.speakers))
    try:
        for n, stage in enumerate(job.representations):
            pipeline = fits.fit(pipeline, stage, job.seeds[n], job.representation_keys[n])
        scored = [pipeline.transform(packs.open(some)) for some in job.scored]
        if job.back_ends and not isinstance(pipeline.next_training.inputs, LazySequence):
            packs.release()  # the back-ends need only what was made from them
        outcomes = [
            cache.memo(key, partial(_outcome, job, pipeline, back_end, scored, fits))
            for back_end, key in zip(job.back_ends, job.keys, strict=True)
        ]
    except StageFailure as failure:
        return failure
    return JobResult(outcomes, time.perf_counter() - start, cached=False, files=reads.collected())


def _outcome(
    job: Job, before: FittedPipeline, back_end: Stage, scored: list[Batch], fits: SharedFits
) -> Outcome:
    key = job.fit_key((*job.representations, back_end))
    if back_end.can.tunes_apart:  # it is slow, so the final fit takes the chosen point's
        pipeline = fits.fit(before, back_end, job.seeds[-1], key)
    else:
        with resumable(fits.cache, key):
            pipeline = before.fit(back_end, job.seeds[-1])
    scores = [pipeline.score(batch, fits.languages) for batch in scored]
    records = pipeline.save() if job.final else []
    return Outcome(scores, records, pipeline.notes, [step.is_random for step in pipeline.steps])
