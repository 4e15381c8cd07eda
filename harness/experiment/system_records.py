"""What a run keeps of each system: its description for the report, and its saved model."""

import numpy as np

from harness.config.suite import Fusion, Pipeline, Suite
from harness.data.saving import to_npz
from harness.experiment.systems import FoldScores
from harness.runs.results import SystemInfo, Trials
from harness.scoring import metrics
from harness.scoring.calibration import Calibration
from harness.stages.stage import Stage


def describe_system(
    name: str,
    suite: Suite,
    fitted: dict[str, list[FoldScores]],
    failures: dict[str, str],
    calibrations: list[Calibration],
    dev: Trials,
    scored: Trials,
) -> SystemInfo:
    """With several folds, the stages' notes and exhibits are those of the first."""
    system, folds, members = suite.systems[name], fitted.get(name, []), suite.leaves(name)
    if isinstance(system, Pipeline):
        method = " → ".join(stage.name for stage in system.stages)
    elif isinstance(system, Fusion):
        method = f"fusion of {', '.join(system.members)}"
    else:
        method = f"the scores in {system.path.name}, as they stand"
    pipelines = [suite.pipelines[member] for member in members if member in suite.pipelines]
    stages = folds[0].stages if folds else []
    notes = [note for stage in stages for note in stage.notes]
    if folds and any(calibration.scales[0] < 0 for calibration in calibrations):
        notes.append(
            f"The raw scores of {name} ran the wrong way on dev, and calibration turned them round."
        )
    if any(calibration.shortest == calibration.longest for calibration in calibrations):
        notes.append(f"Dev gave {name} nothing to calibrate on, so its scores are raw.")
    cited = [getattr(s.type.cls, "citation", None) for p in pipelines for s in p.stages]
    obstacles = (_obstacle(member, suite, fitted) for member in members)
    return SystemInfo(
        name=name,
        method=method,
        members=members,
        dev_eer=metrics.eer(*metrics.trials(dev.scores[name], dev.truth))
        if name in dev.scores
        else None,
        unusable=next(filter(None, obstacles), None),
        automatic=all(pipeline.front_end.takes != "labels" for pipeline in pipelines),
        failure=failures.get(name),
        tuning=[fold.tuning for fold in folds if fold.tuning],
        calibrations=calibrations,
        ties=int((np.ptp(scored.scores[name], axis=1) == 0).sum()) if name in scored.scores else 0,
        notes=notes,
        exhibits=[exhibit for stage in stages for exhibit in stage.exhibits],
        citations=[str(citation) for citation in dict.fromkeys(cited) if citation],
    )


def _obstacle(name: str, suite: Suite, fitted: dict[str, list[FoldScores]]) -> str | None:
    """Why this member cannot score new sound."""
    if name not in fitted:
        return f"'{name}' failed" if name in suite.pipelines else f"'{name}' is a score file"
    point = fitted[name][0].point
    if point.front_end.takes != "audio":
        return f"the front-end '{point.front_end.name}' takes {point.front_end.takes}, not sound"
    states = zip(point.stages, fitted[name][0].stages, strict=True)
    if unsaved := [f"'{stage.name}'" for stage, kept in states if kept.state is None]:
        return f"the stage {', '.join(unsaved)} has no `save` that works"
    return None


def saved_model(fold: FoldScores) -> bytes | None:
    """Each stage's name, options and state. A corpus that it was trained on is not among them."""
    stages = []
    for stage, kept in zip(fold.point.stages, fold.stages, strict=True):
        if kept.state is None:
            return None
        options = {key: v for key, v in stage.options.items() if not isinstance(v, Stage)}
        written, state = Stage(stage.type, options).written(), np.frombuffer(kept.state, np.uint8)
        stages.append({"kind": stage.type.kind, "stage": written, "state": state})
    return to_npz(stages)
