"""A hybrid recognizer: a small network scores the HMM states, and a phone loop decodes."""

import harness
from harness_hybrid.augment import perturb
from harness_hybrid.classifier import StateClassifier
from harness_hybrid.front_ends import MlpFrames, MlpPhones
from harness_hybrid.ready_classifier import ReadyClassifier
from harness_hybrid.training import train_classifier

__all__ = [
    "MlpFrames",
    "MlpPhones",
    "ReadyClassifier",
    "StateClassifier",
    "perturb",
    "train_classifier",
]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"mlp-phones": MlpPhones, "mlp-frames": MlpFrames}
