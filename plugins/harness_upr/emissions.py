"""Every state's log-likelihood for every frame: one matrix product and a fused log-sum-exp."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, int32, njit
from numba.extending import intrinsic

from harness_upr.model import expand

FRAMES_A_BLOCK = 256
"""A block's products stay in the processor's cache until they are summed."""


def emissions(gaussians: np.ndarray, features: np.ndarray) -> np.ndarray:
    """(frames, states, phones) float32, given `PhoneModels.gaussians` or some of its phones."""
    terms, mixtures, *states = gaussians.shape
    coefficients = gaussians.reshape(terms, -1)
    size = coefficients.shape[1] // mixtures
    peaks, sums = np.empty((2, len(features), size), np.float32)
    buffer = np.empty((min(FRAMES_A_BLOCK, len(features)), mixtures * size), np.float32)
    for start in range(0, len(features), FRAMES_A_BLOCK):
        rows = slice(start, start + FRAMES_A_BLOCK)
        block = expand(features[rows])
        products = np.matmul(block, coefficients, out=buffer[: len(block)])
        _sum_exp(products.reshape(len(block), mixtures, size), peaks[rows], sums[rows])
    peaks += np.log(sums, out=sums)
    return peaks.reshape(len(features), *states)


@intrinsic
def _float_from_bits(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.FloatType())

    return float32(int32), generate


@njit(cache=True, fastmath=True, nogil=True)
def _sum_exp(products: np.ndarray, peaks: np.ndarray, sums: np.ndarray) -> None:
    """Over the mixtures: the peak, and the sum of exp(product - peak), within 1e-4."""
    frames, mixtures, states = products.shape
    for t in range(frames):
        peak, total = peaks[t], sums[t]
        for s in range(states):
            peak[s], total[s] = products[t, 0, s], 0
        for m in range(1, mixtures):
            row = products[t, m]
            for s in range(states):
                peak[s] = row[s] if row[s] > peak[s] else peak[s]
        for m in range(mixtures):
            row = products[t, m]
            for s in range(states):
                # exp(x) = 2^whole × 2^part: the first is a float's exponent, the second a cubic.
                power = (row[s] - peak[s]) * float32(1.442695)
                power = power if power > float32(-60) else float32(-60)
                whole = np.floor(power)
                part = power - whole
                cubic = float32(0.69511664) + part * (
                    float32(0.22764542) + part * float32(0.07706669)
                )
                bits = int32((int32(whole) + int32(127)) << int32(23))
                scale: float = _float_from_bits(bits)  # type: ignore[call-arg]
                total[s] += scale * (float32(1) + part * cubic)
