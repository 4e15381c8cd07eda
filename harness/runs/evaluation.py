"""From scores to result rows and paired differences."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from harness.data.errors import InputError
from harness.files.key_files import read_key
from harness.files.score_files import read_scores
from harness.runs.results import Difference, ResultRow, Trials
from harness.scoring import metrics


def evaluate(
    trials: Trials, languages: Sequence[str], synthetic: bool
) -> tuple[list[ResultRow], list[Difference]]:
    from harness.scoring.intervals import (
        compare,  # it loads numba, which a repeated run can do without
    )

    rows: dict[str, list[ResultRow]] = {system: [] for system in trials.scores}
    differences = []
    for condition, inside in trials.conditions.items():
        if not inside.any():
            for system in rows:
                rows[system].append(ResultRow(system, condition, 0, synthetic=synthetic))
            continue
        truth = trials.truth[inside]
        scores = {system: matrix[inside] for system, matrix in trials.scores.items()}
        comparison = compare(scores, truth, np.array(trials.groups)[inside])
        differences += [
            Difference(**asdict(pair), condition=condition) for pair in comparison.pairs
        ]
        for system, matrix in scores.items():
            low, high = comparison.intervals[system]
            row = ResultRow(
                system,
                condition,
                len(truth),
                eer_low=low,
                eer_high=high,
                languages=dict(zip(languages, metrics.by_language(matrix, truth), strict=True)),
                synthetic=synthetic,
                **vars(metrics.measure(matrix, truth)),
            )
            rows[system].append(row)
    return [row for some in rows.values() for row in some], differences


def resampled(trials: Trials) -> str:
    """What the intervals treat as independent."""
    unnamed = [g for g, speaker in zip(trials.groups, trials.speakers, strict=True) if not speaker]
    if not unnamed:
        return "speakers"
    unit = "utterances" if len(set(unnamed)) == len(unnamed) else "recordings"
    if len(unnamed) < len(trials.ids):
        return f"speakers, and over {unit} where there is no speaker id"
    return f"{unit}, as there are no speaker ids: too narrow if speakers recur"


def outside_trials(scores_path: Path, key_path: Path) -> tuple[Trials, list[str], int]:
    """A key's utterances with a file's scores, the languages, and how many ids the key lacks."""
    scores, key = read_scores(scores_path), read_key(key_path)
    ids = sorted(key)
    languages = sorted({row.language for row in key.values()})
    if len(languages) < 2:
        raise InputError(f"{scores_path}: expected scores for at least two languages")
    trials = Trials(
        ids=ids,
        truth=np.searchsorted(languages, [key[id].language for id in ids]),
        speakers=[key[id].speaker for id in ids],
        groups=[key[id].speaker or id for id in ids],
        seconds=[key[id].seconds for id in ids],
        folds=[0] * len(ids),
        conditions={"all": np.ones(len(ids), bool)},
        scores={scores_path.stem: scores.matrix(ids, languages)},
        phones={},
    )
    return trials, languages, len(scores.by_id.keys() - key.keys())
