"""Arrays computed elsewhere: posteriors, frames or embeddings, in NumPy's `.npy` files."""

from pathlib import Path

import numpy as np

from harness.data.errors import InputError
from harness.data.fingerprint import fingerprint


def read_features(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, MemoryError) as error:
        raise InputError(f"{path}: not a .npy file of numbers, or a damaged one: {error}") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise InputError(
            f"{path}: expected a vector or a matrix; found {array.dtype} {array.shape}"
        )
    if not (array < np.inf).all():  # -inf is the log of a posterior of 0
        raise InputError(f"{path}: it holds NaN or infinite values")
    return array


def probe_features(path: Path) -> tuple[str, bool]:
    """Its fingerprint, and whether it is empty or one number throughout."""
    array = read_features(path)
    return fingerprint(array), not array.size or bool(array.min() == array.max())
