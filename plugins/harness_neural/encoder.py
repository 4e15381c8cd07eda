"""Chosen layers of a speech encoder of the wav2vec2 family, pooled or as frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, MinLen

import harness
from harness_neural.audio_parts import LONGEST_PART, parts
from harness_neural.pretrained import (
    Checkpoint,
    ModelFrontEnd,
    load_network,
    load_part,
    loading,
    one_thread,
    read_json,
)

Layer = Annotated[int, Ge(0)]


@dataclass
class Encoder(ModelFrontEnd):
    """The layers' values stand side by side. Each clip goes through the network alone."""

    model: str = "facebook/wav2vec2-base-960h"
    """A name on Hugging Face. This one heard only English; a multilingual one suits better."""
    layers: Layer | Annotated[list[Layer], MinLen(1)] | None = None
    """1 is the first transformer layer, and 0 is its input. By default, the middle one."""
    pooling: Literal["mean", "mean-std", "frames"] = "mean"

    @property
    def gives(self) -> str:
        return "frames" if self.pooling == "frames" else "vectors"

    def check_before_run(self, languages: list[str]) -> None:
        self._chosen()

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        layers = self._chosen()
        network, extractor = _load(self.checkpoint, max(1, *layers))

        def frames(samples: np.ndarray) -> Iterator[np.ndarray]:
            rate = extractor.sampling_rate
            for part in parts(samples, self.sample_rate, rate, LONGEST_PART):
                inputs = extractor(part, sampling_rate=rate, return_tensors="pt").to(network.device)
                found = network(**inputs, output_hidden_states=True)
                yield np.hstack([found.hidden_states[n][0].cpu().numpy() for n in layers])

        return [self._pooled(frames(samples)) for samples in signals]

    def _pooled(self, by_part: Iterable[np.ndarray]) -> np.ndarray:
        """From each part's (frames, width). For a vector, only one part is held at a time."""
        if self.pooling == "frames":
            return np.concatenate(list(by_part))
        counts, means, variances = zip(
            *((len(one), one.mean(0, float), one.var(0, float)) for one in by_part), strict=True
        )
        mean = np.average(means, 0, counts)
        if self.pooling == "mean":
            return mean.astype(np.float32)
        variance = np.average(np.square(means - mean) + variances, 0, counts)
        return np.concatenate([mean, np.sqrt(variance)], dtype=np.float32)

    def _chosen(self) -> list[int]:
        checkpoint = self.checkpoint
        with loading(checkpoint.source):
            config = read_json(checkpoint, "config.json")
            if config.get("model_type") == "whisper":
                raise ValueError("for Whisper's layers, use the front-end `whisper-embedding`")
            if not config.keys() & {"conv_dim", "feature_projection_input_dim"}:
                raise ValueError("it is no speech encoder of the wav2vec2 family")
        depth = config["num_hidden_layers"]
        if self.layers is None:
            return [(depth + 1) // 2]
        layers = [self.layers] if isinstance(self.layers, int) else self.layers
        if max(layers) > depth:
            raise harness.InputError(
                f"layers: the model has {depth}, so there is no layer {max(layers)}"
            )
        return layers


@cache
def _load(checkpoint: Checkpoint, depth: int) -> tuple[Any, Any]:
    """Later layers, and any adapter after them, are neither loaded nor run."""
    from transformers import AutoConfig, AutoFeatureExtractor, AutoModel

    with loading(checkpoint.source):
        config = load_part(AutoConfig, checkpoint)
        config.num_hidden_layers, config.add_adapter = depth, False
        network = load_network(AutoModel, checkpoint, or_bin=True, config=config)
        return network, load_part(AutoFeatureExtractor, checkpoint)
