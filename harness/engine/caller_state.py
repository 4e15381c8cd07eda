"""Leave a calling program's process as it was found, whatever stages and their libraries set."""

import contextlib
import logging
import os
import random
import sys
import warnings
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def caller_state_kept() -> Iterator[None]:
    """Random states, torch's threads, warning filters, logging, the environment and `sys.path`."""
    root = logging.getLogger()
    with contextlib.ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings())
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state(legacy=False))
        undo.callback(sys.path.__setitem__, slice(None), list(sys.path))
        undo.callback(_set_environment, dict(os.environ))
        undo.callback(setattr, root, "handlers", list(root.handlers))
        undo.callback(root.setLevel, root.level)
        undo.callback(logging.disable, root.manager.disable)
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                undo.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        yield


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
