"""Progress bars. A worker writes its own to files, which the process with the terminal draws."""

import json
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from harness.data import reads

if TYPE_CHECKING:
    from rich.progress import Progress

REFRESH_SECONDS = 0.25

_DISPLAY: ContextVar[Progress | Path | None] = ContextVar("display", default=None)
"""The terminal's bars or, in a worker, the folder through which they are reached."""


class ShowProgress(Protocol):
    def __call__(self, done: float, detail: str = "", /) -> None: ...


@contextmanager
def progress(description: str, total: int | None) -> Iterator[ShowProgress]:
    """A bar, from any process of a run. It gives a function to call with how many are done."""
    display = _DISPLAY.get()
    if display is None:
        yield lambda done, detail="": None
    else:
        with (
            _written(display, description, total)
            if isinstance(display, Path)
            else _drawn(display, description, total)
        ) as show:
            yield show


@contextmanager
def showing_in(display: Progress | Path | None) -> Iterator[None]:
    token = _DISPLAY.set(display)
    try:
        yield
    finally:
        _DISPLAY.reset(token)


@contextmanager
def _drawn(bars: Progress, description: str, total: int | None) -> Iterator[ShowProgress]:
    bar = bars.add_task(description, total=total)

    def show(done: float, detail: str = "") -> None:
        text = f"{description}: {detail}" if detail else description
        bars.update(bar, completed=done, description=text)

    try:
        yield show
    finally:
        bars.remove_task(bar)


@contextmanager
def _written(folder: Path, description: str, total: int | None) -> Iterator[ShowProgress]:
    path, due = folder / uuid.uuid4().hex, 0.0

    def show(done: float, detail: str = "") -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REFRESH_SECONDS
            with reads.unwatched(), suppress(OSError):  # no bar is worth a failed fit
                path.write_text(json.dumps([description, total, done, detail], default=int))

    show(0)
    try:
        yield show
    finally:
        with suppress(OSError):
            path.unlink()


@contextmanager
def relaying(scratch: Path | None) -> Iterator[Path | None]:
    """A folder for workers' bars, which are drawn here. None if there is nowhere to draw them."""
    bars = _DISPLAY.get()
    if bars is None or isinstance(bars, Path) or scratch is None:
        yield None
        return
    folder, over = scratch / f"bars-{uuid.uuid4().hex}", threading.Event()
    with reads.unwatched():
        folder.mkdir(parents=True)
    relay = threading.Thread(target=_relay, args=(folder, bars, over.wait), daemon=True)
    relay.start()
    try:
        yield folder
    finally:
        over.set()
        relay.join()
        with reads.unwatched():
            shutil.rmtree(folder, ignore_errors=True)


def _relay(folder: Path, bars: Progress, is_over: Callable[[float], bool]) -> None:
    drawn: dict[Path, tuple[ExitStack, ShowProgress]] = {}
    while not is_over(REFRESH_SECONDS):
        # A file may be gone by now, or half written.
        with suppress(OSError, ValueError):
            paths = set(folder.iterdir())
            for path in drawn.keys() - paths:
                drawn.pop(path)[0].close()
            for path in paths:
                description, total, done, detail = json.loads(path.read_text())
                if path not in drawn:
                    stack = ExitStack()
                    drawn[path] = stack, stack.enter_context(_drawn(bars, description, total))
                drawn[path][1](done, detail)
    for stack, _ in drawn.values():
        stack.close()
