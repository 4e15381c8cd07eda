"""The trials of a split, pooled over the folds and over the sets that conditions cut or alter."""

import numpy as np

from harness.config.schema import Condition
from harness.experiment.calibrating import Calibrated
from harness.experiment.systems import FoldScores
from harness.protocol.folds import TrialSet
from harness.protocol.plan import Protocol
from harness.runs.results import Trials


def pooled_trials(
    split: str,
    protocol: Protocol,
    conditions: dict[str, Condition],
    calibrated: dict[str, list[Calibrated]],
    fitted: dict[str, list[FoldScores]],
) -> Trials:
    """In the order of their ids, with the scores of each system that has them all.

    A score file may lack those of a condition with effects, which are then NaN.
    """
    folds = protocol.folds
    sets = [
        (k, name) for k, fold in enumerate(folds) for name in fold.trials if name.split == split
    ]
    pooled = [(k, u) for k, name in sets for u in folds[k].trials[name]]
    order = sorted(range(len(pooled)), key=lambda row: pooled[row][1].id)
    pooled = [pooled[row] for row in order]
    unscored = {
        (k, name): np.full((len(folds[k].trials[name]), len(protocol.languages)), np.nan)
        for k, name in sets
        if name.effects
    }
    utterances = [u for _, u in pooled]
    phones = {name: [own[k].decoded.phones(u) for k, u in pooled] for name, own in fitted.items()}

    def inside(name: str, condition: Condition) -> np.ndarray:
        own = TrialSet.of(split, name, condition)
        holds = [s == own and condition.holds(u) for k, s in sets for u in folds[k].trials[s]]
        return np.array(holds, bool)[order]

    scores = {}
    for system, own in calibrated.items():
        parts = [own[k].scores.get(name, unscored.get((k, name))) for k, name in sets]
        if len(given := [part for part in parts if part is not None]) == len(sets):
            scores[system] = _unlike_llrs(np.concatenate(given)[order])
    return Trials(
        ids=[u.id for u in utterances],
        truth=protocol.truth(utterances),
        speakers=[u.speaker for u in utterances],
        groups=[u.group for u in utterances],
        seconds=[u.seconds for u in utterances],
        folds=[k for k, _ in pooled],
        conditions={name: inside(name, condition) for name, condition in conditions.items()},
        scores=scores,
        phones={
            system: list(filter(None, found)) for system, found in phones.items() if all(found)
        },
    )


def _unlike_llrs(scores: np.ndarray) -> np.ndarray:
    """Two languages' centred scores, x and -x, could be taken for LLRs. So the greater becomes 0."""
    return scores - scores.max(axis=1, keepdims=True) if scores.shape[1] == 2 else scores
