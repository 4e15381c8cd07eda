"""Fitted stages in a row. Runs, `identify` and `check` all fit and score through this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from harness.data.corpus import Utterance
from harness.stages.abilities import Abilities
from harness.stages.detection import Detector
from harness.stages.fitted import FittedStage, StageRecord, Training
from harness.stages.inputs import Batch, batch_of, has_speech, is_empty
from harness.stages.resources import Resources, enough_for
from harness.stages.stage import Stage


@dataclass(frozen=True)
class FittedPipeline:
    """A front-end, representations and a back-end, or any unbroken part of that row.

    It is fitted a step at a time, so pipelines that begin alike share their first steps. Scoring
    has three steps, `decode`, `transform` and `score`, so they can share that work too.
    """

    steps: tuple[FittedStage, ...] = ()
    learnt_from: Training | None = field(default=None, repr=False)
    """What the last step was fitted on; with no steps, what the first will be. None once loaded."""
    detector: Detector | None = None
    """A saved system's, if its run used one. In a run, speech is found before the pipeline."""

    def save(self) -> list[StageRecord]:
        return [step.record() for step in self.steps]

    def fit(self, stage: Stage, seed: int) -> FittedPipeline:
        """This pipeline and one more step."""
        return self.then(FittedStage.fit(stage, seed, self.next_training))

    def then(self, step: FittedStage) -> FittedPipeline:
        """The same, for a step that was fitted after these very steps."""
        return FittedPipeline((*self.steps, step), self.next_training)

    def decode(self, utterances: Sequence[Utterance]) -> Batch:
        """Through the detector and the front-end, which hears only what the detector keeps."""
        utterances, takes = self.marked(utterances), self.steps[0].stage.takes
        rows = [n for n, u in enumerate(utterances) if has_speech(u, takes, False)]
        outputs = self.steps[0].decode([utterances[n] for n in rows]) if rows else []
        kept = {n: output for n, output in zip(rows, outputs, strict=True) if not is_empty(output)}
        every = range(len(utterances))
        return batch_of([kept.get(n) for n in every], [n in kept for n in every])

    def marked(self, utterances: Sequence[Utterance]) -> Sequence[Utterance]:
        """Each with its `speech`, and so its `heard_seconds`. Marking them again costs nothing."""
        return list(map(self.detector.marked, utterances)) if self.detector else utterances

    def transform(self, batch: Batch) -> Batch:
        """Through the representations."""
        for step in self.steps:
            if step.stage.type.kind == "representation" and any(batch.has_speech):
                batch = replace(batch, inputs=step.transform(batch.inputs))
        return batch

    def score(self, batch: Batch, languages: list[str]) -> np.ndarray:
        """Through the back-end, to (utterances, languages) raw scores."""
        scores = np.zeros((len(batch.has_speech), len(languages)))
        if count := sum(batch.has_speech):
            scores[list(batch.has_speech)] = self.steps[-1].score(batch.inputs, count, languages)
        return scores

    @property
    def notes(self) -> list[str]:
        return [note for step in self.steps for note in step.notes]

    @property
    def resources(self) -> Resources:
        return enough_for(Abilities(step.instance).resources for step in self.steps)

    @cached_property
    def next_training(self) -> Training:
        """What a further step would learn from."""
        assert self.learnt_from, "a loaded pipeline cannot be fitted further"
        return self.steps[-1].passed_on(self.learnt_from) if self.steps else self.learnt_from
