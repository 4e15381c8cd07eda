"""A front-end's outputs, as sequences that read the cache's packs only when they are asked to."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from harness.engine.cache import Cache

BYTES_KEPT = 1 << 30
"""Of packs, in one task. Past this, those that were used longest ago are read again if need be."""


@dataclass(frozen=True)
class OutputList:
    """Where some utterances' outputs lie in the cache. It holds no id or label."""

    front_end: str
    signals: tuple[str, ...]
    packs: tuple[str, ...]
    """One for each signal."""
    are_vectors: bool
    """Of one size, so that they make a matrix."""

    @property
    def fingerprint(self) -> object:
        return [self.front_end, self.signals]


class PackReader:
    """Lists that share packs share a reader, so that each pack is read once."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._bytes = cache, 0
        self._kept: OrderedDict[str, tuple[dict[str, Any], int]] = OrderedDict()

    def open(self, outputs: OutputList) -> Any:
        """A lazy sequence, or one matrix if the outputs are vectors."""
        lazy = LazyOutputs(self, outputs)
        return np.stack(list(lazy)) if outputs.are_vectors else lazy

    def read(self, pack: str) -> dict[str, Any]:
        if pack not in self._kept:
            self._kept[pack] = self._cache.require(pack), self._cache.path(pack).stat().st_size
            self._bytes += self._kept[pack][1]
            while self._bytes > BYTES_KEPT and len(self._kept) > 1:
                _, (_, size) = self._kept.popitem(last=False)
                self._bytes -= size
        self._kept.move_to_end(pack)
        return self._kept[pack][0]

    def release(self) -> None:
        self._kept.clear()
        self._bytes = 0


class LazyOutputs(Sequence[Any]):
    """Going through it in order reads each pack about once. A slice, a sum or a pickle is a list."""

    def __init__(self, reader: PackReader, outputs: OutputList) -> None:
        self._reader, self._outputs = reader, outputs

    def __len__(self) -> int:
        return len(self._outputs.signals)

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return self._reader.read(self._outputs.packs[index])[self._outputs.signals[index]]

    def __add__(self, other: Sequence[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Sequence[Any]) -> list[Any]:
        return [*other, *self]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)
