"""What the neural front-ends share: naming a checkpoint, and loading it."""

import contextlib
import json
import pickle
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from annotated_types import Ge

import harness


@dataclass(frozen=True)
class Checkpoint:
    """One version of a model. A process keeps those that it has loaded."""

    source: str
    revision: str | None = None
    """A commit on the hub. Given a branch, transformers would ask a service to convert .bin weights."""
    files: tuple[tuple[str, int, int], ...] = ()
    """A folder's, each with its size and time of change."""


@dataclass
class Pretrained:
    takes: ClassVar[str] = "audio"
    requires: ClassVar[tuple[str, ...]] = ("torch", "transformers")
    extra: ClassVar[str] = "neural"
    main_file: ClassVar[str] = "config.json"
    """One that every checkpoint of its kind has."""

    model: str = "openai/whisper-tiny"
    """A name on Hugging Face."""
    folder: Path | None = None
    """A checkpoint on disk, in place of `model`."""
    revision: str = field(default="main", kw_only=True)
    """A branch, tag or commit of `model`."""

    @classmethod
    def pin(cls, options: Mapping[str, Any]) -> dict[str, str]:
        """The commit that the revision stands for today, so that a new one has another cache key."""
        if options.get("folder") or Path(options["model"]).is_dir():
            return {}
        try:
            return {"revision": _commit(options["model"], options["revision"], cls.main_file)}
        except OSError, ValueError:  # loading it will fail too, and say why
            return {}

    @property
    def checkpoint(self) -> Checkpoint:
        folder = self.folder or Path(self.model)
        if self.folder or folder.is_dir():
            stats = {path.name: path.stat() for path in sorted(folder.glob("*")) if path.is_file()}
            files = tuple((name, stat.st_size, stat.st_ctime_ns) for name, stat in stats.items())
            return Checkpoint(str(folder.absolute()), files=files)
        with loading(self.model):
            self.revision = _commit(self.model, self.revision, self.main_file)
        return Checkpoint(self.model, self.revision)

    def wanted_resources(self) -> harness.Resources:
        return harness.Resources(gpu=True)


@dataclass
class ModelFrontEnd(Pretrained, harness.Saveable):
    """One that runs a model, and learns nothing."""

    sample_rate: Annotated[int, Ge(4000)] = 8000
    """The audio is brought to this rate, and only then to the model's own."""


def _commit(model: str, revision: str, file: str) -> str:
    """With no connection, it is the one that was last downloaded."""
    if re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, file, revision=revision)).parent.name


def file_of(checkpoint: Checkpoint, name: str) -> Path:
    """It is downloaded alone, so that a model can be checked without its weights."""
    if checkpoint.revision is None:
        if not (path := Path(checkpoint.source, name)).is_file():
            raise ValueError(f"it has no {name}")
        return path
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(checkpoint.source, name, revision=checkpoint.revision))


def read_json(checkpoint: Checkpoint, name: str) -> dict[str, Any]:
    return json.loads(file_of(checkpoint, name).read_bytes())


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """As for every task. The run's own limit may have been set before torch was loaded."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextlib.contextmanager
def loading(source: str) -> Iterator[None]:
    """Without transformers' chatter, and with one clear message if it fails."""
    from transformers.utils import logging

    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0].partition(" Please do not set")[0]
        raise harness.InputError(f"cannot load the model '{source}': {cause}") from None
    except pickle.UnpicklingError:
        cause = "its file of weights is damaged, or holds more than weights"
        raise harness.InputError(f"cannot load the model '{source}': {cause}") from None
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def load_part(loader: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """It runs no code of the checkpoint's."""
    return loader.from_pretrained(
        checkpoint.source, revision=checkpoint.revision, trust_remote_code=False, **options
    )


def load_network(loader: Any, checkpoint: Checkpoint, or_bin: bool = False, **options: Any) -> Any:
    """From safetensors, and on a GPU if there is one.

    With `or_bin`, failing that from a .bin file: a pickle, from which only tensors are taken.
    """
    import torch

    options |= {"dtype": torch.float32, "output_loading_info": True, "weights_only": True}
    try:
        network, found = load_part(loader, checkpoint, use_safetensors=True, **options)
    except OSError:
        if not or_bin:
            raise
        network, found = load_part(loader, checkpoint, use_safetensors=False, **options)
    # transformers fills a missing weight at random. wav2vec2's mask is used only in training.
    if missing := sorted(key for key in found["missing_keys"] if "masked_spec_embed" not in key):
        raise ValueError(f"it lacks {len(missing)} weights, such as {missing[0]}")
    return network.requires_grad_(False).eval().to(device())
