"""A front-end's outputs, as sequences that read the cache's packs only when they are asked to."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from harness.engine.cache import Cache
from harness.stages.inputs import Batch, as_inputs

BYTES_KEPT = 1 << 30
"""Of packs, in one task. Past this, those that were used longest ago are read again if need be."""


@dataclass(frozen=True)
class OutputList:
    """Where some utterances' outputs lie in the cache. It holds no id or label."""

    front_end: str
    has_speech: tuple[bool, ...]
    """For each utterance. The other three are for each that has."""
    signals: tuple[str, ...]
    packs: tuple[str, ...]
    vector_sizes: tuple[int | None, ...]

    @property
    def fingerprint(self) -> object:
        return [self.front_end, self.has_speech, self.signals]


class PackReader:
    """Lists that share packs share a reader, so that each pack is read once."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._bytes = cache, 0
        self._kept: OrderedDict[str, tuple[dict[str, Any], int]] = OrderedDict()

    def open(self, outputs: OutputList) -> Batch:
        """Going through its inputs in order reads each pack about once."""

        def get(row: int) -> Any:
            return self.read(outputs.packs[row])[outputs.signals[row]]

        return Batch(as_inputs(get, outputs.vector_sizes), outputs.has_speech)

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
