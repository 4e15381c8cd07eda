"""Small made-up data in three languages, and the stages around one, on which to check it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.corpus import TEXT_STREAM, Audio, Utterance
from harness.data.errors import InputError, StageFailure
from harness.data.phones import Alphabet, Inventory, Labels, Phones
from harness.files.audio import read_audio
from harness.stages.abilities import Abilities
from harness.stages.effects import EffectChain
from harness.stages.fitted import FittedStage, Training
from harness.stages.inputs import batch_of
from harness.stages.labels import wants_labels
from harness.stages.pipeline import FittedPipeline
from harness.stages.registry import Kind, Registry
from harness.stages.stage import Stage
from harness.stages.state import NOT_SAVED

LANGUAGES = ["de", "en", "es"]
SYMBOLS = ("sil", "a", "i", "u", "p", "t", "s", "n")
ALPHABET = Alphabet("ipa", {symbol: symbol for symbol in SYMBOLS[1:]}, frozenset({"sil"}))
RATE, SAMPLES_A_PHONE = 8000, 640

Apply = Callable[[list[Any]], list[np.ndarray]]
"""From inputs to an array for each."""


class Bench:
    def __init__(self, stage: Stage, registry: Registry, folder: Path) -> None:
        if wants_labels(stage):
            labels = [*LANGUAGES, *SYMBOLS[len(LANGUAGES) :]]
            stage = Stage(stage.type, {**stage.options, "labels": labels})
        self.stage, self._registry, self._folder = stage, registry, folder
        self._rng = np.random.default_rng(0)
        is_scikit_learns = stage.type.cls.__module__.startswith("sklearn.")
        takes = stage.takes or (
            "vectors" if stage.type.kind == "back_end" or is_scikit_learns else "phones"
        )
        self._takes_utterances = stage.type.kind in ("front_end", "effect", "speech_detector")
        is_plain = self._takes_utterances or takes in ("phones", "frames", "vectors")
        self._before = None if is_plain else self._neighbour("representation", "phones", takes)
        self._takes = takes if is_plain else "phones"
        self._languages = LANGUAGES * 12
        self._train = [self._input(language, 20 + n) for n, language in enumerate(self._languages)]
        self.test = [self._input(language, 10 + 3 * n) for n, language in enumerate(LANGUAGES * 3)]
        self.short = [self._input("en", length) for length in (1, 2, 3)]
        if stage.type.kind in ("effect", "speech_detector"):
            *others, self.silence = self._unusual_sounds()
            self.test += [*others, self.silence]

    def _neighbour(self, kind: Kind, takes: str | None, gives: str | None = None) -> Stage:
        for stage in (
            Stage(stage_type, {}) for stage_type in self._registry.types if stage_type.kind == kind
        ):
            if (stage.takes, stage.gives) == (takes, gives) and takes:
                return stage
        wanted = f"gives {gives}" if gives else f"takes {takes or 'its output'}"
        raise InputError(f"checking '{self.stage.name}' needs a {kind} that {wanted}")

    def _input(self, language: str, length: int) -> Any:
        """Each language favours its own phones."""
        habits = np.random.default_rng(LANGUAGES.index(language)).dirichlet([2] * len(SYMBOLS))
        ids = np.r_[1, self._rng.choice(len(SYMBOLS), length - 1, p=habits)].astype(np.int32)
        frames = 6 * np.eye(len(SYMBOLS))[ids] + self._rng.normal(-60, 1, (length, len(SYMBOLS)))
        times = (np.arange(length)[:, None] + [0, 1]) * SAMPLES_A_PHONE / RATE
        if self._takes_utterances:
            utterance = self._utterance(language, ids, frames, times)
            return _in_stream(utterance, self.stage.stream)
        if self._takes == "phones":
            return Phones(Inventory(SYMBOLS, ALPHABET), ids, times, frames.astype(np.float32))
        return frames + 60 if self._takes == "frames" else np.exp(frames / 3 + 20).mean(axis=0)

    def _utterance(
        self, language: str, ids: np.ndarray, frames: np.ndarray, times: np.ndarray
    ) -> Utterance:
        import soundfile

        stem = self._folder / str(self._rng.integers(1 << 62))
        hertz = np.repeat(300 + 400 * ids, SAMPLES_A_PHONE)
        samples = np.sin(2 * np.pi * hertz.cumsum() / RATE) / 4 + self._rng.normal(
            0, 0.02, len(hertz)
        )
        samples = samples[:40] if len(ids) == 1 else samples
        soundfile.write(stem.with_suffix(".wav"), samples, RATE)
        np.save(
            stem.with_suffix(".npy"), np.exp(frames) / np.exp(frames).sum(axis=1, keepdims=True)
        )
        return Utterance(
            id=stem.name,
            language=language,
            audio=Audio(stem.with_suffix(".wav")),
            speaker=stem.name,
            split="train",
            labels=Labels(tuple(SYMBOLS[i] for i in ids), ALPHABET, times),
            features=stem.with_suffix(".npy"),
            words="".join(SYMBOLS[i] if i else " " for i in ids),
            seconds=len(samples) / RATE,
            recording=stem.name,
        )

    def _unusual_sounds(self) -> list[Utterance]:
        """An effect gets each recording at its own rate, and gets the silent ones too."""
        import soundfile

        utterances = [self._input("en", 5) for _ in range(3)]
        for u, rate, level in zip(utterances, (16_000, 44_100, RATE), (0.1, 0.1, 0), strict=True):
            soundfile.write(u.audio.path, self._rng.normal(0, level, round(u.seconds * rate)), rate)
        return utterances

    def effects(self) -> EffectChain:
        return EffectChain.fit([self.stage], 0, self._train)

    def fit(self, reload: bool = False) -> Apply:
        """Fit the stage anew; with `reload`, then save it and load it into another."""
        if self.stage.type.kind == "effect":
            chain = self.effects()
            return lambda some: [chain.read(u.audio, u.source_fingerprint, RATE) for u in some]
        if self.stage.type.kind == "speech_detector":
            step = FittedStage.fit(self.stage, 0, Training([]))
            rate = Abilities(step.instance).sample_rate
            return lambda some: [step.detect(read_audio(u.audio, rate)) for u in some]
        pipeline, position = self._pipeline()
        if reload:
            pipeline = _reloaded(pipeline, position)

        def apply(some: list[Any]) -> list[np.ndarray]:
            last = pipeline.steps[-1]
            if self._takes_utterances:
                return _arrays(last.decode(some), len(some))
            batch = pipeline.transform(batch_of(some))
            if last.stage.type.kind == "back_end":
                return _arrays(pipeline.score(batch, LANGUAGES), len(some))
            return _arrays(batch.inputs, len(some))

        return apply

    def offers_saving(self) -> bool:
        """False if it learns, and has neither a `save` nor a kind of state that needs none."""
        if self.stage.can.saves:
            return True
        try:
            pipeline, position = self._pipeline()
            record = pipeline.steps[position].record()
        except StageFailure, InputError:  # the other checks report it
            return True
        return record.state is not None or any(NOT_SAVED in note for note in record.notes)

    def _pipeline(self) -> tuple[FittedPipeline, int]:
        """The stage, newly fitted with the neighbours that it needs, and its place among them."""
        inputs = self._train if self._takes_utterances else batch_of(self._train).inputs
        speakers = [str(number) for number in range(len(self._train))]
        pipeline = FittedPipeline(learnt_from=Training(inputs, self._languages, speakers))
        if self._before:
            pipeline = pipeline.fit(self._before, 0)
        position, pipeline = len(pipeline.steps), pipeline.fit(self.stage, 0)
        if self.stage.type.kind == "representation" and _is_opaque(pipeline.next_training.inputs):
            pipeline = pipeline.fit(self._neighbour("back_end", self.stage.gives), 0)
        return pipeline, position


def _in_stream(utterance: Utterance, name: str | None) -> Utterance:
    """So that a front-end finds its signal, whichever stream it names."""
    if name == TEXT_STREAM:
        return replace(utterance, text=utterance.words)
    return replace(utterance, streams={name: utterance.stream(None)}) if name else utterance


def _is_opaque(outputs: Any) -> bool:
    """Only a back-end can read it."""
    return not (isinstance(outputs, Sequence) or hasattr(outputs, "shape"))


def _reloaded(pipeline: FittedPipeline, position: int) -> FittedPipeline:
    steps, record = list(pipeline.steps), pipeline.save()[position]
    if record.state is None:
        raise InputError(record.notes[-1])
    steps[position] = FittedStage.load(steps[position].stage, 0, record.state)
    return FittedPipeline(tuple(steps))


def _arrays(outputs: Any, count: int) -> list[np.ndarray]:
    rows = list(outputs.toarray() if hasattr(outputs, "toarray") else outputs)
    if len(rows) != count:
        raise InputError(f"it gave {len(rows)} outputs for {count} inputs")
    rows = [row.toarray() if hasattr(row, "toarray") else row for row in rows]
    rows = [list(row.encode()) if isinstance(row, str) else row for row in rows]
    return [np.asarray(row.posteriors() if isinstance(row, Phones) else row, float) for row in rows]
