"""What a run keeps of each system: its description for the report, and its saved model."""

import re
from statistics import fmean

import numpy as np

from harness.config.suite import Suite
from harness.config.systems import Fusion, Pipeline, System
from harness.data.corpus import TEXT_STREAM
from harness.experiment.calibrating import Calibrated
from harness.experiment.scored_systems import ScoredSystems
from harness.experiment.systems import FoldScores
from harness.protocol.folds import DEV
from harness.protocol.plan import Protocol
from harness.runs.results import SystemInfo
from harness.runs.trials import Trials
from harness.scoring import metrics
from harness.stages.convergence import NOT_CONVERGED
from harness.stages.fitted import StageRecord
from harness.stages.model_file import model_bytes
from harness.stages.stage import Stage


def describe_system(
    name: str, suite: Suite, protocol: Protocol, systems: ScoredSystems, scored: Trials
) -> SystemInfo:
    """The dev EERs are means over the seeds, and the notes are every seed's.

    The rest is of the first seed, and the stages' exhibits are of its first fold.
    """
    fitted = {system: seeds[0] for system, seeds in systems.fitted.items()}
    folds, members = fitted.get(name, []), suite.leaves(name)
    calibrated = systems.calibrated.get(name, [[]])
    out_of_set = systems.out_of_set.get(name, [[]])[0]
    pipelines = [suite.pipelines[member] for member in members if member in suite.pipelines]
    cited = [s.can.citation for p in pipelines for s in p.stages]
    obstacles = (_obstacle(member, suite, fitted) for member in members)
    dev_eer, balanced_dev_eer = _dev_eers(calibrated, protocol)
    return SystemInfo(
        name=name,
        method=_method(suite.systems[name]),
        members=members,
        dev_eer=dev_eer,
        balanced_dev_eer=balanced_dev_eer,
        unusable=next(filter(None, obstacles), None),
        automatic=all(_is_automatic(pipeline.front_end) for pipeline in pipelines),
        reads_text=any(_reads_text(pipeline.front_end) for pipeline in pipelines),
        failure=systems.failures.get(name),
        tuning=[fold.tuning for fold in folds if fold.tuning],
        calibrations=[fold.calibrations[DEV] for fold in calibrated[0] if fold.calibrations],
        rejections=[fold.rejections[DEV] for fold in out_of_set if DEV in fold.rejections],
        background_languages=[fold.background.languages for fold in folds] if out_of_set else [],
        ties=int((np.ptp(scored.scores[name], axis=1) == 0).sum()) if name in scored.scores else 0,
        notes=_stage_notes(systems.fitted.get(name, []), suite.settings.training_seeds)
        + _background_notes(name, systems.fitted.get(name, []))
        + _calibration_notes(name, calibrated),
        exhibits=[
            exhibit for f in folds[:1] for record in f.records for exhibit in record.exhibits
        ],
        citations=[citation for citation in dict.fromkeys(cited) if citation],
    )


def _method(system: System) -> str:
    if isinstance(system, Pipeline):
        stages = " → ".join(stage.name for stage in system.stages)
        copies = "; ".join(" + ".join(stage.name for stage in chain) for chain in system.augment)
        return f"{stages}, augmented with {copies}" if copies else stages
    if isinstance(system, Fusion):
        return f"fusion of {', '.join(system.members)}"
    return f"the scores in {system.path.name}"


def _is_automatic(front_end: Stage) -> bool:
    """Labels were made by people, unless the option `automatic` says that a recognizer made them."""
    return front_end.takes != "labels" or front_end.options.get("automatic") is True


def _reads_text(front_end: Stage) -> bool:
    return any(point.stream == TEXT_STREAM for point in front_end.points())


def _dev_eers(
    seeds: list[list[Calibrated]], protocol: Protocol
) -> tuple[float | None, float | None]:
    """On whole utterances: pooled, and with every language counting equally."""
    if not (seeds[0] and all(DEV in fold.scores for fold in seeds[0])):
        return None, None
    each = [np.concatenate([fold.scores[DEV] for fold in folds]) for folds in seeds]
    truth = protocol.truth([u for fold in protocol.folds for u in fold.dev])
    pooled = fmean(metrics.eer(*metrics.trials(scores, truth)) for scores in each)
    return pooled, fmean(metrics.balanced_eer(metrics.llrs(scores), truth) for scores in each)


