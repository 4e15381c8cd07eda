"""Networks that are trained on the corpus: x-vectors, ECAPA, and bases for your own module."""

import harness
from harness_networks.baselines import Ecapa, XVector
from harness_networks.stages import Classifier, Embedder

__all__ = ["Classifier", "Ecapa", "Embedder", "XVector"]


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {"x-vector": XVector, "ecapa": Ecapa}
