"""The network's input: log mel energies, every 10 ms."""

import numpy as np

from harness_acoustics import RATE
from harness_acoustics.mfcc import is_loud, log_mel, mel_filters

BANDS, LOWEST_HERTZ, HIGHEST_HERTZ = 40, 60, 3800
SPREAD = 2
"""About the standard deviation of a band's log energy in speech."""


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """(steps, bands), less each band's mean over the loud steps."""
    energies = log_mel(samples, RATE, mel_filters(RATE, BANDS, LOWEST_HERTZ, HIGHEST_HERTZ))
    if len(energies):
        energies -= energies[is_loud(energies.mean(axis=1))].mean(axis=0, dtype=float)
    return energies / SPREAD
