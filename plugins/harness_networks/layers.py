"""What the x-vector and ECAPA networks share. Tensors are (batch, frames, channels)."""

import torch
from torch import Tensor, nn

LEAST_VARIANCE = 1e-8


class TimeDelay(nn.Module):
    """A convolution over time, ReLU and batch normalisation. Zeros pad it, to keep the length."""

    def __init__(self, inputs: int, outputs: int, width: int = 1, dilation: int = 1) -> None:
        super().__init__()
        padding = dilation * (width // 2)
        self.convolution = nn.Conv2d(
            inputs, outputs, (1, width), dilation=(1, dilation), padding=(0, padding)
        )
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, frames: Tensor) -> Tensor:
        # Conv1d over an image one pixel high. With the channels last, processors run it faster.
        image = frames.contiguous()[:, None].permute(0, 3, 1, 2)
        return self.norm(self.convolution(image).relu_()).permute(0, 2, 3, 1).squeeze(1)


class StatisticsPooling(nn.Module):
    def forward(self, frames: Tensor) -> Tensor:
        return mean_and_spread(frames)


def mean_and_spread(frames: Tensor, weights: Tensor | None = None) -> Tensor:
    """(batch, 2 × channels). Any weights add up to one over the frames."""

    def average(values: Tensor) -> Tensor:
        return values.mean(dim=1) if weights is None else (weights * values).sum(dim=1)

    mean = average(frames)
    # The variance is least about the mean, so no gradient would pass through that.
    variance = average((frames - mean.detach()[:, None]).square())
    return torch.cat([mean, variance.clamp(min=LEAST_VARIANCE).sqrt()], dim=1)
