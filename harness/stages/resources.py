"""The threads and the GPU that a stage may ask for."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from harness.data.errors import InputError


@dataclass(frozen=True)
class Resources:
    """What one task takes up. The run does fewer tasks at once, to leave room for it."""

    threads: int = 1
    """It gets this many whatever `--jobs` is, so that its sums always round alike."""
    gpu: bool = False
    """It uses a GPU where there is one."""

    def __post_init__(self) -> None:
        if not isinstance(self.threads, int) or self.threads < 1:
            raise InputError(f"threads must be a whole number from 1 up, not {self.threads!r}")


ONE_THREAD = Resources()


def enough_for(each: Iterable[Resources]) -> Resources:
    """For a task that runs these one after another."""
    wanted = [ONE_THREAD, *each]
    return Resources(max(one.threads for one in wanted), any(one.gpu for one in wanted))


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """In BLAS, OpenMP and torch, as far as they are loaded. Every task has one thread already."""
    with ExitStack() as undo:
        if count > 1:
            from threadpoolctl import threadpool_limits

            if torch := sys.modules.get("torch"):
                undo.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(count)
            undo.enter_context(threadpool_limits(count))
        yield
