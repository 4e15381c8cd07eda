"""What a run keeps of each system: its description for the report, and its saved model."""

import re

import numpy as np

from harness.config.suite import Fusion, Pipeline, Suite, System
from harness.experiment.calibrating import Calibrated
from harness.experiment.systems import FoldScores
from harness.protocol.folds import DEV
from harness.protocol.plan import Protocol
from harness.runs.results import SystemInfo, Trials
from harness.scoring import metrics
from harness.stages.convergence import NOT_CONVERGED
from harness.stages.model_file import model_bytes
from harness.stages.stage import Stage


def describe_system(
    name: str,
    suite: Suite,
    protocol: Protocol,
    fitted: dict[str, list[FoldScores]],
    calibrated: dict[str, list[Calibrated]],
    failures: dict[str, str],
    scored: Trials,
) -> SystemInfo:
    """With several folds, the stages' exhibits are those of the first."""
    folds, own, members = fitted.get(name, []), calibrated.get(name, []), suite.leaves(name)
    pipelines = [suite.pipelines[member] for member in members if member in suite.pipelines]
    cited = [s.can.citation for p in pipelines for s in p.stages]
    obstacles = (_obstacle(member, suite, fitted) for member in members)
    dev_eer, balanced_dev_eer = _dev_eers(own, protocol)
    return SystemInfo(
        name=name,
        method=_method(suite.systems[name]),
        members=members,
        dev_eer=dev_eer,
        balanced_dev_eer=balanced_dev_eer,
        unusable=next(filter(None, obstacles), None),
        automatic=all(_is_automatic(pipeline.front_end) for pipeline in pipelines),
        failure=failures.get(name),
        tuning=[fold.tuning for fold in folds if fold.tuning],
        calibrations=[fold.calibrations[DEV] for fold in own if fold.calibrations],
        ties=int((np.ptp(scored.scores[name], axis=1) == 0).sum()) if name in scored.scores else 0,
        notes=_stage_notes(folds) + _calibration_notes(name, own),
        exhibits=[
            exhibit for f in folds[:1] for record in f.records for exhibit in record.exhibits
        ],
        citations=[citation for citation in dict.fromkeys(cited) if citation],
    )


def _method(system: System) -> str:
    if isinstance(system, Pipeline):
        return " → ".join(stage.name for stage in system.stages)
    if isinstance(system, Fusion):
        return f"fusion of {', '.join(system.members)}"
    return f"the scores in {system.path.name}"


def _is_automatic(front_end: Stage) -> bool:
    """Labels were made by people, unless the option `automatic` says that a recognizer made them."""
    return front_end.takes != "labels" or front_end.options.get("automatic") is True


def _dev_eers(folds: list[Calibrated], protocol: Protocol) -> tuple[float | None, float | None]:
    """On whole utterances: pooled, and with every language counting equally."""
    if not (folds and all(DEV in fold.scores for fold in folds)):
        return None, None
    scores = np.concatenate([fold.scores[DEV] for fold in folds])
    truth = protocol.truth([u for fold in protocol.folds for u in fold.dev])
    pooled = metrics.eer(*metrics.trials(scores, truth))
    return pooled, metrics.balanced_eer(metrics.llrs(scores), truth)


def _stage_notes(folds: list[FoldScores]) -> list[str]:
    """Every fold's. Of those that differ only in their numbers, the first stands for the rest."""
    notes: dict[str, str] = {}
    for number, fold in enumerate(folds, start=1):
        earlier = set(notes.values())
        for note in fold.notes:
            if (kind := re.sub(r"[\d.,]+", "", note)) not in earlier:
                notes[note if number == 1 else f"In fold {number}: {note}"] = kind
    return list(notes)


def _calibration_notes(name: str, folds: list[Calibrated]) -> list[str]:
    calibrations = [one for fold in folds for one in fold.calibrations.values()]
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
    states = zip(point.stages, fitted[name][0].records, strict=True)
    if unsaved := [f"'{stage.name}'" for stage, kept in states if kept.state is None]:
        return f"the stage {', '.join(unsaved)} has no `save` that works"
    return None


def saved_model(fold: FoldScores) -> bytes | None:
    """None if one of its stages cannot be saved."""
    saved = [(s, r.state) for s, r in zip(fold.point.stages, fold.records, strict=True) if r.state]
    return model_bytes(saved) if len(saved) == len(fold.records) else None
