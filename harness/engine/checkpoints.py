"""What a slow fit has done so far, kept in the cache so that it can go on after a kill."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from harness.data import reads
from harness.data.fingerprint import fingerprint
from harness.engine.cache import Cache


@dataclass(frozen=True)
class Checkpoint:
    """It holds one value, of any kind that pickles. Outside a run it keeps nothing."""

    _cache: Cache | None = None
    _key: str = ""

    def load(self) -> Any:
        """What this very fit last saved before it was stopped, or None."""
        return self._cache.load(self._key) if self._cache else None

    def save(self, state: object) -> None:
        """A kill in the middle leaves the earlier value whole."""
        if self._cache:
            # Another run may finish the same fit just now, and remove the folder.
            with reads.collecting_so_far(), reads.unwatched(), suppress(FileNotFoundError):
                self._cache.store(self._key, state)


_CHECKPOINTS: ContextVar[Iterator[Checkpoint] | None] = ContextVar("checkpoints", default=None)


def checkpoint() -> Checkpoint:
    """For a stage's `fit`. Each call gives another, so one fit may train several things in turn."""
    own = _CHECKPOINTS.get()
    return next(own) if own else Checkpoint()


@contextmanager
def resumable(cache: Cache, key: str) -> Iterator[None]:
    """Around the fit that has this key. Its checkpoints are removed unless it raises."""
    folder = f"checkpoints/{fingerprint(key)}"
    token = _CHECKPOINTS.set(Checkpoint(cache, f"{folder}/{n}") for n in itertools.count())
    try:
        yield
    finally:
        _CHECKPOINTS.reset(token)
    shutil.rmtree(cache.path(folder), ignore_errors=True)
