"""Choosing among the points of a grid, by their scores on utterances that they did not learn from."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harness.config.suite import Pipeline
from harness.data.corpus import Utterance
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.engine.cache import Cache
from harness.protocol.plan import Protocol
from harness.runs.results import Tuning, TuningPoint
from harness.scoring import metrics
from harness.scoring.calibration import cross_fitted
from harness.stages.stage import written_value


def choose(
    pipeline: Pipeline,
    tried: Sequence[tuple[Pipeline, np.ndarray]],
    utterances: list[Utterance],
    protocol: Protocol,
    cache: Cache,
) -> Tuning:
    """The point with the least EER after calibration; of equals, the least Cllr; then the first.

    `tried` has each point with its raw scores of the utterances. Every language counts the same.
    """
    rows = protocol.lengths(utterances), protocol.truth(utterances), [u.group for u in utterances]
    shared = fingerprint(code_fingerprint(__name__), rows)
    points = []
    for point, scores in tried:
        merit = cache.memo(f"merit/{fingerprint(shared, scores)}", partial(_merit, scores, *rows))
        points.append(TuningPoint(_tuned_options(pipeline, point), *merit))
    best = min(range(len(points)), key=lambda i: (round(points[i].eer, 12), points[i].cllr))
    return Tuning(points, best)


def _merit(
    scores: np.ndarray, lengths: np.ndarray, truth: np.ndarray, speakers: list[str]
) -> tuple[float, float]:
    llrs = metrics.llrs(cross_fitted(scores[None], lengths, truth, speakers))
    return metrics.balanced_eer(llrs, truth), metrics.balanced_cllr(llrs, truth)


def _tuned_options(pipeline: Pipeline, point: Pipeline) -> dict[str, Any]:
    return {
        f"{stage.name}.{option}": written_value(chosen.options[option])
        for stage, chosen in zip(pipeline.stages, point.stages, strict=True)
        for option in stage.grid
    }
