"""The convolutional network as a front-end."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

import harness
from harness_acoustics import RATE

if TYPE_CHECKING:
    from harness_cnn.model import CnnModel

SHIPPED = Path(__file__).with_name("network.npz")


@dataclass
class CnnFrames:
    """The last layer of a small network that imitates Whisper's encoder, for every 30 ms of speech."""

    takes: ClassVar[str] = "audio"
    gives: ClassVar[str] = "frames"
    sample_rate: ClassVar[int] = RATE

    network: Path | None = None
    """A network that you built, in place of the shipped one."""

    def learns_from(self, utterances: Sequence[harness.Utterance]) -> bool:
        return False

    def heard_speakers(self, utterances: Sequence[harness.Utterance]) -> set[str]:
        return set(self._read().speakers)

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        self.model_ = self._read()
        self.notes_ = [
            f"The network is the one saved in {self.network.name}."
            if self.network
            else "The network is the shipped one, trained on Common Voice in 24 locales."
            " One of them, zh-TW, is Mandarin.",
            f"It learnt to imitate {self.model_.teacher}, whose own speakers the audit cannot know.",
        ]
        return self

    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self.model_.frames(samples) for samples in signals]

    def save(self) -> dict[str, Any]:
        return self.model_.arrays()

    def load(self, state: dict[str, Any]) -> None:
        from harness_cnn.model import CnnModel

        self.model_ = CnnModel.from_arrays(state)

    def _read(self) -> CnnModel:
        from harness_cnn.model import CnnModel

        return CnnModel.read(self.network or SHIPPED)
