"""Run the same tasks on a dask.distributed cluster, whose workers share the run's files."""

import contextlib
import logging
import os
import pickle
import socket
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.data.errors import InputError, StageFailure, listing
from harness.data.fingerprint import code_fingerprint
from harness.data.sources import SNAPSHOT
from harness.engine.tasks import Task, perform

CONNECT_SECONDS = 10
RESTART_SECONDS = 30
"""How long a cluster may be without a worker in mid-run. Dask restarts one in a few seconds."""
TASKS_A_THREAD = 8
"""How many are sent ahead, which bounds the results that wait in the workers' memory."""
FOLDERS_CHECKED = 100
GPU = "GPU"
"""The resource that a worker declares, as in `dask worker --resources GPU=1`."""


@dataclass
class Cluster:
    address: str
    client: Any
    code: Mapping[str, str]
    """The `code_fingerprint` of each module that tasks may run."""
    lost: InputError | None = None
    """Why it can take no more tasks."""

    def require_shared(self, paths: Sequence[Path]) -> None:
        """Refuse unless every worker sees these files at the same paths. It tries one a folder."""
        each = list({path.parent: path for path in paths}.values())
        sample = [str(p) for p in each[:: len(each) // FOLDERS_CHECKED + 1] if p.exists()]
        with self._reaching():
            unseen = self.client.run(_unseen, sample).items()
        if problems := [
            f"{worker} cannot see {missing[0]}" for worker, missing in unseen if missing
        ]:
            heading = "The cache, corpus and plugin files must be on a file system that the workers share:"
            raise InputError(listing(heading, problems))

    def map(self, tasks: Iterator[Task], wants_gpu: bool) -> Iterator[bytes]:
        """The results in order. Dask gives a dead worker's tasks to the others."""
        from distributed import KilledWorker

        waiting: deque[Any] = deque()
        try:
            ahead, resources = 0, {GPU: 1} if wants_gpu and self._has_gpus() else None
            for task in tasks:
                # A worker has its own copies of installed files, and checks those itself.
                sent = replace(task, code=replace(task.code, hashed={}))
                with self._reaching():
                    waiting.append(
                        self.client.submit(
                            _run, self.code, pickle.dumps(sent), pure=False, resources=resources
                        )
                    )
                if len(waiting) > ahead:  # the cluster may have grown
                    ahead = TASKS_A_THREAD * max(self.threads(), 1)
                while len(waiting) > ahead:
                    yield self._result(waiting.popleft())
            while waiting:
                yield self._result(waiting.popleft())
        except KilledWorker as error:
            raise StageFailure(
                f"one task killed several Dask workers; did memory run out? {error}"
            ) from None
        finally:
            if not self.lost:
                with self._reaching():
                    self.client.cancel(list(waiting))

    def threads(self) -> int:
        with self._reaching():
            return sum(self.client.nthreads().values())

    def _has_gpus(self) -> bool:
        with self._reaching():
            workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return any(worker["resources"].get(GPU, 0) >= 1 for worker in workers)

    def _result(self, future: Any) -> bytes:
        staffed = time.monotonic()
        while True:
            with self._reaching(), contextlib.suppress(TimeoutError):
                return future.result(timeout=1)
            if self.threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > RESTART_SECONDS:
                raise self._lose(
                    f"its workers are all gone, and none came back in {RESTART_SECONDS} s"
                )

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        """A lost connection shows as any of several errors, and Dask may take a moment to notice."""
        from distributed.comm import CommClosedError

        if self.lost:
            raise self.lost
        try:
            yield
        except Exception as error:
            if (
                isinstance(error, CancelledError | CommClosedError)
                or self.client.status != "running"
            ):
                raise self._lose("the scheduler has stopped, or can no longer be reached") from None
            raise

    def _lose(self, cause: str) -> InputError:
        self.lost = InputError(
            f"--scheduler {self.address}: {cause}. What was finished is in the cache,"
            " so the same command will resume."
        )
        return self.lost


@contextlib.contextmanager
def connect(
    address: str, plugin_files: tuple[Path, ...], modules: Sequence[str], scratch: Path
) -> Iterator[Cluster]:
    """Waits for a first worker, as a batch queue may take a while to start one."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: pip install -e ".[dask]" in the project\'s folder'
        ) from None
    with _quiet_dask():
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: cannot connect: {error}") from None
        with client:
            cluster = Cluster(address, client, {name: code_fingerprint(name) for name in modules})
            while not cluster.threads():
                time.sleep(0.2)
            scratch.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=scratch) as token:
                cluster.require_shared([Path(token.name), *plugin_files])
            yield cluster
            if cluster.lost:  # it came while a stage was at work, and was taken for that stage's
                raise cluster.lost


@contextlib.contextmanager
def _quiet_dask() -> Iterator[None]:
    """Dask logs a traceback for each thing that a lost connection breaks."""
    with contextlib.ExitStack() as undo:
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


def _unseen(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _run(code: Mapping[str, str], pickled: bytes) -> bytes:
    import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that the limit reaches it)
    from threadpoolctl import threadpool_limits

    task: Task = pickle.loads(pickled)
    task.code.adopt()
    # A worker outlives a run, and its results are cached under the keys of this machine's code.
    if stale := [
        SNAPSHOT[name].path.name if name in SNAPSHOT else name
        for name, hashed in code.items()
        if code_fingerprint(name) != hashed
    ]:
        raise InputError(
            f"The Dask worker on {socket.gethostname()} has other code or library versions for"
            f" {', '.join(stale)}. Install the same ones there, and restart the workers."
        )
    threadpool_limits(1)
    return perform(task)
