"""How long each stage of a run took, and whether the cache supplied all of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness.runs.results import StageTime


class Timings:
    def __init__(self) -> None:
        self._stages: dict[tuple[str, str], StageTime] = {}

    def get(self, name: str, kind: str) -> StageTime:
        return self._stages.setdefault((name, kind), StageTime(name, kind))

    @contextmanager
    def of(self, name: str, kind: str) -> Iterator[StageTime]:
        stage, start = self.get(name, kind), time.perf_counter()
        yield stage
        stage.seconds += time.perf_counter() - start

    def all(self) -> list[StageTime]:
        return list(self._stages.values())
