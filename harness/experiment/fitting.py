"""The task that fits representations and back-ends on one training set, and scores other sets."""

import inspect
import time
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from harness.data import reads
from harness.data.errors import InputError, StageFailure, blaming
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.engine.cache import Cache, WouldRun
from harness.engine.parallel import parallel_map
from harness.experiment.decoding import Outputs, load_outputs
from harness.stages.fitted import Fitted, describe_fitted, notes_of, noting_convergence
from harness.stages.stage import Stage

LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True, eq=False)
class Job:
    """Its back-ends share the work of its representations. It holds no label but training's."""

    representations: tuple[Stage, ...]
    back_ends: tuple[Stage, ...]
    seed: int
    train: Outputs
    languages: tuple[str, ...]
    speakers: tuple[str, ...]
    scored: tuple[Outputs, ...]
    final: bool
    """Also collect what the fitted stages have for the report."""

    @cached_property
    def keys(self) -> list[str]:
        """One for each back-end, so that a wider grid reuses the narrower one's points."""
        data = [self.train, self.languages, self.speakers, self.scored]
        shared = fingerprint(
            code_fingerprint(__name__), self.representations, self.seed, data, self.final
        )
        return [f"scores/{fingerprint(shared, back_end)}" for back_end in self.back_ends]


@dataclass(frozen=True)
class Outcome:
    scores: list[np.ndarray]
    """For each scored set, (utterances, sorted languages), as the back-end gave them."""
    stages: list[Fitted]
    """Empty unless the job is final."""
    notes: list[str]
    """Those of the representations and the back-end, whether or not the job is final."""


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
    distinct = {tuple(job.keys): job for job in jobs}
    results: dict[tuple[str, ...], JobResult | StageFailure] = {}
    for keys in distinct:
        if all(outcomes := [cache.load(key) for key in keys]):
            results[keys] = JobResult(outcomes)
        elif cache.dry:
            results[keys] = WouldRun(kind)
    waiting = [job for keys, job in distinct.items() if keys not in results]
    died = False
    while waiting:
        try:
            for result in parallel_map(
                partial(_run, cache), list(waiting), description, apart=died
            ):
                results[tuple(waiting.pop(0).keys)] = result
        except StageFailure as failure:  # it kills its worker; the others go on
            results[tuple(waiting.pop(0).keys)], died = failure, True
    return {job: _noting_edits(results[tuple(job.keys)]) for job in jobs}


def _noting_edits(result: JobResult | StageFailure) -> JobResult | StageFailure:
    if isinstance(result, StageFailure):
        return result
    notes = [
        f"{name} changed during the run, so these scores may mix its versions. Run again."
        for name, read in result.files.items()
        if not reads.is_current(name, read)
    ]
    for outcome in result.outcomes:
        for kept in (outcome.notes, *(stage.notes for stage in outcome.stages[-1:])):
            kept.extend([note for note in notes if note not in kept])
    return result


@reads.collecting()
def _run(cache: Cache, job: Job) -> JobResult | StageFailure:
    start = time.perf_counter()
    languages, speakers = np.array(job.languages), np.array(job.speakers)
    train, *scored = load_outputs(cache, job.train, *job.scored)
    described: list[Fitted] = []
    notes: list[str] = []

    def outcome(stage: Stage) -> Outcome:
        with blaming(stage.name), stage.running():
            with noting_convergence(stage.name) as warned:
                back_end, _ = fit_stage(stage, job.seed, train, languages, speakers)
            scores = [
                score(back_end, data, len(outputs.signals), sorted(set(job.languages)))
                for data, outputs in zip(scored, job.scored, strict=True)
            ]
            stages = [*described, describe_fitted(back_end, warned=warned)] if job.final else []
            return Outcome(scores, stages, notes + notes_of(back_end, warned))

    try:
        for stage in job.representations:
            with blaming(stage.name), stage.running():
                with noting_convergence(stage.name) as warned:
                    built, train = fit_stage(stage, job.seed, train, languages, speakers)
                scored = [
                    built.transform(data) if outputs.signals else data
                    for data, outputs in zip(scored, job.scored, strict=True)
                ]
                described += [describe_fitted(built, warned=warned)] if job.final else []
                notes += notes_of(built, warned)
        outcomes = [
            cache.memo(key, partial(outcome, stage))
            for stage, key in zip(job.back_ends, job.keys, strict=True)
        ]
    except StageFailure as failure:
        return failure
    return JobResult(outcomes, time.perf_counter() - start, cached=False, files=reads.collected())


def fit_stage(
    stage: Stage, seed: int, train: Any, languages: np.ndarray, speakers: np.ndarray
) -> tuple[Any, Any]:
    """The fitted stage and, if it is a representation, the training set as it transforms it."""
    np.random.seed(seed)
    built, transforms = stage.build(seed), stage.type.kind == "representation"
    at_once = transforms and hasattr(built, "fit_transform") and not _takes_groups(built, "fit")
    at_once = at_once or (transforms and _takes_groups(built, "fit_transform"))
    method = "fit_transform" if at_once else "fit"
    fit, groups = (
        getattr(built, method),
        {"groups": speakers.copy()} if _takes_groups(built, method) else {},
    )
    result = fit(train, languages.copy(), **groups)
    return built, result if at_once else built.transform(train) if transforms else None


def _takes_groups(stage: Any, method: str) -> bool:
    return (
        hasattr(stage, method) and "groups" in inspect.signature(getattr(stage, method)).parameters
    )


def score(back_end: Any, data: Any, count: int, languages: list[str]) -> np.ndarray:
    """(count, languages) scores, from any classifier that follows scikit-learn."""
    if not count:
        return np.zeros((0, len(languages)))
    if hasattr(back_end, "decision_function") or not hasattr(back_end, "predict_proba"):
        scores = np.asarray(back_end.decision_function(data), float)
    else:
        scores = np.log(np.maximum(back_end.predict_proba(data), LEAST_PROBABILITY), dtype=float)
    classes = [str(name) for name in back_end.classes_]
    if sorted(classes) != languages:
        raise InputError(f"classes_ is {classes}, but the training languages are {languages}")
    if len(classes) == 2 and scores.shape in ((count,), (count, 1)):
        scores = scores.reshape(count, 1) * [-0.5, 0.5]
    if scores.shape != (count, len(classes)):
        raise InputError(f"expected scores of shape {(count, len(classes))}, found {scores.shape}")
    return scores[:, [classes.index(language) for language in languages]]
