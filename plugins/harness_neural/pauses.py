"""Dropping the quiet stretches of a recording, which cost a network as much time as its speech."""

import numpy as np

FRAME_SECONDS = 0.02
QUIET_SHARE = 0.35
"""Of the way, in decibels, from the recording's quiet frames to its loud ones."""
LEAST_RANGE = 12
"""Decibels. With less, noise hides the weaker speech, which would go with the pauses."""
WIDEST_RANGE = 50
"""Decibels. Digital silence would otherwise put the threshold under every other pause."""
MARGIN = 3
"""Frames that stay on each side of a loud one."""


def without_pauses(samples: np.ndarray, rate: int) -> np.ndarray:
    """The rest, joined. It does not depend on the recording's level, and is never emptied."""
    from scipy.ndimage import maximum_filter1d

    size = round(FRAME_SECONDS * rate)
    if len(samples) < size:
        return samples
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    # The samples' differences, since hum and rumble are loud in a pause too.
    levels = 10 * np.log10(np.square(np.diff(frames)).mean(axis=1) + 1e-20)
    quiet, loud = np.percentile(levels, [10, 95])
    if loud - quiet < LEAST_RANGE:
        return samples
    threshold = loud - (1 - QUIET_SHARE) * min(loud - quiet, WIDEST_RANGE)
    return frames[maximum_filter1d(levels >= threshold, 2 * MARGIN + 1)].ravel()
