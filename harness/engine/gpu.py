"""Whether this machine has a GPU. It asks NVIDIA's driver, so that the core needs no torch."""

import ctypes
import os


def has_gpu() -> bool:
    """The driver heeds `CUDA_VISIBLE_DEVICES`."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0
