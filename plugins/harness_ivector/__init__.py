"""I-vectors: a universal background model, and the total variability of its means."""

import harness
from harness_ivector.representation import IVectors

__all__ = ["IVectors"]


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {"i-vector": IVectors}
