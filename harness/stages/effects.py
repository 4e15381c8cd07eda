"""Effects in a row, ready to alter any recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from harness.data.corpus import Audio, Utterance
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.files.audio import read_samples
from harness.stages.fitted import FittedStage, Training, needed_for_training
from harness.stages.stage import Stage


@dataclass(frozen=True, eq=False)
class EffectChain:
    steps: tuple[FittedStage, ...]
    seed: int
    learnt_from: str
    """A fingerprint of the training utterances that the steps needed, as babble does."""

    @classmethod
    def fit(cls, stages: Sequence[Stage], seed: int, train: list[Utterance]) -> Self:
        needed = [needed_for_training(stage, seed, train) for stage in stages]
        steps = (
            FittedStage.fit(stage, seed, Training(some))
            for stage, some in zip(stages, needed, strict=True)
        )
        return cls(tuple(steps), seed, fingerprint(needed))

    @cached_property
    def fingerprint(self) -> str:
        stages = [step.stage for step in self.steps]
        return fingerprint(code_fingerprint(__name__), stages, self.seed, self.learnt_from)

    def read(self, audio: Audio, source: str, rate: int) -> np.ndarray:
        """The effects work at the recording's own rate, so that every system hears one sound.

        The draws do not depend on the options, so two levels of noise differ in their level alone.
        """
        import soxr

        samples, own_rate = read_samples(audio)
        for position, step in enumerate(self.steps):
            random = np.random.default_rng([self.seed, position, int(source, 16)])
            samples = _within_range(step.alter(samples, own_rate, random))
        if rate == own_rate:
            return samples
        return _within_range(soxr.resample(samples, own_rate, rate))


def _within_range(samples: np.ndarray) -> np.ndarray:
    """Turned down if need be. Clipping would be another effect."""
    return samples / np.abs(samples).max(initial=1)
