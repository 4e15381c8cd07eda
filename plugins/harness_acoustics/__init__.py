"""A library for phone recognizers: MFCCs, the phone loop, and model files with their build command.

Its modules are all public, and it has no hooks. `mfcc`, `viterbi` and `phone_loop` are slow to
import, so a stage imports them inside the methods that need them.
"""

RATE = 8000
"""Samples a second."""
FRAME_SECONDS = 0.01
STATES = 3
"""Of each phone's left-to-right HMM."""
IMPOSSIBLE = -1e30
"""A log-probability of nothing. It is finite, so that sums and differences never give NaN."""
