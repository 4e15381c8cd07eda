"""Fitted stages in a row. Runs, `identify` and `check` all fit and score through this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from harness.data.phones import Phones
from harness.stages.fitted import FittedStage, StageRecord, Training
from harness.stages.stage import Stage


@dataclass(frozen=True)
class FittedPipeline:
    """A front-end, representations and a back-end, or any unbroken part of that row.

    It is fitted a step at a time, so pipelines that begin alike share their first steps.
    """

    steps: tuple[FittedStage, ...] = ()
    learnt_from: Training | None = field(default=None, repr=False)
    """What the last step was fitted on; with no steps, what the first will be. None once loaded."""

    @classmethod
    def load(cls, saved: Sequence[tuple[Stage, bytes]], seed: int) -> Self:
        """From each stage and the `state` that `save` gave for it."""
        return cls(tuple(FittedStage.load(stage, seed, state) for stage, state in saved))

    def save(self) -> list[StageRecord]:
        return [step.record() for step in self.steps]

    def fit(self, stage: Stage, seed: int) -> "FittedPipeline":
        """This pipeline and one more step."""
        return self.then(FittedStage.fit(stage, seed, self.next_training))

    def then(self, step: FittedStage) -> "FittedPipeline":
        """The same, for a step that was fitted after these very steps."""
        return FittedPipeline((*self.steps, step), self.next_training)

    def transform(self, inputs: Any) -> Any:
        """Through every step but a back-end. A front-end takes utterances."""
        for step in self.steps:
            if step.stage.type.kind == "front_end":
                inputs = stacked(step.decode(inputs))
            elif step.stage.type.kind == "representation":
                inputs = step.transform(inputs)
        return inputs

    def score(self, inputs: Sequence[Any], languages: list[str]) -> np.ndarray:
        """(inputs, languages) raw scores. Where a front-end finds no speech, the languages tie."""
        first, *rest = self.steps
        if first.stage.type.kind != "front_end":
            return self.steps[-1].score(self.transform(inputs), len(inputs), languages)
        outputs = first.decode(inputs)
        rows = [n for n, u in enumerate(inputs) if not (u.silent or is_empty(outputs[n]))]
        scores = np.zeros((len(inputs), len(languages)))
        if rows:
            speech = stacked([outputs[row] for row in rows])
            scores[rows] = FittedPipeline(tuple(rest)).score(speech, languages)
        return scores

    @property
    def notes(self) -> list[str]:
        return [note for step in self.steps for note in step.notes]

    @cached_property
    def next_training(self) -> Training:
        """What a further step would learn from."""
        assert self.learnt_from, "a loaded pipeline cannot be fitted further"
        return self.steps[-1].passed_on(self.learnt_from) if self.steps else self.learnt_from


def vector_size(output: Any) -> int | None:
    """None if a front-end's output is not a vector."""
    return len(output) if isinstance(output, np.ndarray) and output.ndim == 1 else None


def stacked(outputs: list[Any]) -> Any:
    """The list, or one matrix if the outputs are vectors of one size."""
    sizes = set(map(vector_size, outputs))
    return np.stack(outputs) if len(sizes) == 1 and None not in sizes else outputs


def is_empty(output: Any) -> bool:
    if isinstance(output, Phones):
        return not output.inventory.is_speech[output.ids].any()
    return isinstance(output, np.ndarray | list | tuple) and not len(output)
