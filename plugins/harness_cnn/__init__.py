"""A small convolutional network that learnt to imitate Whisper's encoder, and runs in numpy."""

import harness
from harness_cnn.front_end import CnnFrames

__all__ = ["CnnFrames"]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"cnn-frames": CnnFrames}
