"""Any language classifier of transformers, such as MMS-LID: its own score for each of its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from harness_neural.audio_parts import LONGEST_PART, log_posteriors, parts
from harness_neural.pretrained import (
    Checkpoint,
    ModelFrontEnd,
    load_network,
    load_part,
    loading,
    one_thread,
    read_json,
)


@dataclass
class AudioClassifier(ModelFrontEnd):
    """Log-posteriors in the order of `score_labels`. Each clip goes through the network alone."""

    gives: ClassVar[str] = "vectors"

    model: str = "facebook/mms-lid-126"
    """A name on Hugging Face."""

    def check_before_run(self, languages: list[str]) -> None:
        self.score_labels()

    def score_labels(self) -> list[str]:
        checkpoint = self.checkpoint
        with loading(checkpoint.source):
            config = read_json(checkpoint, "config.json")
            kinds = config.get("architectures") or []
            if kinds and not any(kind.endswith("Classification") for kind in kinds):
                raise ValueError(f"it is a {kinds[0]}, not a classifier")
            # transformers writes no labels where they are its own defaults.
            labels = config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
            return [str(labels[key]) for key in sorted(labels, key=int)]

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        network, extractor = _load(self.checkpoint)
        rate, longest = extractor.sampling_rate, _window(network.config, extractor)

        def logits(part: np.ndarray) -> np.ndarray:
            inputs = extractor(part, sampling_rate=rate, return_tensors="pt").to(network.device)
            return network(**inputs).logits[0].cpu().numpy()

        return [
            log_posteriors(
                [logits(part) for part in parts(samples, self.sample_rate, rate, longest)]
            )
            for samples in signals
        ]


def _window(config: Any, extractor: Any) -> float:
    """In seconds. The extractors of Whisper and of AST drop what is past theirs."""
    if config.model_type == "audio-spectrogram-transformer":
        return extractor.max_length / 100
    return getattr(extractor, "chunk_length", LONGEST_PART)


@cache
def _load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    from transformers import AutoFeatureExtractor, AutoModelForAudioClassification

    with loading(checkpoint.source):
        network = load_network(AutoModelForAudioClassification, checkpoint, or_bin=True)
        return network, load_part(AutoFeatureExtractor, checkpoint)
