"""The training loop. It can stop after any batch, and go on from there to the very same result."""

import io
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

import harness
from harness_networks.crops import Crops
from harness_networks.devices import reseed

CHECKPOINT_SECONDS = 120
"""Within an epoch. There is also one at the end of each."""
WARM_UP = 0.1
"""The share of training over which the learning rate rises. It then falls along a cosine."""
LARGEST_GRADIENT = 5.0


@dataclass
class History:
    """How far training has come."""

    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    validation_errors: list[float] = field(default_factory=list)
    """These three have a value for each finished epoch."""
    best_epoch: int = 0
    """Counted from 1. With no validation, it is the last."""
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    batches: int = 0
    crops: int = 0
    loss_sum: float = 0.0
    """These three are of the epoch in hand."""


@dataclass
class Trainer:
    model: nn.Module
    """From (batch, frames, dimensions) to (batch, languages) scores. It is on `device`."""
    device: torch.device
    loss: Callable[[Tensor, Tensor], Tensor]
    crops: Crops
    truth: np.ndarray
    """Each training utterance's language, as a column of the scores."""
    epochs: int
    learning_rate: float
    weight_decay: float
    validate: Callable[[], tuple[float, float]] | None
    """The model's loss and error rate as it stands."""

    def __post_init__(self) -> None:
        self._optimizer = torch.optim.AdamW(
            self.model.parameters(), weight_decay=self.weight_decay, fused=True
        )
        self._checkpoint, self._history = harness.checkpoint(), History()
        counts = np.bincount(self.truth, self.crops.counts)
        self._weights = (counts.mean() / counts).astype(np.float32)  # languages count the same
        self._crops_an_epoch = counts.sum()

    def train(self, name: str) -> History:
        """It leaves the model with the weights of its best epoch."""
        self._resume()
        with harness.progress(f"Training {name}", self.epochs) as show:
            for epoch in range(len(self._history.losses), self.epochs):
                self._train_epoch(epoch, show)
                self._end_epoch()
                self._save()
        self.model.load_state_dict(self._history.best_weights)
        return self._history

    def _train_epoch(self, epoch: int, show: harness.ShowProgress) -> None:
        history, saved = self._history, time.monotonic()
        last = "".join(f", validation loss {loss:.3f}" for loss in history.validation_losses[-1:])
        self.model.train()
        for frames, rows in self.crops.batches(epoch, history.batches):
            done = (history.crops + len(rows) / 2) / self._crops_an_epoch
            show(epoch, f"{done:.0%} of epoch {epoch + 1}{last}")
            entropy = np.random.SeedSequence([self.crops.seed, epoch, history.batches, 2])
            reseed(self.device, int(entropy.generate_state(1)[0]))
            loss = self._step(frames, self.truth[rows], (epoch + done) / self.epochs)
            if not math.isfinite(loss):
                raise harness.InputError(
                    f"the loss became {loss} in epoch {epoch + 1}. Try a lower learning_rate"
                )
            history.batches += 1
            history.crops += len(rows)
            history.loss_sum += loss * len(rows)
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                self._save()
                saved = time.monotonic()

    def _step(self, frames: np.ndarray, truth: np.ndarray, done: float) -> float:
        """`done` is the share of all training that lies behind."""
        cooled = max(done - WARM_UP, 0) / (1 - WARM_UP)
        for group in self._optimizer.param_groups:
            group["lr"] = (
                self.learning_rate
                * min(float(done) / WARM_UP, 1)
                * math.cos(math.pi * cooled / 2) ** 2
            )
        inputs, targets, weights = (
            torch.from_numpy(values).to(self.device)
            for values in (frames, truth, self._weights[truth])
        )
        loss = (self.loss(self.model(inputs), targets) * weights).mean()
        self._optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), LARGEST_GRADIENT)
        self._optimizer.step()
        return loss.item()

    def _end_epoch(self) -> None:
        history = self._history
        history.losses.append(history.loss_sum / history.crops)
        history.batches, history.crops, history.loss_sum = 0, 0, 0.0
        if self.validate:
            loss, error = self.validate()
            history.validation_losses.append(loss)
            history.validation_errors.append(error)
            if loss > min(history.validation_losses):
                return
        history.best_epoch = len(history.losses)
        history.best_weights = {
            name: values.to("cpu", copy=True) for name, values in self.model.state_dict().items()
        }

    def _save(self) -> None:
        file = io.BytesIO()
        torch.save(
            [self.model.state_dict(), self._optimizer.state_dict(), vars(self._history)], file
        )
        self._checkpoint.save(file.getvalue())

    def _resume(self) -> None:
        """What was saved on a GPU loads where there is none."""
        if saved := self._checkpoint.load():
            weights, moments, history = torch.load(io.BytesIO(saved), map_location="cpu")
            self.model.load_state_dict(weights)
            self._optimizer.load_state_dict(moments)
            self._history = History(**history)
