"""The network of `network.py` in torch, which only its training needs."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from harness_cnn import network
from harness_cnn.features import BANDS

FIRST_CHANNELS, SECOND_CHANNELS, WIDTH = 24, 32, 192


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # A processor runs this faster in two dimensions, where the channels can stay last.
        self.filter = nn.Conv2d(
            WIDTH, WIDTH, (1, network.TAPS), padding="same", groups=WIDTH, bias=False
        )
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        with torch.no_grad():  # at first a block hears mostly its own frame, and changes it little
            self.filter.weight /= 2
            self.filter.weight[..., network.TAPS // 2] += 0.5
            self.narrow.weight /= 2

    def forward(self, frames: Tensor) -> Tensor:
        filtered = self.filter(frames[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        return frames + self.narrow(self.widen(layer_norm(filtered, [WIDTH])).relu_())


class Network(nn.Module):
    def __init__(self, states: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, FIRST_CHANNELS, 5, network.FIRST_STRIDE, network.FIRST_PADDING)
        self.second = nn.Conv2d(
            FIRST_CHANNELS, SECOND_CHANNELS, 3, network.SECOND_STRIDE, network.SECOND_PADDING
        )
        bands = BANDS // network.FIRST_STRIDE[1] // network.SECOND_STRIDE[1]
        self.project = nn.Linear(bands * SECOND_CHANNELS, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(network.BLOCKS)))
        self.states = nn.Linear(WIDTH, states)
        self.to(memory_format=torch.channels_last)

    def forward(self, spectrograms: Tensor) -> Tensor:
        """From (clips, steps, bands) to (clips, frames, width)."""
        maps = self.second(self.first(spectrograms[:, None]).relu_()).relu_()
        frames = self.blocks(self.project(maps.permute(0, 2, 3, 1).flatten(2)))
        return layer_norm(frames, [WIDTH])

    def weights(self) -> network.Weights:
        return {name: value.contiguous().numpy() for name, value in self.state_dict().items()}