def _stage_notes(fitted: list[list[FoldScores]], seeds: list[int]) -> list[str]:
    """Of those that differ only in their numbers, the first stands for the rest."""
    notes: dict[str, str] = {}
    for seed, folds in zip(seeds, fitted, strict=False):
        for number, fold in enumerate(folds, start=1):
            earlier = set(notes.values())
            where = "" if number == 1 else f"In fold {number}: "
            if seed != seeds[0]:
                where = f"With seed {seed}: "
            for note in fold.notes:
                if (kind := re.sub(r"[\d.,]+", "", note)) not in earlier:
                    notes[where + note] = kind
    return list(notes)


def _background_notes(name: str, seeds: list[list[FoldScores]]) -> list[str]:
    """One note, with the first cause."""
    folds = [fold for own in seeds for fold in own]
    causes = [fold.background.failure for fold in folds if fold.background.failure]
    if not causes:
        return []
    where = "" if len(causes) == len(folds) else f" in {len(causes)} of its {len(folds)} fits"
    return [
        f"{name} could not learn the out-of-set languages{where}, so only its scores for the"
        f" targets tell them apart. The cause: {causes[0]}"
    ]


def _calibration_notes(name: str, seeds: list[list[Calibrated]]) -> list[str]:
    calibrations = [one for folds in seeds for fold in folds for one in fold.calibrations.values()]
    notes = []
    if any(len(one.scales) == 1 and one.scales[0] < 0 for one in calibrations):
        notes.append(
            f"The raw scores of {name} clearly ran the wrong way on dev, and calibration turned"
            " them round."
        )
    if not all(one.converged for one in calibrations):
        notes.append(f"The calibration of {name} {NOT_CONVERGED}, so its figures may be poor.")
    return notes


def _obstacle(name: str, suite: Suite, fitted: dict[str, list[FoldScores]]) -> str | None:
    """Why this member cannot score new sound."""
    if name not in fitted:
        return f"'{name}' failed" if name in suite.pipelines else f"'{name}' is a score file"
    point = fitted[name][0].point
    if point.front_end.takes != "audio":
        return f"the front-end '{point.front_end.name}' takes {point.front_end.takes}, not sound"
    records = zip(point.stages, *_all_records(fitted[name]), strict=True)
    if unsaved := [f"'{s.name}'" for s, *kept in records if any(k.state is None for k in kept)]:
        return f"the stage {', '.join(unsaved)} has no `save` that works"
    return None


def _all_records(folds: list[FoldScores]) -> list[list[StageRecord]]:
    return [records for fold in folds for records in (fold.records, _background_records(fold))]


def _background_records(fold: FoldScores) -> list[StageRecord]:
    """In a fold that has no second model, the first takes its place, and is never asked."""
    return [fold.records[0], *(fold.background.records or fold.records[1:])]


def saved_models(
    systems: ScoredSystems, protocol: Protocol
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The files of the first seed's models and second models, where every stage can be saved."""
    models, backgrounds = {}, {}
    for name, (folds, *_) in systems.fitted.items():
        if all(record.state for records in _all_records(folds) for record in records):
            models[name] = _model_file(folds, [fold.records for fold in folds], protocol)
            if any(fold.background.records for fold in folds):
                backgrounds[name] = _model_file(folds, [*map(_background_records, folds)], protocol)
    return models, backgrounds


def _model_file(
    folds: list[FoldScores], records: list[list[StageRecord]], protocol: Protocol
) -> bytes:
    return model_bytes(
        [
            [(s, r.state) for s, r in zip(fold.point.stages, own, strict=True) if r.state]
            for fold, own in zip(folds, records, strict=True)
        ],
        protocol.speech.detector if folds[0].point.front_end.takes == "audio" else None,
    )
