"""Teach the network to predict a teacher's frames, and each frame's phone state."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from harness_acoustics import STATES
from harness_cnn.examples import Clip, Examples, altered
from harness_cnn.features import BANDS
from harness_cnn.model import speech_frames
from harness_cnn.muon import Muon
from harness_cnn.network import Weights
from harness_cnn.trainable import WIDTH, Network

CROPS_A_BATCH, FRAMES_A_CROP, MOST_MASKED_BANDS = 32, 64, 8
LEARNING_RATE, WARM_UP, COOL_DOWN = 6e-3, 0.03, 0.7
"""The rate rises, and falls to zero, over these shares of the training."""
STATE_WEIGHT, PAUSE_WEIGHT = 0.1, 0.3
"""In the loss: of the phone states against the teacher's frames, and of a pause against speech."""


def train(clips: Sequence[Clip], states: int, epochs: int) -> Iterator[tuple[float, Network]]:
    """After each epoch, its mean loss and the network so far."""
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    network, predict = Network(states), nn.Linear(WIDTH, clips[0].targets.shape[1])
    inner = [network.project.weight, *(p for p in network.blocks.parameters() if p.ndim == 2)]
    everything = nn.ModuleList([network, predict])
    others = [p for p in everything.parameters() if p not in set(inner)]
    muon, adam = Muon(inner), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)

    for epoch in range(epochs):
        losses, batches = [], _batches(clips, random)
        for index, (spectrograms, true_states, targets) in enumerate(batches):
            frames = network(spectrograms)
            scores = network.states(frames).flatten(0, 1)
            errors = (predict(frames) - targets).square().mean(-1).flatten()
            errors = errors + STATE_WEIGHT * cross_entropy(scores, true_states, reduction="none")
            weights = torch.where(true_states < STATES, PAUSE_WEIGHT, 1)
            loss = errors @ weights / weights.sum()
            everything.zero_grad()
            loss.backward()
            losses.append(loss.item())

            progress = (epoch + (index + 0.5) / len(batches)) / epochs
            rate = LEARNING_RATE * min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)
            adam.param_groups[0]["lr"] = rate
            adam.step()
            muon.step(rate)
        yield float(np.mean(losses)), network


def with_axes(weights: Weights, clips: Sequence[Clip]) -> Weights:
    """With the layer `axes`, onto the principal axes of the network's frames of speech."""
    frames = np.concatenate([speech_frames(weights, clip.samples) for clip in clips])
    # Normalising a frame takes one dimension from it, so the weakest axis holds nothing.
    axes = np.linalg.eigh(np.cov(frames.T))[1][:, :0:-1].T
    return weights | {"axes.weight": axes, "axes.bias": -axes @ frames.mean(axis=0, dtype=float)}


def _batches(
    clips: Sequence[Clip], random: np.random.Generator
) -> list[tuple[Tensor, Tensor, Tensor]]:
    """All clips, altered anew, joined end to end and cut into crops that each lack a few bands."""
    each = [altered(clips[index], random) for index in random.permutation(len(clips))]
    joined = Examples(*map(np.concatenate, zip(*each, strict=True)))
    count = len(joined.states) // FRAMES_A_CROP
    crops = random.permutation(np.arange(count * FRAMES_A_CROP).reshape(count, FRAMES_A_CROP))
    batches = []
    for rows in np.array_split(crops, max(count // CROPS_A_BATCH, 1)):
        spectrograms = joined.spectrogram[rows].reshape(len(rows), -1, BANDS)
        for spectrogram in spectrograms:
            lowest = random.integers(BANDS)
            spectrogram[:, lowest : lowest + random.integers(MOST_MASKED_BANDS + 1)] = 0
        states, targets = joined.states[rows].ravel(), joined.targets[rows]
        batches.append((torch.tensor(spectrograms), torch.tensor(states), torch.tensor(targets)))
    return batches
