"""Front-ends on one Whisper checkpoint: phones, its layers pooled, and its own language scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Interval

import harness
from harness_hybrid import ReadyClassifier
from harness_neural.pauses import without_pauses
from harness_neural.pretrained import Checkpoint, ModelFrontEnd, Pretrained, one_thread
from harness_neural.zero_shot import whisper_labels

if TYPE_CHECKING:
    from harness_neural.whisper import Pooled, Whisper

Precision = Literal["float32", "int8"]


def _whisper(checkpoint: Checkpoint, precision: str = "float32") -> Whisper:
    from harness_neural.whisper import load_whisper

    return load_whisper(checkpoint, precision)


@dataclass
class _OnWhisper(Pretrained):
    requires: ClassVar[tuple[str, ...]] = (*Pretrained.requires, "onnx", "onnxruntime")


@dataclass
class WhisperPhones(ReadyClassifier, _OnWhisper):
    """A linear phone classifier on Whisper's encoder, decoded with the phone loop of `upr`."""

    gives: ClassVar[str] = "phones"
    shipped: ClassVar[Path] = Path(__file__).with_name("classifier.npz")

    def inputs(self) -> str:
        return _whisper(self.checkpoint).name

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[harness.Phones]:
        from harness_neural.whisper import STEPS_A_FRAME

        frames = (
            _whisper(self.checkpoint).frames(samples, self.sample_rate) for samples in signals
        )
        return [self.classifier_.recognise(parts, STEPS_A_FRAME) for parts in frames]


@dataclass
class _WhisperVectors(_OnWhisper, ModelFrontEnd):
    gives: ClassVar[str] = "vectors"

    precision: Precision = field(default="float32", kw_only=True)
    """`int8` is quicker on a processor, and changes the vectors a little."""


@dataclass
class WhisperEmbedding(_WhisperVectors):
    """Whisper's layers, pooled over time. The network runs on the clip's own length, not 30 s."""

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        each = _whisper(self.checkpoint, self.precision).pooled(signals, self.sample_rate)
        return [np.concatenate([one.means, one.states], axis=None) for one in each]


class WhisperLanguages(_WhisperVectors):
    """Whisper's own language detection: a score for each language that it knows."""

    def score_labels(self) -> list[str]:
        return whisper_labels(self.checkpoint)

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        whisper = _whisper(self.checkpoint, self.precision)
        return [whisper.language_scores(samples, self.sample_rate) for samples in signals]


@dataclass
class WhisperSummary(_WhisperVectors):
    """Whisper's later layers and then its language scores, from a recording without its pauses."""

    precision: Precision = field(default="int8", kw_only=True)
    tempo: Annotated[float, Interval(ge=1, le=2)] = field(default=1.0, kw_only=True)
    """The network hears the speech as this much quicker, at the same pitch, in as much less time."""

    def score_labels(self) -> list[str]:
        return whisper_labels(self.checkpoint)

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        from harness_neural.whisper import Window

        whisper = _whisper(self.checkpoint, self.precision)
        spoken = (without_pauses(samples, self.sample_rate) for samples in signals)
        window = Window(stretch=8, tempo=self.tempo)
        return [_summary(one) for one in whisper.pooled(spoken, self.sample_rate, window)]


def _summary(pooled: Pooled) -> np.ndarray:
    """The other layers add nothing on dev."""
    count = len(pooled.means)
    layers = pooled.means[count // 4 :], pooled.spreads[count // 2 :], pooled.states[-1]
    return np.concatenate([*layers, pooled.language_scores], axis=None)
