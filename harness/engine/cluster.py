"""Run the same tasks on a dask.distributed cluster, whose workers share the run's files."""

import contextlib
import os
import pickle
import socket
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from harness.data.errors import InputError, StageFailure, listing
from harness.data.fingerprint import code_fingerprint
from harness.stages.plugin_files import import_file

CONNECT_SECONDS = 10
TASKS_A_THREAD = 8
"""How many are sent ahead, which bounds the results that wait in the workers' memory."""
FOLDERS_CHECKED = 100


@dataclass(frozen=True)
class Cluster:
    client: Any
    plugin_files: tuple[Path, ...]
    code: Mapping[str, str]
    """The `code_fingerprint` of each module that tasks may run."""

    def require_shared(self, paths: Sequence[Path]) -> None:
        """Refuse unless every worker sees these files at the same paths. It tries one a folder."""
        each = list({path.parent: path for path in paths}.values())
        sample = [str(p) for p in each[:: len(each) // FOLDERS_CHECKED + 1] if p.exists()]
        unseen = self.client.run(_unseen, sample).items()
        if problems := [
            f"{worker} cannot see {missing[0]}" for worker, missing in unseen if missing
        ]:
            heading = "The cache, corpus and plugin files must be on a file system that the workers share:"
            raise InputError(listing(heading, problems))

    def map(self, tasks: Iterator[bytes]) -> Iterator[Any]:
        """The results in order. Dask gives a dead worker's tasks to the others."""
        from distributed import KilledWorker

        waiting: deque[Any] = deque()
        try:
            ahead = 0
            for task in tasks:
                waiting.append(
                    self.client.submit(_run, self.plugin_files, self.code, task, pure=False)
                )
                if len(waiting) > ahead:  # the cluster may have grown
                    ahead = TASKS_A_THREAD * max(sum(self.client.nthreads().values()), 1)
                while len(waiting) > ahead:
                    yield pickle.loads(waiting.popleft().result())
            while waiting:
                yield pickle.loads(waiting.popleft().result())
        except KilledWorker as error:
            raise StageFailure(
                f"one task killed several Dask workers; did memory run out? {error}"
            ) from None
        finally:
            self.client.cancel(list(waiting))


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
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: cannot connect: {error}") from None
    with client:
        client.wait_for_workers(1)
        cluster = Cluster(
            client, plugin_files, {module: code_fingerprint(module) for module in modules}
        )
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=scratch) as token:
            cluster.require_shared([Path(token.name), *plugin_files])
        yield cluster


def _unseen(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _run(plugin_files: tuple[Path, ...], code: Mapping[str, str], task: bytes) -> bytes:
    """Both ways it is bytes, since the scheduler knows nothing of plugin files' classes."""
    import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that the limit reaches it)
    from threadpoolctl import threadpool_limits

    files = {import_file(path).__name__: path.name for path in plugin_files}
    # A worker outlives a run, and its results are cached under the keys of this machine's code.
    if stale := [
        files.get(name, name) for name, digest in code.items() if code_fingerprint(name) != digest
    ]:
        raise InputError(
            f"The Dask worker on {socket.gethostname()} has other code or library versions for"
            f" {', '.join(stale)}. Install the same ones there, and restart the workers after an edit."
        )
    threadpool_limits(1)
    function, item = pickle.loads(task)
    return cloudpickle.dumps(function(item))
