"""Where a network runs, and the settings under which it gives the same numbers each time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

import harness


@contextmanager
def running_on(wanted: str, threads: int, seed: int, training: bool) -> Iterator[torch.device]:
    """torch's settings and random states are put back afterwards."""
    if wanted == "cuda" and not torch.cuda.is_available():
        raise harness.InputError("`device` is cuda, but torch finds no GPU. Use auto or cpu")
    on_gpu = wanted != "cpu" and torch.cuda.is_available()
    device = torch.device("cuda", torch.cuda.current_device()) if on_gpu else torch.device("cpu")
    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        undo.enter_context(torch.random.fork_rng([device.index] if on_gpu else []))
        undo.enter_context(torch.set_grad_enabled(training))
        if on_gpu:
            undo.enter_context(_repeatable_gpu(training))
        reseed(device, seed)
        yield device


@contextmanager
def _repeatable_gpu(training: bool) -> Iterator[None]:
    """TF32 is for training alone, so that a trained network scores as it would on a processor."""
    was_strict = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with torch.backends.cudnn.flags(
            enabled=True, benchmark=False, deterministic=True, allow_tf32=training
        ):
            yield
    finally:
        torch.use_deterministic_algorithms(was_strict, warn_only=only_warned)


def reseed(device: torch.device, seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
