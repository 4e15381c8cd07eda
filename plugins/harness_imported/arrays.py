"""The shape that imported arrays must share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

import harness


def common_width(utterances: Sequence[harness.Utterance]) -> int:
    """The number of columns in most of these utterances' files. The error names the others."""
    shapes = {
        u.features: np.load(u.features, mmap_mode="r").shape for u in utterances if u.features
    }
    widths = {path: shape[-1] for path, shape in shapes.items() if all(shape)}
    if not widths:
        raise harness.InputError("every training utterance's array is empty")
    width = Counter(widths.values()).most_common(1)[0][0]
    if odd := [f"{path} {shapes[path]}" for path in widths if widths[path] != width]:
        raise harness.InputError(
            f"most arrays have {width} columns, but {len(odd):,} do not: {', '.join(odd[:10])}."
            " Time must run down the rows."
        )
    return width


def as_rows(array: np.ndarray, width: int) -> np.ndarray:
    """(rows, width), from a vector or a matrix."""
    if array.size and array.shape[-1] != width:
        raise harness.InputError(f"expected rows of {width} numbers, not the shape {array.shape}")
    return array.reshape(-1, width).astype(np.float64)
