"""The MLP as a front-end: its phones, or its last hidden layer."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

import harness
from harness_hybrid.ready_classifier import ReadyClassifier


class _Mlp(ReadyClassifier):
    shipped: ClassVar[Path] = Path(__file__).with_name("classifier.npz")

    def inputs(self) -> str:
        from harness_hybrid.features import NAME

        return NAME


class MlpPhones(_Mlp):
    """Phones from an MLP on stacked MFCCs, trained with changes of speed, noise and echo."""

    gives: ClassVar[str] = "phones"

    def transform(self, signals: Sequence[np.ndarray]) -> list[harness.Phones]:
        from harness_hybrid.features import stacked_mfcc

        return [self.classifier_.recognise(stacked_mfcc(samples)) for samples in signals]


class MlpFrames(_Mlp):
    """The last hidden layer of the network of `mlp-phones`, for every 20 ms of speech."""

    gives: ClassVar[str] = "frames"

    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        from harness_hybrid.features import stacked_mfcc

        return [
            np.concatenate([self.classifier_.speech_frames(x[::2]) for x in stacked_mfcc(samples)])
            for samples in signals
        ]
