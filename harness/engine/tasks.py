"""A task as it travels to a worker, and what the worker does with it. Every engine shares this."""

import os
import pickle
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.data import reads
from harness.engine.bars import showing_in
from harness.stages.reloading import LoadedCode

PARENT_CHECK_SECONDS = 0.5


@dataclass(frozen=True)
class Task:
    code: LoadedCode
    call: bytes
    """A function and its argument, pickled apart, since they may name classes that `code` brings."""
    watched: bool
    """A stage sent it, so the files that it opens count as that stage's."""
    bars: Path | None
    """The folder in which it shows its progress."""


def pack(
    code: LoadedCode, watched: bool, bars: Path | None, function: Callable[[Any], Any], item: Any
) -> Task:
    import cloudpickle

    return Task(code, cloudpickle.dumps((function, item)), watched, bars)


def perform(task: Task) -> bytes:
    """The result as bytes, since a Dask scheduler knows nothing of plugins' classes."""
    import cloudpickle

    task.code.adopt()
    with reads.watching_apart(task.watched) as opened, showing_in(task.bars):
        function, item = pickle.loads(task.call)
        result = function(item)
    return cloudpickle.dumps((result, opened))


def unpack(performed: bytes) -> Any:
    result, opened = pickle.loads(performed)
    reads.add_opened(opened)
    return result


def end_with(parent: int) -> None:
    """End this worker when its parent does, even one that is killed outright."""

    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=wait, daemon=True).start()
