"""The network's pass in numpy. `trainable.py` defines the same network in torch.

Two convolutions over time and frequency make a frame of each 30 ms. Residual blocks follow, as in
ConvNeXt: each filters every channel over time, and then mixes the channels.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Weights = dict[str, np.ndarray]
"""By torch's names, and in its layouts."""

STEPS_A_FRAME = 3
FIRST_STRIDE, FIRST_PADDING = (STEPS_A_FRAME, 2), (1, 2)
SECOND_STRIDE, SECOND_PADDING = (1, 2), (1, 1)
"""Each is for time, and for frequency."""
BLOCKS, TAPS = 6, 5
REACH = 2 + BLOCKS * (TAPS // 2)
"""A frame depends on no sound that is more than this many frames away."""
FRAMES_A_PART = 1000


def hidden_frames(weights: Weights, spectrogram: np.ndarray) -> np.ndarray:
    """(frames, width) from (steps, bands). Frame t is centred on step 3t + 1.

    A long recording goes in parts that overlap by `REACH`, so that no frame changes.
    """
    parts = [np.zeros((0, len(weights["project.bias"])), np.float32)]
    for start in range(0, len(spectrogram) // STEPS_A_FRAME, FRAMES_A_PART):
        first, last = max(start - REACH, 0), start + FRAMES_A_PART + REACH
        part = _forward(weights, spectrogram[first * STEPS_A_FRAME : last * STEPS_A_FRAME])
        parts.append(part[start - first :][:FRAMES_A_PART])
    return np.concatenate(parts)


def linear(weights: Weights, name: str, inputs: np.ndarray) -> np.ndarray:
    weight = weights[f"{name}.weight"]
    return inputs @ weight.reshape(len(weight), -1).T + weights[f"{name}.bias"]


def _forward(weights: Weights, spectrogram: np.ndarray) -> np.ndarray:
    maps = _convolution(weights, "first", spectrogram[..., None], FIRST_STRIDE, FIRST_PADDING)
    maps = _convolution(weights, "second", maps, SECOND_STRIDE, SECOND_PADDING)
    frames = linear(weights, "project", maps.reshape(len(maps), -1))
    for block in (f"blocks.{index}" for index in range(BLOCKS)):
        padded = np.pad(frames, ((TAPS // 2, TAPS // 2), (0, 0)))
        taps = weights[f"{block}.filter.weight"].reshape(-1, TAPS).T.copy()
        filtered = np.einsum("fct,tc->fc", sliding_window_view(padded, TAPS, axis=0), taps)
        wide = linear(weights, f"{block}.widen", _normalised(filtered))
        frames += linear(weights, f"{block}.narrow", np.maximum(wide, 0))
    return _normalised(frames)


def _convolution(
    weights: Weights, name: str, maps: np.ndarray, stride: tuple[int, int], padding: tuple[int, int]
) -> np.ndarray:
    """With its ReLU, on (time, frequency, channels)."""
    padded = np.pad(maps, [(width, width) for width in (*padding, 0)])
    windows = sliding_window_view(padded, weights[f"{name}.weight"].shape[2:], axis=(0, 1))
    windows = windows[:: stride[0], :: stride[1]]
    times, bands = windows.shape[:2]
    outputs = linear(weights, name, windows.reshape(times * bands, -1))
    return np.maximum(outputs, 0).reshape(times, bands, -1)


def _normalised(frames: np.ndarray) -> np.ndarray:
    """Layer normalisation, with no gain or bias."""
    centred = frames - frames.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-5)
