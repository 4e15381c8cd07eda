"""Every state's log-likelihood for every frame: matrix products and a fused log-sum-exp."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, int32, njit
from numba.extending import intrinsic

from harness_acoustics import IMPOSSIBLE

FRAMES_A_BLOCK = 512
STATES_A_BLOCK = 16
"""A block's products stay in the processor's cache until they are summed."""
BITS_A_NAT = 1.44269504
LANES = 16
"""Frames are padded to a multiple of this, so that no loop has a slow scalar tail."""


class Mixtures:
    """`PhoneModels.gaussians`, or some of its phones, laid out for speed."""

    def __init__(self, gaussians: np.ndarray) -> None:
        terms, mixtures, *self._shape = gaussians.shape
        by_state = gaussians.reshape(terms, mixtures, -1).T * BITS_A_NAT
        by_state = np.pad(by_state, [(0, 0), (0, -mixtures % 4), (0, 0)])
        by_state[:, mixtures:, -1] = IMPOSSIBLE
        # A rare phone's unused Gaussians are skipped, in fours.
        fours = by_state.reshape(len(by_state), -1, 4, terms)
        used = (fours[..., -1] > IMPOSSIBLE / 2).any(axis=-1)
        self._coefficients = fours[used].reshape(-1, terms)
        self._edges = np.r_[0, 4 * used.sum(axis=1).cumsum()]

    def emissions(self, features: np.ndarray) -> np.ndarray:
        """(frames, states, phones) float32."""
        (count, size), edges = features.shape, self._edges
        emitted = np.empty((count, len(edges) - 1), np.float32)
        blocks = max(-(-count // FRAMES_A_BLOCK), 1)
        width = max(-(-count // (blocks * LANES)), 1) * LANES
        expanded = np.ones((2 * size + 1, width), np.float32)
        products = np.empty((STATES_A_BLOCK * np.diff(edges).max(), width), np.float32)
        peaks, sums = np.empty((2, len(edges) - 1, width), np.float32)
        for start in range(0, count, width):
            frames = features[start : start + width]
            expanded[:size, : len(frames)] = frames.T
            np.square(expanded[:size], out=expanded[size:-1])
            for state in range(0, len(edges) - 1, STATES_A_BLOCK):
                some = edges[state : state + STATES_A_BLOCK + 1]
                rows = self._coefficients[some[0] : some[-1]]
                np.dot(rows, expanded, out=products[: len(rows)])
                _sum_exp2(products, some, peaks[state:], sums[state:])
            peaks += np.log2(sums, out=sums)
            peaks *= np.float32(1 / BITS_A_NAT)
            emitted[start : start + width] = peaks[:, : len(frames)].T
        return emitted.reshape(count, *self._shape)


@intrinsic
def _float_from_bits(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.FloatType())

    return float32(int32), generate


@njit(cache=True, fastmath=True, inline="always")
def _exp2(power: Any) -> Any:
    """2^x = 2^whole × 2^part within 1e-4: the first is a float's exponent, the second a cubic."""
    power = power if power > float32(-60) else float32(-60)
    whole = np.floor(power)
    part = power - whole
    cubic = float32(0.69511664) + part * (float32(0.22764542) + part * float32(0.07706669))
    bits = int32(whole * float32(1 << 23) + float32(127 << 23))
    return _float_from_bits(bits) * (float32(1) + part * cubic)  # type: ignore[call-arg]


@njit(cache=True, fastmath=True, inline="always")
def _larger(a: Any, b: Any) -> Any:
    return a if a > b else b


@njit(cache=True, fastmath=True, nogil=True)
def _sum_exp2(products: np.ndarray, edges: np.ndarray, peaks: np.ndarray, sums: np.ndarray) -> None:
    """Over each state's rows, four at a time: the peak, and the sum of 2^(product - peak)."""
    frames = products.shape[1]
    for state in range(len(edges) - 1):
        first, last = edges[state] - edges[0], edges[state + 1] - edges[0]
        peak, total = peaks[state], sums[state]
        for t in range(frames):
            peak[t], total[t] = products[first, t], 0
        for m in range(first, last, 4):
            a, b, c, d = products[m], products[m + 1], products[m + 2], products[m + 3]
            for t in range(frames):
                peak[t] = _larger(_larger(_larger(a[t], b[t]), _larger(c[t], d[t])), peak[t])
        for m in range(first, last, 4):
            a, b, c, d = products[m], products[m + 1], products[m + 2], products[m + 3]
            for t in range(frames):
                top = peak[t]
                total[t] += (
                    _exp2(a[t] - top) + _exp2(b[t] - top) + _exp2(c[t] - top) + _exp2(d[t] - top)
                )
