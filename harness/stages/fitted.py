"""One stage after fitting. Every call into a plugin's stage, but a reader, is here."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from harness.data.corpus import Corpus, Utterance
from harness.data.errors import InputError, StageFailure, blaming, is_interruption
from harness.data.exhibits import Exhibit, epoch_plot
from harness.files.audio import read_samples
from harness.files.features import read_features
from harness.stages.abilities import Abilities
from harness.stages.convergence import NOT_CONVERGED, noting_convergence
from harness.stages.inputs import rows_of
from harness.stages.randomness import Draws
from harness.stages.resources import ONE_THREAD, Resources, using_threads
from harness.stages.stage import Stage
from harness.stages.state import NOT_SAVED, restore, state_of
from harness.stages.validation import Validation, held_out, unvalidated_notes

LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Training:
    inputs: Any
    """Whole utterances for a front-end or an effect; for any other stage, what the one before it gave."""
    languages: Sequence[str] = ()
    speakers: Sequence[str] = ()

    def only(self, chosen: np.ndarray) -> Training:
        rows = np.flatnonzero(chosen)
        return Training(
            *(rows_of(part, rows) for part in (self.inputs, self.languages, self.speakers))
        )


@dataclass(frozen=True)
class StageRecord:
    """What a run keeps of a fitted stage."""

    notes: list[str]
    exhibits: list[Exhibit]
    state: bytes | None
    """From `state_of`; None if the stage learnt something and cannot save."""
    is_random: bool


@dataclass(frozen=True)
class FittedStage:
    """Whatever goes wrong in the plugin is raised as a `StageFailure` that names the stage."""

    stage: Stage
    seed: int
    instance: Any
    warned: Sequence[str] = ()
    """Notes, if a solver warned that it did not converge or a language could not be validated."""
    training_output: Any = None
    """What `fit_transform` gave, which may differ from what `transform` would."""
    original: Any = None
    """Where `instance` is a copy, what it was copied from, which may own its temporary files."""
    draws: Draws = field(default_factory=Draws)

    @property
    def is_random(self) -> bool:
        """Another seed might change it, as far as its fitting and its use until now have shown."""
        return self.stage.follows_seed or self.draws.seen

    @classmethod
    def fit(cls, stage: Stage, seed: int, training: Training) -> Self:
        takes_utterances, output = stage.type.kind in ("front_end", "effect"), None
        in_the_key = _files(stage, training.inputs) if takes_utterances else ()
        draws = Draws()
        with _calling(stage, seed, draws, in_the_key), noting_convergence(stage.name) as warned:
            instance = stage.build(seed)
            can = Abilities(instance)
            with using_threads(can.resources.threads):
                if takes_utterances:
                    if can.learns:
                        instance.fit(training.inputs)
                elif can.validates:
                    draws.seen = can.validation_share > 0  # the seed chooses the speakers
                    warned += _fit_with_validation(stage.name, instance, training, seed)
                elif stage.type.kind == "representation" and can.fits_and_transforms:
                    output = _fit(instance, "fit_transform", training)
                elif stage.type.kind != "speech_detector":
                    _fit(instance, "fit", training)
        return cls(stage.without_corpora(), seed, instance, warned, output, draws=draws)

    @classmethod
    def load(cls, stage: Stage, seed: int, state: bytes) -> Self:
        """From the `state` of a record."""
        with _calling(stage, seed, Draws()):
            instance = stage.build(seed)
            restore(instance, stage, state)
        return cls(stage, seed, instance)

    def alter(self, samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        """An effect's samples. One that draws from numpy's own state also varies by recording."""
        with _calling(self.stage, int(random.integers(2**32)), self.draws):
            altered = np.asarray(self.instance.apply(samples, rate, random))
            if altered.ndim != 1 or altered.dtype.kind != "f" or not len(altered):
                found = f"{altered.dtype} of shape {altered.shape}"
                raise InputError(f"apply must give one row of float samples; it gave {found}")
            if not np.isfinite(altered).all():
                raise InputError("apply gave NaN or infinite samples")
        return altered.astype(np.float32, copy=False)

    def detect(self, samples: np.ndarray) -> np.ndarray:
        """A speech detector's (spans, 2) starts and ends."""
        with self._in_use():
            spans = np.array(list(self.instance.detect(samples)), float)
            if len(spans) and spans.shape[1:] != (2,):
                raise InputError(
                    f"detect must give (start, end) pairs, not the shape {spans.shape}"
                )
            spans = spans.reshape(-1, 2)
            seconds = len(samples) / Abilities(self.instance).sample_rate
            for start, end in spans:
                if not -1 <= start <= end <= seconds + 1:
                    raise InputError(
                        f"detect must give starts and ends in seconds; it gave ({start:g}, {end:g})"
                        f" for {seconds:g} s of sound"
                    )
        return spans

    def decode(self, utterances: Sequence[Utterance]) -> list[Any]:
        """A front-end's outputs. It is given the signals alone."""
        signals = [self._signal(utterance) for utterance in utterances]
        with self._in_use():
            outputs = list(self.instance.transform(signals))
            if len(outputs) != len(signals):
                raise InputError(
                    f"transform gave {len(outputs)} outputs for {len(signals)} signals"
                )
        return outputs

    def transform(self, inputs: Any) -> Any:
        """A representation's outputs."""
        with self._in_use():
            return self.instance.transform(inputs)

    def passed_on(self, training: Training) -> Training:
        """What the next stage learns from, given what this representation learnt from."""
        if self.training_output is not None:
            return replace(training, inputs=self.training_output)
        return replace(training, inputs=self.transform(training.inputs))

    def score(self, inputs: Any, count: int, languages: list[str]) -> np.ndarray:
        """A back-end's (count, languages) scores."""
        with self._in_use():
            if Abilities(self.instance).gives_probabilities:
                probabilities = np.maximum(self.instance.predict_proba(inputs), LEAST_PROBABILITY)
                scores = np.log(probabilities, dtype=float)
            else:
                scores = np.asarray(self.instance.decision_function(inputs), float)
            classes = [str(name) for name in self.instance.classes_]
            if sorted(classes) != languages:
                raise InputError(
                    f"classes_ is {classes}, but the training languages are {languages}"
                )
            if len(classes) == 2 and scores.shape in ((count,), (count, 1)):
                scores = scores.reshape(count, 1) * [-0.5, 0.5]
            if scores.shape != (count, len(classes)):
                expected = (count, len(classes))
                raise InputError(f"expected scores of shape {expected}, found {scores.shape}")
        return scores[:, [classes.index(language) for language in languages]]

    @property
    def notes(self) -> list[str]:
        """The stage's own, and the harness's, less a solver's warning where its own say as much."""
        with blaming(self.stage.name):
            own = Abilities(self.instance).notes
        is_said = any(NOT_CONVERGED in note for note in own)
        return [*own, *(note for note in self.warned if not (is_said and NOT_CONVERGED in note))]

    def record(self) -> StageRecord:
        import pydantic

        can, notes, state = Abilities(self.instance), self.notes, None
        with self._in_use():
            # Through JSON and back now, so that a wrong exhibit fails its stage and not the report.
            adapter = pydantic.TypeAdapter(list[Exhibit])
            given = list(self.instance.exhibits()) if can.has_exhibits else []
            if can.training_curve:
                given.insert(0, epoch_plot("Training curve", "Loss", can.training_curve))
            text = adapter.dump_json(given, warnings=False, fallback=lambda value: value.tolist())
            try:
                state = state_of(self.instance, self.stage, self.seed)
            except Exception as error:
                if is_interruption(error):
                    raise
                notes.append(f"{type(self.instance).__name__} {NOT_SAVED}: {error}.")
            return StageRecord(notes, adapter.validate_json(text), state, self.is_random)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with (
            _calling(self.stage, self.seed, self.draws),
            using_threads(Abilities(self.instance).resources.threads),
        ):
            yield

    def _signal(self, utterance: Utterance) -> Any:
        if self.stage.takes != "audio" or utterance.audio is None:
            signal = utterance.signal(self.stage.takes or "audio", self.stage.stream)
            return read_features(signal) if isinstance(signal, Path) else signal
        rate = Abilities(self.instance).sample_rate
        speech = utterance.speech if utterance.speech and utterance.speech.shortens else None
        if not utterance.effects:
            return read_samples(utterance.audio, rate, speech.kept if speech else None)[0]
        samples = utterance.effects.read(utterance.audio, utterance.source_fingerprint, rate)
        return speech.cut(samples, rate) if speech else samples


