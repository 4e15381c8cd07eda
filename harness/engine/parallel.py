"""Run tasks in worker processes, with a progress bar. The core and plugins share `parallel_map`."""

import contextlib
import os
import tempfile
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from harness.data import reads
from harness.data.errors import StageFailure, naming
from harness.engine.bars import progress, relaying, showing_in
from harness.engine.caller_state import caller_state_kept
from harness.engine.gpu import has_gpu
from harness.engine.tasks import Task, end_with, pack, perform, unpack
from harness.stages.reloading import loaded_code
from harness.stages.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from rich.progress import Progress

    from harness.engine.cluster import Cluster

TRIES = 3


@dataclass(frozen=True)
class Workers:
    """How tasks are run. None of this changes a result, so none of it is in a cache key."""

    jobs: int | None = None
    """Processes; by default one for each core."""
    plugin_files: tuple[Path, ...] = ()
    scratch: Path | None = None
    progress: Progress | None = None
    scheduler: str | None = None
    """A Dask scheduler's address. Its workers then take the tasks, in place of `jobs` processes."""
    modules: tuple[str, ...] = ()
    """Those whose code must be the same on a cluster's workers as here."""
    _token: str = field(default_factory=lambda: uuid.uuid4().hex, init=False, compare=False)

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        with caller_state_kept(), contextlib.ExitStack() as stack:
            import scipy.linalg  # noqa: F401  (loads its own BLAS, so that the limit reaches it)
            from threadpoolctl import threadpool_limits

            # One thread a task, here as in the workers: sums then round alike for any `jobs`.
            stack.enter_context(threadpool_limits(1))
            stack.callback(_WORKERS.reset, _WORKERS.set(self))
            stack.enter_context(showing_in(self.progress))
            if self.scheduler and self.scratch:
                from harness.engine.cluster import connect

                with progress(f"Waiting for workers at {self.scheduler}", None):
                    connecting = connect(
                        self.scheduler, self.plugin_files, self.modules, self.scratch
                    )
                    stack.callback(_CLUSTER.reset, _CLUSTER.set(stack.enter_context(connecting)))
            yield


_CLUSTER: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_WORKERS: ContextVar[Workers | None] = ContextVar("workers", default=None)


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    apart: bool = False,
    resources: Resources = ONE_THREAD,
    counts: Sequence[float] | None = None,
) -> Iterator[Result]:
    """`function(item)` for each item, in order, on the run's workers. Both must pickle.

    A lone item runs in this process, unless `apart`. An item that kills its worker whenever it
    runs raises `StageFailure` in its turn. `resources` are what each item takes up. `counts`
    are what each adds to the progress bar, such as the files in a batch; by default 1.
    """
    if not items:
        return
    workers, cluster = _WORKERS.get() or Workers(jobs=1), _CLUSTER.get()
    code = loaded_code(workers.plugin_files, workers.modules, workers._token)
    jobs, is_watched = _at_once(workers, resources), reads.is_watching()
    totals = [round(done, 6) for done in accumulate(counts or [1] * len(items))]
    with contextlib.ExitStack() as stack:
        show = stack.enter_context(progress(description, round(totals[-1])))
        if not cluster and (jobs == 1 or (len(items) == 1 and not apart)):
            results: Iterator[Result] = map(function, items)
        else:
            # A stage's own tasks get no bars, since drawing them would count as its reading.
            bars = None if is_watched else stack.enter_context(relaying(workers.scratch))
            task = partial(pack, code, is_watched, bars, function)
            if cluster:
                results = map(unpack, cluster.map(map(task, items), resources.gpu))
            else:
                results = map(unpack, _in_processes(task, items, jobs))
        for result, done in zip(results, totals, strict=True):
            show(done)
            yield result


def _at_once(workers: Workers, resources: Resources) -> int:
    """How many such tasks this machine has room for."""
    import joblib

    if resources.gpu and has_gpu():
        return 1
    return max((workers.jobs or joblib.cpu_count()) // resources.threads, 1)


def require_shared(paths: Sequence[Path]) -> None:
    """On a cluster, refuse files that its workers cannot see."""
    if cluster := _CLUSTER.get():
        cluster.require_shared(paths)


def _in_processes[Item](
    task: Callable[[Item], Task], items: Sequence[Item], jobs: int
) -> Iterator[bytes]:
    """If a worker dies, the next item runs alone, which shows whether it is to blame."""
    import joblib

    # joblib renews a worker whose memory has grown, which is as it should be.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    run, done, deaths = joblib.delayed(_perform_in), 0, 0
    while done < len(items):
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=end_with, initargs=(os.getpid(),)
        ):
            parallel = joblib.Parallel(jobs, batch_size=1, return_as="generator")
        try:
            for result in parallel(
                run(Path.cwd(), task(i)) for i in items[done : done + 1 if deaths else None]
            ):
                done, deaths = done + 1, 0
                yield result
        except BrokenExecutor:
            if (deaths := deaths + 1) == TRIES:
                raise StageFailure(
                    f"it killed its worker process {TRIES} times. It may have run out of memory;"
                    " if it crashes, --jobs 1 shows where."
                ) from None


def _perform_in(folder: Path, task: Task) -> bytes:
    os.chdir(folder)  # a worker outlives a run, and the caller may have moved since
    return perform(task)


def batches[Item](items: Sequence[Item], sizes: Sequence[float], most: float) -> list[list[Item]]:
    """The items in order, in groups whose sizes add up to about `most`."""
    groups: list[list[Item]] = []
    total = most
    for item, size in zip(items, sizes, strict=True):
        if total >= most:
            groups.append([])
            total = 0.0
        groups[-1].append(item)
        total += size
    return groups


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that every worker can reach, on the cache's disk."""
    parent = (_WORKERS.get() or Workers()).scratch
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder, naming(Path(folder)):
        yield Path(folder)
