"""The files that stages read. A cache entry lists them, and is current only while they are unchanged.

They cannot be in its key, since which files a stage opens is known only once it has run.
"""

import contextlib
import glob
import os
import re
import sys
import sysconfig
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from harness.data.file_events import EVENTS, SQLITE_LOG, uses
from harness.data.fingerprint import fingerprint
from harness.data.sources import FileState, file_state, has_changed, is_library

LARGE_BYTES = 10_000_000
LISTING = "The listing of "
"""Before a glob pattern, it makes a name that stands for which paths match."""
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
    opened: bool = False
    """It was seen to be read, and was not merely named."""


WRITTEN = Read("written")
"""An output. Entries list these too, for the processes that did not see them being written."""
SAVED = Read("saved")
"""What seems to be an output of `torch.save`, and counts as one unless it is seen to be read."""


Reads = dict[str, Read]
"""By path as it was given, so that a relative one is looked for in each run's own folder."""


@dataclass
class _Memory:
    """All that a plugin has read in this process, since it may have kept any of it."""

    opened: Reads = field(default_factory=dict)
    named: Reads = field(default_factory=dict)
    """What options named, and what was opened in it. A stage depends only on its own options'."""
    written: set[Path] = field(default_factory=set)


@dataclass
class _Watch:
    known: Collection[Path]
    earlier: Reads = field(default_factory=dict)
    """What the plugin's options name, and what it had opened before."""
    opened: Reads = field(default_factory=dict)


MEMORIES: defaultdict[str, _Memory] = defaultdict(_Memory)
_watches: list[_Watch | None] = [None]
_collections: list[Reads] = []


def read_now(name: str) -> Read:
    """A file counts by its content; a large one, and those in a folder, by their size and dates."""
    path = Path(name)
    state = file_state(path)
    try:
        with unwatched():
            if name.startswith(LISTING):
                pattern = name.removeprefix(LISTING)
                found = glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207
                return Read(fingerprint({match for match in found if "__pycache__" not in match}))
            if name.endswith(SQLITE_LOG):  # a mere reader touches it, or makes an empty one
                return Read(fingerprint(path if state[1] else None))
            if state[3] and path.is_dir():
                files = sorted(file for file in path.rglob("*") if "__pycache__" not in file.parts)
                return Read(fingerprint([file_state(file) for file in files if file.is_file()]))
            if state[1] > LARGE_BYTES:
                return Read(fingerprint(state), state)
            return Read(fingerprint(path if state[3] else None), state)
    except OSError:
        return Read(None)


def is_current(name: str, read: Read) -> bool:
    if read in (WRITTEN, SAVED) or (read.state and not has_changed(read.state)):
        return True
    return read.fingerprint is not None and read.fingerprint == read_now(name).fingerprint


def merge(into: Reads, reads: Reads) -> None:
    for name, read in reads.items():
        into[name] = _merged(into[name], read) if name in into else read


def _merged(old: Read, new: Read) -> Read:
    if WRITTEN in (old, new):
        return WRITTEN
    if SAVED in (old, new):
        return next((read for read in (old, new) if read.opened), SAVED)
    if old.fingerprint != new.fingerprint:
        return Read(None, opened=old.opened or new.opened)
    return old if old.opened and not new.opened else new


@contextlib.contextmanager
def collecting() -> Iterator[None]:
    """An entry stored in this block depends on all that the block has read, through entries too."""
    _collections.append({})
    try:
        yield
    finally:
        _collections.pop()


@contextlib.contextmanager
def collecting_so_far() -> Iterator[None]:
    """For an entry that is stored in the middle of a stage's work, and depends on what that has read."""
    so_far = dict(collected())
    if watch := _watches[-1]:
        merge(so_far, watch.earlier)
        merge(so_far, _settled(watch.opened))
    with collecting():
        merge(collected(), so_far)
        yield


def collected() -> Reads:
    """What the innermost `collecting` block has read so far."""
    return _collections[-1] if _collections else {}


@contextlib.contextmanager
def watching(
    plugin: str, named: Collection[str] = (), known: Collection[Path] = (), opens: bool = True
) -> Iterator[None]:
    """Collect what a plugin's options have `named` and, with `opens`, what it opens beside `known`."""
    memory, before = MEMORIES[plugin], {name: read_now(name) for name in named}
    watch, places = _Watch(set(known), memory.opened | before), {_place(name) for name in named}
    try:
        with _listening(watch if opens else None):
            yield
    finally:
        after = _settled(before)
        if opens and "torch" in sys.modules:
            changed = [name for name, read in after.items() if read.fingerprint is None]
            after |= {name: SAVED for name in changed if _holds_only_checkpoints(_place(name))}
        merge(memory.named, after)
        merge(collected(), after)
        for name, read in _settled(watch.opened).items():
            if read == WRITTEN:
                memory.written |= {_place(name), *_place(name).parents}
            else:
                merge(memory.named if _is_in(name, places) else memory.opened, {name: read})
        merge(collected(), memory.opened)
        merge(collected(), {n: read for n, read in memory.named.items() if _is_in(n, places)})
        for reads in (memory.opened, memory.named, collected()):
            reads.update({name: WRITTEN for name in reads if _place(name) in memory.written})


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
        merge(watch.opened, {n: read for n, read in reads.items() if not _is_in(n, watch.known)})


def unwatched() -> contextlib.AbstractContextManager[None]:
    return _listening(None)


def _settled(reads: Reads) -> Reads:
    """Less temporary files that are gone; and unknown where a file changed while it was in use."""
    settled = {}
    for name, read in reads.items():
        if not has_changed(read.state) if read.state else is_current(name, read):
            settled[name] = read
        elif not _was_temporary(name):
            settled[name] = Read(None, opened=read.opened)
    return settled


def _was_temporary(name: str) -> bool:
    path = _place(name)
    if name.startswith(LISTING):
        path = next(folder for folder in path.parents if not re.search(r"[*?[]", str(folder)))
    return f"{os.sep}{tempfile.gettempprefix()}" in name and not path.exists()


def _holds_only_checkpoints(path: Path) -> bool:
    """`torch.save` writes unseen, but `torch.load` is seen. TorchScript, with constants, is not."""
    try:
        with unwatched():
            if path.is_dir():
                inside = list(path.iterdir())
                return bool(inside) and all(map(_holds_only_checkpoints, inside))
            with zipfile.ZipFile(path) as archive:
                parts = {Path(part).name for part in archive.namelist()}
    except OSError, ValueError, zipfile.BadZipFile:
        return False
    return "data.pkl" in parts and "constants.pkl" not in parts


def _place(name: str) -> Path:
    return Path(name.removeprefix(LISTING)).absolute()


def _is_in(name: str, places: Collection[Path]) -> bool:
    path = _place(name)
    return any(place in places for place in (path, *path.parents))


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
    if event not in EVENTS or not (watch := _watches[-1]):
        return
    for use, name in uses(event, arguments, sys._getframe().f_back):
        path = Path(name)
        if name.startswith(NOT_INPUTS) or is_library(path) or "__pycache__" in path.parts:
            continue
        if use == "written":
            watch.opened[name] = WRITTEN
            continue
        if _is_in(name, watch.known) or (use == "read" and os.path.isdir(name)):  # noqa: PTH112  (it never raises)
            continue
        name = LISTING + name if use == "listed" else name
        last = watch.opened.get(name)
        if not last or (last.state and has_changed(last.state)):
            merge(watch.opened, {name: replace(read_now(name), opened=True)})
