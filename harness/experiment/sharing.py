"""Fitted stages in the cache, so that the jobs that need one share its fit.

Not every object survives a pickle: it may keep what it learnt in a global variable or a temporary
file, or use `hash()`, which differs between processes. So a stored one is used only where it still
treats a few training utterances exactly as the original did. Elsewhere the job fits its own.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from harness.data.errors import StageFailure, blaming
from harness.engine.cache import Cache
from harness.engine.checkpoints import resumable
from harness.stages.fitted import FittedStage
from harness.stages.inputs import Batch
from harness.stages.pipeline import FittedPipeline
from harness.stages.stage import Stage

SAMPLE = 4
DEVICE_TOLERANCE = 1e-3
"""Relative to the largest output, between a GPU and a processor."""


@dataclass(frozen=True)
class _Entry:
    step: FittedStage | None
    """None if it cannot be stored."""
    sample: str | np.ndarray = ""
    """What it made of the sample."""


@dataclass(frozen=True)
class SharedFits:
    cache: Cache
    sample: Batch
    """Of the front-end's training outputs."""
    languages: list[str]

    def fit(self, before: FittedPipeline, stage: Stage, seed: int, key: str) -> FittedPipeline:
        """`before.fit(stage, seed)`, through the cache."""
        with resumable(self.cache, key):
            return self._fit(before, stage, seed, key)

    def _fit(self, before: FittedPipeline, stage: Stage, seed: int, key: str) -> FittedPipeline:
        if self.cache.holds(key):
            stored = self._stored(before, stage, key)
            return before.then(stored) if stored else before.fit(stage, seed)
        fitted = before.fit(stage, seed)
        try:
            with blaming(stage.name):
                self.cache.store(key, _Entry(fitted.steps[-1], self._of_sample(fitted)))
        except StageFailure:
            self.cache.store(key, _Entry(None))
        # This job takes the stored one too, since a pickled array may round otherwise.
        if stored := self._stored(before, stage, key):
            return before.then(replace(stored, original=fitted.steps[-1].instance))
        return fitted

    def _stored(self, before: FittedPipeline, stage: Stage, key: str) -> FittedStage | None:
        with suppress(StageFailure), blaming(stage.name):
            with stage.running():
                entry = self.cache.load(key)
            if entry and entry.step:
                found = self._of_sample(FittedPipeline((*before.steps, entry.step)))
                return entry.step if _agree(found, entry.sample) else None
        return None

    def _of_sample(self, pipeline: FittedPipeline) -> str | np.ndarray:
        """A hash; or the numbers themselves, from stages that round otherwise on another device."""
        import joblib

        batch = pipeline.transform(self.sample)
        is_back_end = pipeline.steps[-1].stage.type.kind == "back_end"
        made = pipeline.score(batch, self.languages) if is_back_end else batch.inputs
        if pipeline.resources.gpu and isinstance(made, np.ndarray) and made.dtype.kind == "f":
            return made
        return str(joblib.hash(made))


def _agree(found: str | np.ndarray, expected: str | np.ndarray) -> bool:
    if isinstance(found, str) or isinstance(expected, str):
        return type(found) is type(expected) and found == expected
    margin = DEVICE_TOLERANCE * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return found.shape == expected.shape and np.allclose(found, expected, 0, margin, equal_nan=True)
