"""A trained network: its file, and the frames that it gives for a recording."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

import harness
from harness_acoustics import STATES
from harness_acoustics.model_file import ModelFile
from harness_cnn.features import spectrogram
from harness_cnn.network import Weights, hidden_frames, linear


@dataclass(frozen=True, eq=False)
class CnnModel(ModelFile):
    noun = "convolutional network"

    inventory: harness.Inventory
    """The phones whose states the layer `states` scores. Phone 0 is the pause."""
    weights: Weights
    """The network's, and the layer `axes`: its last frames' principal axes over speech."""
    teacher: str
    speakers: tuple[str, ...]
    """`harness.speaker_hash` of everyone that it, or the model that aligned its data, heard."""

    def frames(self, samples: np.ndarray) -> np.ndarray:
        """(frames, axes) for each 30 ms of speech."""
        return linear(self.weights, "axes", speech_frames(self.weights, samples))

    def arrays(self) -> dict[str, Any]:
        """Arrays, at half precision, and one JSON string: nothing that needs pickle."""
        about = self.inventory.as_json() | {"teacher": self.teacher, "speakers": self.speakers}
        halved = {name: weight.astype(np.float16) for name, weight in self.weights.items()}
        return {"about": json.dumps(about), **halved}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        about = json.loads(str(arrays["about"]))
        weights = {name: arrays[name].astype(np.float32) for name in arrays if name != "about"}
        if "axes.weight" not in weights:
            raise ValueError("it holds another kind of model")
        inventory = harness.Inventory.from_json(about)
        return cls(inventory, weights, about["teacher"], tuple(about["speakers"]))


def speech_frames(weights: Weights, samples: np.ndarray) -> np.ndarray:
    """The network's last frames, wherever a pause is the less likely."""
    frames = hidden_frames(weights, spectrogram(samples))
    posteriors = softmax(linear(weights, "states", frames), axis=1)
    return frames[posteriors[:, :STATES].sum(axis=1) < 0.5]
