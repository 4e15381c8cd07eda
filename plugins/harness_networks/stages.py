"""Bases that make a stage of any torch module. They import torch only when they work."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from annotated_types import Ge, Gt, Interval

import harness
from harness_networks.crops import Crops, Statistics

if TYPE_CHECKING:
    import torch
    from torch import Tensor, nn

LONGEST = 3000
"""Frames in one pass. A longer utterance gets the mean of its equal parts' outputs."""


@dataclass(kw_only=True)
class Trained(harness.Estimator, ABC):
    """What it learns is kept in numpy arrays, so it saves, and moves to a machine with no GPU."""

    takes: ClassVar[str] = "frames"
    requires: ClassVar[tuple[str, ...]] = ("torch",)
    extra: ClassVar[str] = "neural"

    epochs: Annotated[int, Ge(1)] = 30
    crop: Annotated[int, Ge(1)] = 200
    """In frames; but no more than the longest training utterance has."""
    batch_size: Annotated[int, Ge(2)] = 32
    learning_rate: Annotated[float, Gt(0)] = 0.003
    weight_decay: Annotated[float, Ge(0)] = 0.05
    masking: Annotated[float, Interval(ge=0, le=0.9)] = 0.2
    """A run of each crop's frames and one of its dimensions are blanked, each up to this share."""
    validation_share: Annotated[float, Interval(ge=0, le=0.5)] = 0.1
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: Annotated[int, Ge(1)] = 1
    seed: Annotated[int, Ge(0)] = 0

    def loss(self, scores: Tensor, truth: Tensor) -> Tensor:
        """For each crop, from (batch, languages) scores and the right columns."""
        from torch.nn import functional

        return functional.cross_entropy(scores, truth, reduction="none")

    def wanted_resources(self) -> harness.Resources:
        return harness.Resources(self.threads, gpu=self.device != "cpu")

    def fit(
        self,
        utterances: Sequence[np.ndarray],
        languages: np.ndarray,
        validation: harness.Validation | None = None,
    ) -> Self:
        from torch import nn

        from harness_networks.training import Trainer

        self.classes_, truth = np.unique(languages, return_inverse=True)
        found = Statistics.of(utterances)
        self.mean_, self.spread_ = found.mean, found.spread
        self.frames_, self.crop_ = (
            int(found.lengths.sum()),
            min(self.crop, int(found.lengths.max())),
        )
        with self._running(self.device, training=True) as device:
            network = self._network()
            head = self._head(self._outputs(network, utterances[:1], "cpu").shape[1])
            model = nn.Sequential(network, head).to(device)
            history = Trainer(
                model=model,
                device=device,
                loss=self.loss,
                crops=Crops(
                    utterances, found, self.crop_, self.batch_size, self.masking, self.seed
                ),
                truth=truth,
                epochs=self.epochs,
                learning_rate=self.learning_rate,
                weight_decay=self.weight_decay,
                validate=partial(self._validate, model, validation, device) if validation else None,
            ).train(type(self).__name__)
        self.weights_ = {name: w.cpu().numpy() for name, w in network.state_dict().items()}
        self.best_epoch_, self.validation_errors_ = history.best_epoch, history.validation_errors
        self.training_curve_ = {"training": history.losses}
        if validation:
            self.training_curve_["validation"] = history.validation_losses
        return self

    def exhibits(self) -> list[harness.ReportPlot]:
        errors = [(n + 1.0, 100 * error) for n, error in enumerate(self.validation_errors_)]
        caption = (
            f"The network's own decisions on held-out training speakers. Epoch {self.best_epoch_}"
            " had the least validation loss, and was kept."
        )
        series = {"validation": errors}
        plot = harness.ReportPlot("Validation error", "Epoch", "Error (%)", series, True, caption)
        return [plot] if errors else []

    @abstractmethod
    def _network(self) -> nn.Module:
        """The part that is kept."""

    @abstractmethod
    def _head(self, size: int) -> nn.Module:
        """The part that only training uses, from the network's outputs to the languages' scores."""

    def _apply(self, utterances: Sequence[np.ndarray]) -> np.ndarray:
        import torch

        # One that was trained with `device: cuda` may be used where there is no GPU.
        with self._running("cpu" if self.device == "cpu" else "auto", training=False) as device:
            network = self._network()
            network.load_state_dict({name: torch.tensor(w) for name, w in self.weights_.items()})
            return self._outputs(network.to(device), utterances, device)

    def _running(self, device: str, training: bool) -> AbstractContextManager[torch.device]:
        from harness_networks.devices import running_on

        return running_on(device, self.threads, self.seed, training)

    def _validate(
        self, model: nn.Module, validation: harness.Validation, device: torch.device
    ) -> tuple[float, float]:
        from harness_networks.validation import loss_and_error

        truth = np.searchsorted(self.classes_, validation.languages)
        return loss_and_error(self._outputs(model, validation.inputs, device), truth)

    def _outputs(
        self, module: nn.Module, utterances: Sequence[np.ndarray], device: torch.device | str
    ) -> np.ndarray:
        """Each utterance goes alone, so no padding is needed and none depends on another."""
        import torch

        module.eval()
        outputs = []
        with torch.no_grad():
            for frames in utterances:
                each = [module(torch.from_numpy(part).to(device)) for part in self._parts(frames)]
                if each[0].ndim != 2 or len(each[0]) != 1:
                    raise harness.InputError(
                        "the network must give one vector for each utterance. For a batch of one,"
                        f" it gave the shape {tuple(each[0].shape)}"
                    )
                outputs.append(torch.cat(each).mean(dim=0).cpu().numpy())
        return np.array(outputs)

    def _parts(self, frames: np.ndarray) -> list[np.ndarray]:
        """Standardised batches of one. An utterance shorter than a crop is repeated, as in training."""
        frames = (np.asarray(frames, np.float32) - self.mean_) / self.spread_
        if len(frames) < self.crop_:
            frames = frames[np.arange(self.crop_) % len(frames)]
        count = -(-len(frames) // max(LONGEST, 2 * self.crop_))
        return np.array_split(frames[None], count, axis=1)


@dataclass(kw_only=True)
class Embedder(Trained):
    """A representation: a network from frames to a vector, trained to tell the languages apart."""

    gives: ClassVar[str] = "vectors"

    @abstractmethod
    def network(self, dimensions: int) -> nn.Module:
        """A new module, from (batch, frames, dimensions) to (batch, size)."""

    def head(self, size: int, languages: int) -> nn.Module:
        """From (batch, size) to (batch, languages) scores. Only training uses it."""
        from torch import nn

        return nn.Linear(size, languages)

    def transform(self, utterances: Sequence[np.ndarray]) -> np.ndarray:
        return self._apply(utterances)

    def _network(self) -> nn.Module:
        return self.network(len(self.mean_))

    def _head(self, size: int) -> nn.Module:
        return self.head(size, len(self.classes_))


@dataclass(kw_only=True)
class Classifier(Trained):
    """A back-end: a network from frames to a score for each language."""

    @abstractmethod
    def network(self, dimensions: int, languages: int) -> nn.Module:
        """A new module, from (batch, frames, dimensions) to (batch, languages) logits."""

    def decision_function(self, utterances: Sequence[np.ndarray]) -> np.ndarray:
        return self._apply(utterances)

    def _network(self) -> nn.Module:
        return self.network(len(self.mean_), len(self.classes_))

    def _head(self, size: int) -> nn.Module:
        from torch import nn

        if size != len(self.classes_):
            raise harness.InputError(
                f"the network gives {size} scores, but there are {len(self.classes_)} languages"
            )
        return nn.Identity()
