"""A run's saved system: every fold's model, with its calibration, ready to score new sound."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import log_softmax

from harness.config.scoring import Costs
from harness.data.corpus import Utterance
from harness.data.errors import InputError, StageFailure
from harness.runs.results import Results, SystemInfo
from harness.runs.run_folder import background_path, model_path
from harness.scoring.calibration import Calibration
from harness.scoring.decisions import is_rejected, with_priors
from harness.scoring.rejection import Rejection, cues_of, leads_of
from harness.stages.detection import Detector
from harness.stages.fitted import FittedStage
from harness.stages.inputs import Batch
from harness.stages.model_file import read_models, version_warnings
from harness.stages.pipeline import FittedPipeline
from harness.stages.registry import Registry, StageType
from harness.stages.stage import Stage


@dataclass(frozen=True)
class SecondModel:
    """It learnt out-of-set languages beside the targets."""

    pipeline: FittedPipeline
    languages: list[str]


@dataclass(frozen=True)
class SavedFold:
    members: list[FittedPipeline]
    calibration: Calibration
    second_models: list[SecondModel | None]
    """For each member."""
    rejection: Rejection | None
    """None in a closed set."""


@dataclass(frozen=True)
class SavedSystem:
    languages: list[str]
    folds: list[SavedFold]
    """Pipelines that have the same stage share one loaded step."""
    costs: Costs
    warnings: list[str]

    @classmethod
    def load(cls, folder: Path, results: Results, system: SystemInfo, registry: Registry) -> Self:
        loader = _Loader(registry, results.seeds[0] if results.seeds else results.seed)
        members = [loader.read(model_path(folder, name)) for name in system.members]
        count = len(members[0])
        if any(len(own) != count for own in members) or len(system.calibrations) < count:
            raise InputError(f"{folder}: the saved models of '{system.name}' are not this run's")
        learnt = {one.name: one.background_languages for one in results.systems}
        seconds = [
            _second_models(loader, background_path(folder, name), learnt[name], count)
            for name in system.members
        ]
        folds = [
            SavedFold(
                [own[k] for own in members],
                system.calibrations[k],
                [own[k] for own in seconds],
                system.rejections[k] if system.rejections else None,
            )
            for k in range(count)
        ]
        return cls(results.corpus.languages, folds, results.scoring.costs, sorted(loader.warnings))

    @property
    def closed_set(self) -> bool:
        """False if its log-likelihoods have one more column, for "none of the languages"."""
        return self.folds[0].rejection is None

    @property
    def detector(self) -> Detector | None:
        """The run's. Its `find` gives a recording's spans of speech, in bounded memory."""
        return self.folds[0].members[0].detector

    def log_likelihoods(self, utterances: Sequence[Utterance]) -> np.ndarray:
        """(utterances, columns): the mean of the folds' calibrated log-likelihoods.

        Every column ties for an utterance that has no speech.
        """
        return self.by_fold(utterances).mean(axis=0)

    def log_posteriors(self, log_likelihoods: np.ndarray, candidates: list[str]) -> np.ndarray:
        """(utterances, candidates) with equal priors. An open set has one more, for any other language.

        That one takes in the run's own languages that are not candidates.
        """
        columns = list(map(self.languages.index, candidates))
        if self.closed_set:
            return log_softmax(log_likelihoods[:, columns], axis=1)
        weighed = with_priors(log_likelihoods[:, :-1], log_likelihoods[:, -1], self.costs, columns)
        return log_softmax(weighed, axis=1)

    def is_unknown(self, log_likelihoods: np.ndarray, candidates: list[str]) -> np.ndarray:
        """(utterances,) True where a run would answer "none of the candidates"."""
        scores = log_likelihoods[:, : len(self.languages)]
        out_of_set = None if self.closed_set else log_likelihoods[:, -1]
        columns = list(map(self.languages.index, candidates))
        return is_rejected(scores, out_of_set, self.costs, candidates=columns)

    def by_fold(self, utterances: Sequence[Utterance]) -> np.ndarray:
        """(folds, utterances, columns) calibrated log-likelihoods."""
        utterances = self.folds[0].members[0].marked(utterances)
        seconds = np.array([utterance.heard_seconds for utterance in utterances], float)
        decoded: dict[int, Batch] = {}

        def raw_scores(model: FittedPipeline, languages: list[str]) -> np.ndarray:
            if (front_end := id(model.steps[0])) not in decoded:
                decoded[front_end] = model.decode(utterances)
            batch = deepcopy(decoded[front_end])  # a stage may work on its inputs in place
            return model.score(model.transform(batch), languages)

        def leads(second: SecondModel | None) -> np.ndarray:
            if second is None:
                return np.zeros(len(utterances))
            is_target = np.isin(second.languages, self.languages)
            return leads_of(raw_scores(second.pipeline, second.languages), is_target)

        def calibrated(fold: SavedFold) -> np.ndarray:
            raw = np.stack([raw_scores(model, self.languages) for model in fold.members])
            scores = fold.calibration.apply(raw, seconds)
            if fold.rejection is None:
                return scores
            cues = cues_of(raw, np.stack(list(map(leads, fold.second_models))), scores)
            return np.column_stack([scores, fold.rejection.apply(scores, cues, seconds)])

        return np.stack(list(map(calibrated, self.folds)))


class _Loader:
    def __init__(self, registry: Registry, seed: int) -> None:
        self._registry, self._seed = registry, seed
        self._steps: dict[tuple[StageType, str, bytes], FittedStage] = {}
        self.warnings: set[str] = set()

    def read(self, path: Path) -> list[FittedPipeline]:
        """One for each fold."""
        folds, detector = read_models(path, self._registry)
        self.warnings.update(warnings := version_warnings(state for _, state in folds[0]))
        try:
            return [FittedPipeline(tuple(starmap(self._step, f)), detector=detector) for f in folds]
        except StageFailure as failure:
            raise StageFailure("\n".join([str(failure), *warnings])) from None

    def _step(self, stage: Stage, state: bytes) -> FittedStage:
        if (key := (stage.type, repr(stage.options), state)) not in self._steps:
            self._steps[key] = FittedStage.load(stage, self._seed, state)
        return self._steps[key]


def _second_models(
    loader: _Loader, path: Path, learnt: list[list[str]], count: int
) -> list[SecondModel | None]:
    """One member's, for each fold. `learnt` has their languages, and none where there is no model."""
    if not any(learnt):
        return [None] * count
    pairs = zip(loader.read(path), learnt, strict=False)
    return [SecondModel(model, languages) if languages else None for model, languages in pairs]
