"""The files that stages read. A cache entry lists them, and is current only while they are unchanged.

They cannot be in its key, since which files a stage opens is known only once it has run.
"""

import contextlib
import importlib.util
import os
import sys
import sysconfig
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from harness.data.fingerprint import fingerprint
from harness.data.sources import FileState, file_state, has_changed, is_library

LARGE_BYTES = 10_000_000
NOT_INPUTS = (
    "/proc/", "/sys/", "/dev/", "/etc/",
    sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep,
)  # fmt: skip


@dataclass(frozen=True)
class Read:
    """A file or a folder, as it was when it was read."""

    fingerprint: str | None
    """None if that is unknown, because it changed in the meantime."""
    state: FileState | None = None
    """While a file keeps this state, it need not be hashed again."""


Reads = dict[str, Read]
"""By path as it was given, so that a relative one is looked for in each run's own folder."""


@dataclass
class _Memory:
    """All that a plugin has read in this process, since it may have kept any of it."""

    opened: Reads = field(default_factory=dict)
    named: Reads = field(default_factory=dict)
    """What options named. A stage depends only on those that its own options name."""
    written: set[Path] = field(default_factory=set)


@dataclass
class _Watch:
    known: Collection[Path]
    opened: Reads = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)


MEMORIES: defaultdict[str, _Memory] = defaultdict(_Memory)
_watches: list[_Watch | None] = [None]
_collections: list[Reads] = []


def read_now(name: str) -> Read:
    """A file counts by its content; a large one, and those in a folder, by their size and dates."""
    path = Path(name)
    state = file_state(path)
    try:
        with unwatched():
            if state[3] and path.is_dir():
                files = sorted(file for file in path.rglob("*") if "__pycache__" not in file.parts)
                return Read(fingerprint([file_state(file) for file in files if file.is_file()]))
            if state[1] > LARGE_BYTES:
                return Read(fingerprint(state), state)
            return Read(fingerprint(path if state[3] else None), state)
    except OSError:
        return Read(None)


def is_current(name: str, read: Read) -> bool:
    if read.state and not has_changed(read.state):
        return True
    return read.fingerprint is not None and read.fingerprint == read_now(name).fingerprint


def merge(into: Reads, reads: Reads) -> None:
    for name, read in reads.items():
        into[name] = read if into.get(name, read).fingerprint == read.fingerprint else Read(None)


@contextlib.contextmanager
def collecting() -> Iterator[None]:
    """An entry stored in this block depends on all that the block has read, through entries too."""
    _collections.append({})
    try:
        yield
    finally:
        _collections.pop()


def collected() -> Reads:
    """What the innermost `collecting` block has read so far."""
    return _collections[-1] if _collections else {}


@contextlib.contextmanager
def watching(
    plugin: str, named: Collection[str] = (), known: Collection[Path] = (), opens: bool = True
) -> Iterator[None]:
    """Collect what a plugin's options have `named` and, with `opens`, what it opens beside `known`."""
    memory, before = MEMORIES[plugin], {name: read_now(name) for name in named}
    watch = _Watch({*known, *(Path(name).absolute() for name in named)})
    try:
        with _listening(watch if opens else None):
            yield
    finally:
        memory.written |= watch.written
        merge(memory.opened, _settled(watch.opened))
        merge(memory.named, _settled(before))
        outputs = {*memory.written, *(folder for p in memory.written for folder in p.parents)}
        for reads in (memory.opened, memory.named, collected()):
            for name in [name for name in reads if Path(name).absolute() in outputs]:
                del reads[name]
        merge(collected(), memory.opened)
        merge(collected(), {name: memory.named[name] for name in named if name in memory.named})


def is_watching() -> bool:
    return _watches[-1] is not None


@contextlib.contextmanager
def watching_apart(wanted: bool) -> Iterator[Reads]:
    """What a worker opens for a stage that another process watches, to be passed to `add_opened`."""
    watch = _Watch(())
    with _listening(watch if wanted else None):
        yield watch.opened


def add_opened(reads: Reads) -> None:
    if watch := _watches[-1]:
        merge(watch.opened, {n: read for n, read in reads.items() if not _is_known(Path(n), watch)})


def unwatched() -> contextlib.AbstractContextManager[None]:
    return _listening(None)


def _settled(reads: Reads) -> Reads:
    """Less temporary files that are gone; and unknown where a file changed while it was in use."""
    settled = {}
    for name, read in reads.items():
        if not has_changed(read.state) if read.state else is_current(name, read):
            settled[name] = read
        elif Path(name).exists() or f"{os.sep}{tempfile.gettempprefix()}" not in name:
            settled[name] = Read(None)
    return settled


def _is_known(path: Path, watch: _Watch) -> bool:
    return any(place in watch.known for place in (path.absolute(), *path.absolute().parents))


@contextlib.contextmanager
def _listening(watch: _Watch | None) -> Iterator[None]:
    if watch:
        _add_hook()
    _watches.append(watch)
    try:
        yield
    finally:
        _watches.pop()


@cache
def _add_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (watch := _watches[-1]) or isinstance(arguments[0], int):
        return
    name, flags = os.fsdecode(arguments[0]), arguments[2]
    if name.endswith(".pyc"):
        with contextlib.suppress(ValueError):
            name = importlib.util.source_from_cache(name)
    path = Path(name)
    if name.startswith(NOT_INPUTS) or is_library(path) or "__pycache__" in path.parts:
        return
    if flags & (os.O_WRONLY | os.O_CREAT):
        watch.written.add(path.absolute())
    elif not _is_known(path, watch) and not os.path.isdir(name):  # noqa: PTH112  (it never raises)
        last = watch.opened.get(name)
        if not (last and last.state == file_state(path)):
            merge(watch.opened, {name: read_now(name)})
