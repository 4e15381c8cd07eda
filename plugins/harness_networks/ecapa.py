"""ECAPA-TDNN (Desplanques et al., 2020), as SpeechBrain lays it out, on (batch, frames, channels)."""

import torch
from torch import Tensor, nn

from harness_networks.layers import TimeDelay, mean_and_spread

EMBEDDING = 192
RES2_SCALE = 8
WIDEST_POOLED, WIDEST_BOTTLENECK = 1536, 128
"""The paper's, for 512 channels and for 1,024. Under 512, they shrink with the channels."""


class EcapaTdnn(nn.Module):
    def __init__(self, dimensions: int, channels: int) -> None:
        super().__init__()
        pooled, bottleneck = min(3 * channels, WIDEST_POOLED), min(channels // 4, WIDEST_BOTTLENECK)
        self.first = TimeDelay(dimensions, channels, width=5)
        self.blocks = nn.ModuleList(SeRes2Block(channels, bottleneck, d) for d in (2, 3, 4))
        self.aggregation = TimeDelay(3 * channels, pooled)
        self.pooling = AttentivePooling(pooled, bottleneck)
        self.embedding = nn.Sequential(nn.BatchNorm1d(2 * pooled), nn.Linear(2 * pooled, EMBEDDING))

    def forward(self, frames: Tensor) -> Tensor:
        layers = [self.first(frames)]
        for block in self.blocks:
            layers.append(block(layers[-1]))
        return self.embedding(self.pooling(self.aggregation(torch.cat(layers[1:], dim=2))))


class SeRes2Block(nn.Module):
    """Res2Net's groups of channels, each of which hears the one before, then squeeze-excitation."""

    def __init__(self, channels: int, bottleneck: int, dilation: int) -> None:
        super().__init__()
        group = channels // RES2_SCALE
        self.before = TimeDelay(channels, channels)
        self.groups = nn.ModuleList(
            TimeDelay(group, group, 3, dilation) for _ in range(RES2_SCALE - 1)
        )
        self.after = TimeDelay(channels, channels)
        self.excitation = nn.Sequential(
            nn.Linear(channels, bottleneck),
            nn.ReLU(),
            nn.Linear(bottleneck, channels),
            nn.Sigmoid(),
        )

    def forward(self, frames: Tensor) -> Tensor:
        first, second, *others = self.before(frames).chunk(RES2_SCALE, dim=2)
        first_layer, *layers = self.groups
        outputs = [first, first_layer(second)]
        for layer, group in zip(layers, others, strict=True):
            outputs.append(layer(group + outputs[-1]))
        mixed = self.after(torch.cat(outputs, dim=2))
        return frames + mixed * self.excitation(mixed.mean(dim=1, keepdim=True))


class AttentivePooling(nn.Module):
    """Each channel weighs the frames in its own way, knowing the utterance's mean and spread."""

    def __init__(self, channels: int, bottleneck: int) -> None:
        super().__init__()
        self.of_frame = nn.Linear(channels, bottleneck)
        self.of_context = nn.Linear(2 * channels, bottleneck, bias=False)
        self.norm = nn.BatchNorm1d(bottleneck)
        self.attention = nn.Linear(bottleneck, channels)

    def forward(self, frames: Tensor) -> Tensor:
        # The paper joins the context to every frame. Its share of the product is the same in each.
        hidden = self.of_frame(frames) + self.of_context(mean_and_spread(frames))[:, None]
        hidden = self.norm(hidden.relu().flatten(0, 1)).view_as(hidden).tanh()
        return mean_and_spread(frames, self.attention(hidden).softmax(dim=1))
