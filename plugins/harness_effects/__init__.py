"""Effects on the sound: noise, reverberation, codecs and changes of speed."""

import harness
from harness_effects.codec import Codec
from harness_effects.noise import Noise
from harness_effects.reverb import Reverb
from harness_effects.speed import Speed

__all__ = ["Codec", "Noise", "Reverb", "Speed"]


@harness.hookimpl
def harness_effects() -> dict[str, type[harness.Effect]]:
    return {"noise": Noise, "reverb": Reverb, "codec": Codec, "speed": Speed}
