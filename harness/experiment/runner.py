"""The protocol, top to bottom: load and audit, decode, tune, fit, calibrate, score."""

import platform
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata

import numpy as np

from harness.config.suite import Fusion, ScoreFile, Suite
from harness.data.corpus import Utterance
from harness.data.exhibits import ReportTable
from harness.data.fingerprint import code_fingerprint, fingerprint, library_versions
from harness.engine.cache import Cache, WouldRun
from harness.experiment.system_records import describe_system, saved_model
from harness.experiment.systems import FoldScores, Scorer, lengths_of, truth_of
from harness.files.score_files import read_scores
from harness.protocol.plan import Protocol, plan
from harness.runs.evaluation import evaluate, resampled
from harness.runs.results import Difference, ResultRow, Results, Run, Trials
from harness.runs.timing import Timings
from harness.scoring.calibration import Calibration, calibrate

Scores = dict[str, list[np.ndarray]]
"""For `dev` and for `test`, a matrix per fold."""


@dataclass(frozen=True)
class _Calibrated:
    scores: Scores
    calibrations: list[Calibration]


def run_suite(suite: Suite, cache: Cache, dev_only: bool = False, limit: int | None = None) -> Run:
    """With `dev_only`, no test utterance is decoded or scored."""
    started, timings = datetime.now(UTC).isoformat(timespec="seconds"), Timings()
    with timings.of(suite.corpus.name, "read") as timing:
        stored = cache.stored
        protocol = plan(suite, cache, limit)
        timing.cached = cache.stored == stored
    splits = ["dev"] if dev_only else ["dev", "test"]
    suite, notes = _without_test_only_files(suite, protocol) if dev_only else (suite, [])
    raw = _outside_scores(suite, protocol, splits)

    scorer = Scorer(protocol, cache, timings, suite.settings.seed)
    fitted = scorer.score(suite.pipelines, dev_only)
    for name, folds in fitted.items():
        raw[name] = {split: [getattr(fold, split) for fold in folds] for split in splits}

    failures, calibrated = scorer.failures, {}
    for name, system in suite.systems.items():
        members = suite.leaves(name)
        if isinstance(system, ScoreFile):
            calibrated[name] = _Calibrated(raw[name], [])
        elif failed := [member for member in members if member not in raw]:
            failures.setdefault(name, f"it fuses '{failed[0]}', which failed")
        else:
            calibrated[name] = _calibrate([raw[member] for member in members], protocol, splits)

    trials = {split: _trials(split, suite, protocol, calibrated, fitted) for split in splits}
    scored = trials[splits[-1]]
    rows, differences = _evaluate(scored, protocol, cache)
    results = Results(
        name=suite.name,
        corpus=replace(protocol.corpus, notes=protocol.corpus.notes + notes),
        scored="dev" if dev_only else "test",
        limit=limit,
        conditions=list(suite.settings.conditions),
        resampled=resampled(scored),
        results=rows,
        differences=differences,
        published=suite.settings.published,
        systems=[
            describe_system(
                name,
                suite,
                fitted,
                failures,
                calibrated[name].calibrations if name in calibrated else [],
                trials["dev"],
                scored,
            )
            for name in suite.systems
        ],
        audit=protocol.audit,
        stages=timings.all(),
        seed=suite.settings.seed,
        started=started,
        versions=_versions(suite),
    )
    models = {name: model for name, folds in fitted.items() if (model := saved_model(folds[0]))}
    return Run(results, suite.written(), trials["dev"], trials.get("test"), models)


def dry_run(suite: Suite, cache: Cache, dev_only: bool, limit: int | None) -> ReportTable:
    """Follow each system through the cache, up to the first stage that it lacks."""
    cache, steps = replace(cache, dry=True), ["read", "train", "decode", "tune", "fit"]
    try:
        scorer = Scorer(plan(suite, cache, limit), cache, Timings(), suite.settings.seed)
        scorer.score(suite.pipelines, dev_only)
        stops = scorer.failures
    except WouldRun as first:
        stops = dict.fromkeys(suite.pipelines, str(first))
    rows = []
    for name, pipeline in suite.pipelines.items():
        stop = stops.get(name)
        cached = len(steps) if stop is None else steps.index(stop) if stop in steps else 0
        cells = dict(zip(steps, ["cached"] * cached + ["would run"] * len(steps), strict=False))
        untuned = {} if any(stage.grid for stage in pipeline.stages) else {"tune": "–"}
        rows.append([name, *(cells | untuned).values()])
    caption = "Calibration and the report are made afresh in every run."
    return ReportTable("Dry run", ["System", *steps], rows, caption)


