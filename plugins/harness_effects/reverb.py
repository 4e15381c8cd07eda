"""Reverberation, by convolving with a simulated or a measured impulse response."""

from dataclasses import dataclass, replace

import numpy as np

import harness
from harness_effects.ranges import Range, check_range, draw
from harness_effects.signals import with_power

USUAL_RT60: harness.Seconds = 0.5


@dataclass
class Reverb:
    """The sound keeps its length, its power and its timing."""

    rt60: Range | None = None
    """Seconds in which a simulated room's echoes fall by 60 dB."""
    responses: harness.Sounds | None = None

    def __post_init__(self) -> None:
        if self.rt60 is not None:
            check_range("rt60", self.rt60, 0.05, 10)
            if self.responses:
                raise harness.InputError("give either rt60 or responses")

    def apply(self, samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        if self.responses:
            response = _measured(self.responses, rate, random)
        else:
            response = _simulated(draw(self.rt60 or USUAL_RT60, random), rate, random)
        direct = int(np.abs(response).argmax())
        heard = _convolved(samples, response[: direct + len(samples)], direct)
        return with_power(heard, float(samples.var()))


def _convolved(samples: np.ndarray, response: np.ndarray, start: int) -> np.ndarray:
    """As many samples as were given, from `start`. Overlap-save is twice as fast as scipy's routes."""
    from scipy import fft

    overlap = len(response) - 1
    size = fft.next_fast_len(2 * len(response), real=True)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (overlap, 2 * size)), size)
    spectra = fft.rfft(windows[start : start + len(samples) : size - overlap])
    spectra *= fft.rfft(response, size)
    return fft.irfft(spectra, size)[:, overlap:].ravel()[: len(samples)]


def _simulated(rt60: harness.Seconds, rate: int, random: np.random.Generator) -> np.ndarray:
    """Polack's model: the direct sound, then decaying Gaussian noise with as much energy."""
    length = round(rt60 * rate)
    tail = random.standard_normal(length, np.float32)
    tail *= np.exp(np.linspace(0, np.log(1e-3), length, dtype=np.float32))
    return np.insert(tail / np.linalg.norm(tail), 0, 1)


def _measured(responses: harness.Sounds, rate: int, random: np.random.Generator) -> np.ndarray:
    """One microphone's, since a mix of several would be a comb filter."""
    chosen = responses.recordings[random.integers(len(responses.recordings))]
    return harness.read_audio(replace(chosen, channel=0), rate)