def needed_for_training(stage: Stage, seed: int, utterances: list[Utterance]) -> list[Utterance]:
    """Those that a front-end or an effect learns from: all that have its kind of signal, or none."""
    kind = stage.takes or "audio", stage.stream
    usable = [u.offered(*kind) for u in utterances if u.signal(*kind) is not None]
    with _calling(stage, seed, Draws()):
        instance = stage.build(seed)
        can = Abilities(instance)
        skips = not can.learns or (can.may_skip_training and not instance.learns_from(usable))
    return [] if skips else usable


def wanted_resources(stage: Stage) -> Resources:
    """A stage that cannot be built wants nothing: it will fail in its own task."""
    if stage.can.wants_resources:
        with suppress(StageFailure), _calling(stage, 0, Draws()):
            return Abilities(stage.build(0)).resources
    return ONE_THREAD


@contextmanager
def _calling(
    stage: Stage, seed: int, draws: Draws, in_the_key: Collection[Path] = ()
) -> Iterator[None]:
    with blaming(stage.name), stage.running(in_the_key), draws.watching(seed):
        yield


def _fit(instance: Any, method: str, training: Training, **given: Any) -> Any:
    if Abilities(instance).takes_groups(method):
        given["groups"] = np.array(training.speakers)
    return getattr(instance, method)(training.inputs, np.array(training.languages), **given)


def _fit_with_validation(name: str, instance: Any, training: Training, seed: int) -> list[str]:
    """Gives a note if a language has no speaker to spare."""
    if not 0 <= (share := Abilities(instance).validation_share) <= 0.5:
        raise InputError(f"validation_share must be from 0 to 0.5, not {share}")
    is_held, validation = held_out(training.languages, training.speakers, share, seed), None
    if is_held.any():
        held = training.only(is_held)
        validation = Validation(held.inputs, np.array(held.languages), np.array(held.speakers))
    _fit(instance, "fit", training.only(~is_held), validation=validation)
    return unvalidated_notes(name, np.array(training.languages), is_held) if share else []


def _files(stage: Stage, utterances: Sequence[Utterance]) -> set[Path]:
    """Those that a front-end is given to learn from."""
    corpora = [value for value in stage.options.values() if isinstance(value, Corpus)]
    given = [*utterances, *(utterance for corpus in corpora for utterance in corpus.utterances)]
    return {u.audio.path for u in given if u.audio} | {u.features for u in given if u.features}
