"""What the neural front-ends share: naming a checkpoint, loading it, and cutting audio for it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import harness


@dataclass
class Pretrained:
    takes: ClassVar[str] = "audio"
    requires: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    extra: ClassVar[str] = "neural"

    model: str = "openai/whisper-tiny"
    """A name on Hugging Face."""
    folder: Path | None = None
    """A checkpoint on disk, in place of `model`."""

    @property
    def source(self) -> str:
        return str(self.folder or self.model)


@contextlib.contextmanager
def loading(source: str) -> Iterator[None]:
    """Without transformers' chatter, and with one clear message if it fails."""
    import torch
    from transformers.utils import logging

    torch.set_num_threads(1)  # as for every task; the run's limit was set before torch was loaded
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise harness.InputError(f"cannot load the model '{source}': {cause}") from None


def load_network(loader: Any, source: str) -> Any:
    """From safetensors, running no code of the checkpoint's; on a GPU if there is one."""
    import torch

    network, found = loader.from_pretrained(
        source,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        output_loading_info=True,
    )
    # transformers fills a missing weight at random. wav2vec2's mask is used only in training.
    if missing := sorted(key for key in found["missing_keys"] if "masked_spec_embed" not in key):
        raise ValueError(f"it lacks {len(missing)} weights, such as {missing[0]}")
    return network.requires_grad_(False).eval().to("cuda" if torch.cuda.is_available() else "cpu")


def parts(samples: np.ndarray, rate: int, wanted: int, longest: float) -> list[np.ndarray]:
    """Resampled to `wanted`, in equal parts of 0.1 to `longest` seconds."""
    import soxr

    samples = soxr.resample(samples.astype(np.float32), rate, wanted)
    samples = np.pad(samples, (0, max(wanted // 10 - len(samples), 0)))
    return np.array_split(samples, -(-len(samples) // int(longest * wanted)))
