"""A hybrid recognizer: a small network scores the HMM states, and `upr`'s phone loop decodes."""

import harness
from harness_hybrid.front_ends import MlpFrames, MlpPhones


@harness.hookimpl
def harness_front_ends() -> dict[str, type]:
    return {"mlp-phones": MlpPhones, "mlp-frames": MlpFrames}
