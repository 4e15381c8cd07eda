"""Three front-ends on one Whisper checkpoint: phones, an embedding, and its own language scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Ge

import harness
from harness_hybrid import ReadyClassifier
from harness_neural.pretrained import Checkpoint, Pretrained, one_thread
from harness_neural.zero_shot import whisper_labels

if TYPE_CHECKING:
    from harness_neural.whisper import Whisper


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
class _WhisperVectors(_OnWhisper, harness.Saveable):
    gives: ClassVar[str] = "vectors"

    sample_rate: Annotated[int, Ge(4000)] = 8000
    """The audio is brought to this rate, and only then to Whisper's 16 kHz."""


@dataclass
class WhisperEmbedding(_WhisperVectors):
    """Whisper's layers, pooled over time. The network runs on the clip's own length, not 30 s."""

    precision: Literal["float32", "int8"] = field(default="float32", kw_only=True)
    """`int8` is quicker on a processor, and changes the vectors a little. A GPU ignores it."""

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        return _whisper(self.checkpoint, self.precision).embeddings(signals, self.sample_rate)


class WhisperLanguages(_WhisperVectors):
    """Whisper's own language detection: a score for each language that it knows."""

    def score_labels(self) -> list[str]:
        return whisper_labels(self.checkpoint)

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        whisper = _whisper(self.checkpoint)
        return [whisper.language_scores(samples, self.sample_rate) for samples in signals]
