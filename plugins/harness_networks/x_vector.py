"""The network of Snyder et al. (2018). With 512 channels, each layer has the paper's size."""

from torch import nn

from harness_networks.layers import StatisticsPooling, TimeDelay


def network(dimensions: int, channels: int) -> nn.Module:
    """Frame layers 1 to 5, pooling, and segment layer 6 before its ReLU: the x-vector."""
    pooled = channels * 1500 // 512
    return nn.Sequential(
        TimeDelay(dimensions, channels, width=5),
        TimeDelay(channels, channels, width=3, dilation=2),
        TimeDelay(channels, channels, width=3, dilation=3),
        TimeDelay(channels, channels),
        TimeDelay(channels, pooled),
        StatisticsPooling(),
        nn.Linear(2 * pooled, channels),
    )


def head(channels: int, languages: int) -> nn.Module:
    """The rest of segment layer 6, segment layer 7, and the softmax's logits."""
    return nn.Sequential(
        nn.ReLU(),
        nn.BatchNorm1d(channels),
        nn.Linear(channels, channels),
        nn.ReLU(),
        nn.BatchNorm1d(channels),
        nn.Linear(channels, languages),
    )
