"""Fitted representations in the cache, so that the jobs that follow one share its fit.

Not every object survives a pickle: it may keep what it learnt in a global variable or a temporary
file, or use `hash()`, which differs between processes. So a stored one is used only where it still
transforms a few training utterances exactly as the original did. Elsewhere the job fits its own.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from harness.data.errors import StageFailure, blaming
from harness.engine.cache import Cache
from harness.stages.fitted import FittedStage
from harness.stages.inputs import Batch
from harness.stages.pipeline import FittedPipeline
from harness.stages.stage import Stage

SAMPLE = 4


@dataclass(frozen=True)
class _Entry:
    step: FittedStage | None
    """None if it cannot be stored."""
    sample_hash: str = ""


def shared_fit(
    before: FittedPipeline, stage: Stage, seed: int, sample: Batch, key: str, cache: Cache
) -> FittedStage:
    """The representation, fitted after `before`. `sample` is of the front-end's training outputs."""
    if cache.holds(key):
        return _stored(before, stage, sample, key, cache) or before.fit(stage, seed).steps[-1]
    step = before.fit(stage, seed).steps[-1]
    try:
        with blaming(stage.name):
            cache.store(key, _Entry(step, _sample_hash(before, step, sample)))
    except StageFailure:
        cache.store(key, _Entry(None))
    # This job takes the stored one too, since a pickled array may round otherwise.
    stored = _stored(before, stage, sample, key, cache)
    return replace(stored, original=step.instance) if stored else step


def _stored(
    before: FittedPipeline, stage: Stage, sample: Batch, key: str, cache: Cache
) -> FittedStage | None:
    with suppress(StageFailure), blaming(stage.name):
        with stage.running():
            entry = cache.load(key)
        if entry and entry.step and _sample_hash(before, entry.step, sample) == entry.sample_hash:
            return entry.step
    return None


def _sample_hash(before: FittedPipeline, step: FittedStage, sample: Batch) -> str:
    import joblib

    return str(joblib.hash(FittedPipeline((*before.steps, step)).transform(sample).inputs))
