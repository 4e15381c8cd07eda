"""A network that names each frame's phone state: its file, and decoding with it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import harness
from harness_acoustics import STATES
from harness_acoustics.model_file import ModelFile
from harness_hybrid.network import Layers, activations

STAY, ENTRY = 0.6, -1.0
"""Every state's self-loop probability, and the log-probability of entering a phone."""


@dataclass(frozen=True, eq=False)
class StateClassifier(ModelFile):
    """Class `STATES × p + s` is state s of phone p. Phone 0 is the pause."""

    noun = "phone classifier"

    inventory: harness.Inventory
    layers: Layers
    log_priors: np.ndarray
    mean: np.ndarray
    axes: np.ndarray
    """(units, axes): the last hidden layer's principal axes over speech, about `mean`."""
    inputs: str
    """Names the features that it was trained on."""
    speakers: tuple[str, ...]
    """`harness.speaker_hash` of everyone that it, or the model that aligned its data, heard."""

    def recognise(self, parts: Iterable[np.ndarray], repeat: int = 1) -> harness.Phones:
        """Decode each part of a recording in turn. An input frame lasts `repeat` × 10 ms."""
        from harness_acoustics.phone_loop import as_phones, search

        size = len(self.inventory)
        stay, move = (np.full((STATES, size), np.log(p), np.float32) for p in (STAY, 1 - STAY))
        ratios = (activations(self.layers, inputs)[-1] - self.log_priors for inputs in parts)
        emitted = (r.reshape(-1, size, STATES).transpose(0, 2, 1).repeat(repeat, 0) for r in ratios)
        return as_phones(self.inventory, *search(emitted, stay, move, ENTRY))

    def speech_frames(self, inputs: np.ndarray) -> np.ndarray:
        """(frames, axes): the last hidden layer, wherever a pause is the less likely."""
        *_, hidden, log_posteriors = activations(self.layers, inputs)
        is_speech = np.exp(log_posteriors[:, :STATES]).sum(axis=1) < 0.5
        return (hidden[is_speech] - self.mean) @ self.axes

    def arrays(self) -> dict[str, Any]:
        """Arrays, at half precision, and one JSON string: nothing that needs pickle."""
        about = {"inputs": self.inputs, "speakers": self.speakers, "layers": len(self.layers)}
        tables = {"log_priors": self.log_priors, "mean": self.mean, "axes": self.axes}
        tables |= {f"layer{index}": layer for index, layer in enumerate(self.layers)}
        halved = {name: table.astype(np.float16) for name, table in tables.items()}
        return {"about": json.dumps(self.inventory.as_json() | about), **halved}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        about = json.loads(str(arrays["about"]))
        inventory = harness.Inventory.from_json(about)
        names = ["log_priors", "mean", "axes", *(f"layer{n}" for n in range(about["layers"]))]
        priors, mean, axes, *layers = (arrays[name].astype(np.float32) for name in names)
        if not layers or layers[-1].shape[1] != STATES * len(inventory):
            raise ValueError("its outputs are not its phones' states")
        return cls(inventory, layers, priors, mean, axes, about["inputs"], tuple(about["speakers"]))
