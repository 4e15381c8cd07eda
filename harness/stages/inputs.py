"""A front-end's outputs, in the form in which the next stage gets them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from harness.data.corpus import Utterance
from harness.data.errors import InputError
from harness.data.phones import Phones


class LazySequence(Sequence[Any]):
    """It gets each item when it is asked for it. A slice, a copy, a sum or a pickle is a list."""

    def __init__(self, get: Callable[[int], Any], length: int) -> None:
        self._get, self._rows = get, range(length)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._get(row) for row in self._rows[index]]
        return self._get(self._rows[index])

    def copy(self) -> list[Any]:
        return self[:]

    def __add__(self, other: Sequence[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Sequence[Any]) -> list[Any]:
        return [*other, *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


@dataclass(frozen=True)
class Batch:
    """Utterances on their way to a back-end."""

    inputs: Any
    """Of those that have speech, as the last stage gave them."""
    has_speech: Sequence[bool]
    """For each utterance. One that has none is scored as a tie."""


def as_inputs(get: Callable[[int], Any], vector_sizes: Sequence[int | None]) -> Any:
    """One matrix if the outputs are vectors of one size, and otherwise a lazy sequence."""
    outputs, sizes = LazySequence(get, len(vector_sizes)), set(vector_sizes)
    if len(sizes) != 1 or None in sizes:
        return outputs
    if _is_sparse_vector(outputs[0]):
        from scipy.sparse import vstack

        return vstack(outputs[:], format="csr")
    return np.stack(outputs[:])


def batch_of(outputs: Sequence[Any], has_speech: Sequence[bool] | None = None) -> Batch:
    """From outputs that are in memory. By default, all have speech."""
    outputs = list(outputs)  # a sparse matrix has no `len`
    has_speech = [True] * len(outputs) if has_speech is None else has_speech
    kept = [output for output, is_kept in zip(outputs, has_speech, strict=True) if is_kept]
    return Batch(as_inputs(kept.__getitem__, list(map(vector_size, kept))), has_speech)


def rows_of(inputs: Any, rows: np.ndarray) -> Any:
    """Those of a stage's inputs, in the same form."""
    if isinstance(inputs, LazySequence):
        return LazySequence(lambda n: inputs[int(rows[n])], len(rows))
    if isinstance(inputs, Sequence):
        return [inputs[row] for row in rows]
    try:
        return getattr(inputs, "iloc", inputs)[rows]
    except TypeError, KeyError:
        raise InputError(
            f"a validation set cannot be taken from a {type(inputs).__name__}. The stage before"
            " must give a sequence or a matrix"
        ) from None


def vector_size(output: Any) -> int | None:
    """None if it is not a vector."""
    is_dense_vector = isinstance(output, np.ndarray) and output.ndim == 1
    return output.shape[0] if is_dense_vector or _is_sparse_vector(output) else None


def _is_sparse_vector(output: Any) -> bool:
    return hasattr(output, "nnz") and output.ndim == 1


def is_empty(output: Any) -> bool:
    if isinstance(output, Phones):
        return not output.inventory.is_speech[output.ids].any()
    if _is_sparse_vector(output):
        return not output.nnz
    return isinstance(output, np.ndarray | list | tuple) and not len(output)


def has_speech(utterance: Utterance, takes: str | None, output_is_empty: bool) -> bool:
    """`takes` is the front-end's. Silence does not matter to one that takes no sound."""
    is_unspoken = utterance.silent or (utterance.speech is not None and not utterance.speech.spans)
    return not (output_is_empty or (is_unspoken and takes == "audio"))