def _without_test_only_files(suite: Suite, protocol: Protocol) -> tuple[Suite, list[str]]:
    """A colleague's scores seldom cover dev. One that is fused stays, and is then an error."""
    dev = {u.id for fold in protocol.folds for u in fold.dev}
    files = {name: s.path for name, s in suite.systems.items() if isinstance(s, ScoreFile)}
    absent = [name for name, path in files.items() if dev.isdisjoint(read_scores(path).by_id)]
    kept = suite.only([name for name in suite.systems if name not in absent] or absent)
    return kept, [f"{name} has no dev scores, and is left out." for name in absent]


def _outside_scores(suite: Suite, protocol: Protocol, splits: list[str]) -> dict[str, Scores]:
    """Score files are read first, so that a bad one costs no waiting. Only fusion needs dev's."""
    fused = {
        leaf for n, s in suite.systems.items() if isinstance(s, Fusion) for leaf in suite.leaves(n)
    }
    outside = {}
    for name, system in suite.systems.items():
        if isinstance(system, ScoreFile):
            file = read_scores(system.path)
            outside[name] = {
                split: [
                    file.matrix([u.id for u in getattr(fold, split)], protocol.languages)
                    for fold in protocol.folds
                ]
                for split in (splits if name in fused else splits[-1:])
            }
    return outside


def _calibrate(members: list[Scores], protocol: Protocol, splits: list[str]) -> _Calibrated:
    """Each fold is calibrated on its own dev set."""
    result = _Calibrated({split: [] for split in splits}, [])
    for k, fold in enumerate(protocol.folds):
        raw = {split: np.stack([member[split][k] for member in members]) for split in splits}
        lengths = {split: lengths_of(getattr(fold, split), protocol.timed) for split in splits}
        calibration = calibrate(raw["dev"], lengths["dev"], truth_of(fold.dev, protocol.languages))
        result.calibrations.append(calibration)
        for split in splits:
            result.scores[split].append(calibration.apply(raw[split], lengths[split]))
    return result


def _trials(
    split: str,
    suite: Suite,
    protocol: Protocol,
    calibrated: dict[str, _Calibrated],
    fitted: dict[str, list[FoldScores]],
) -> Trials:
    """One split, pooled over the folds."""
    pooled = [(k, u) for k, fold in enumerate(protocol.folds) for u in getattr(fold, split)]
    order = sorted(range(len(pooled)), key=lambda row: pooled[row][1].id)
    pooled = [pooled[row] for row in order]
    utterances: list[Utterance] = [u for _, u in pooled]
    return Trials(
        ids=[u.id for u in utterances],
        truth=truth_of(utterances, protocol.languages),
        speakers=[u.speaker for u in utterances],
        groups=[u.group for u in utterances],
        seconds=[u.seconds for u in utterances],
        folds=[k for k, _ in pooled],
        conditions={
            name: np.array([condition.holds(u) for u in utterances], bool)
            for name, condition in suite.settings.conditions.items()
        },
        scores={
            name: np.concatenate(system.scores[split])[order]
            for name, system in calibrated.items()
            if split in system.scores
        },
        phones={
            name: [folds[k].decoded.heard(u) for k, u in pooled]
            for name, folds in fitted.items()
            if folds[0].decoded.phones
        },
    )


def _evaluate(
    trials: Trials, protocol: Protocol, cache: Cache
) -> tuple[list[ResultRow], list[Difference]]:
    about = protocol.languages, protocol.corpus.synthetic
    given = [
        list(trials.scores.items()),
        list(trials.conditions.items()),
        trials.truth,
        trials.groups,
    ]
    key = f"metrics/{fingerprint(code_fingerprint('harness.runs.evaluation'), given, about)}"
    return cache.memo(key, lambda: evaluate(trials, *about))


def _versions(suite: Suite) -> dict[str, str]:
    stages = [suite.corpus, *(s for system in suite.pipelines.values() for s in system.stages)]
    libraries = {pair for module in suite.modules for pair in library_versions(module).items()}
    return {
        "python": platform.python_version(),
        "lid-harness": metadata.version("lid-harness"),
        **dict(sorted(libraries)),
        **{f"{s.type.kind} {s.name}": f"{s.type.origin}, code {s.code[:12]}" for s in stages},
    }
