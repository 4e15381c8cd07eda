"""The stage cache: entries that are whole or absent, whatever happens to the process or the disk.

Entries are pickles, so a cache is as private as a program. Run folders hold none.
"""

import pickle
import shutil
import uuid
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import platformdirs

from harness.data.errors import StageFailure

Value = TypeVar("Value")
LAYOUT = "lid-harness-stages"
"""The one subfolder that is ours, so that `--cache` may name a folder with other things in it."""


class WouldRun(StageFailure):
    """Stops a dry run, or one system of it, at the first stage that the cache lacks."""


@dataclass
class Cache:
    root: Path
    dry: bool = False
    stored: int = 0
    """How many entries this process has written."""

    def path(self, key: str) -> Path:
        return self.root / LAYOUT / key

    @property
    def scratch(self) -> Path:
        return self.path("scratch")

    def before_work(self, kind: str) -> None:
        if self.dry:
            raise WouldRun(kind)

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.path("").rglob("*") if path.is_file())

    def clear(self) -> None:
        if self.path("").exists():
            shutil.rmtree(self.path(""))

    def load(self, key: str) -> Any:
        """The entry, or None if it is missing or damaged."""
        try:
            data = memoryview(self.path(key).read_bytes())
        except FileNotFoundError:
            return None
        try:
            return pickle.loads(data[4:]) if data[:4] == _checksum(key, data[4:]) else None
        except (ImportError, AttributeError):  # it names a plugin file that has since moved
            return None

    def store(self, key: str, value: Value) -> Value:
        path = self.path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        data = cloudpickle.dumps(value)
        partial = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with partial.open("wb") as file:
                file.writelines([_checksum(key, data), data])
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        self.stored += 1
        return value

    def memo(self, key: str, compute: Callable[[], Value]) -> Value:
        value = self.load(key)
        return self.store(key, compute()) if value is None else value


def open_cache(root: Path | None = None) -> Cache:
    return Cache((root or platformdirs.user_cache_path("lid-harness")).expanduser().resolve())


def _checksum(key: str, data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(key.encode())).to_bytes(4)
