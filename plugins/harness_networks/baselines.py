"""The x-vector and ECAPA-TDNN representations. Their networks are in `x_vector` and `ecapa`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar

from annotated_types import Ge, Gt, Interval, MultipleOf

from harness_networks.stages import Embedder

if TYPE_CHECKING:
    from torch import Tensor, nn

PAPERS_CHANNELS = 512
CHANNELS_UNDER = {1_000_000: 64, 4_000_000: 128, 16_000_000: 256}
"""By the number of training frames. Twice the channels make about four times the weights."""
FEW_FRAMES = 60_000
"""Ten minutes."""


@dataclass(kw_only=True)
class _Baseline(Embedder):
    channels: Annotated[int, Ge(8), MultipleOf(8)] | None = None
    """By default the paper's 512, or fewer where there is little speech to train on."""

    @property
    def _channels(self) -> int:
        fitting = (width for most, width in CHANNELS_UNDER.items() if self.frames_ < most)
        return self.channels or next(fitting, PAPERS_CHANNELS)

    @property
    def notes_(self) -> list[str]:
        if self.frames_ < FEW_FRAMES:
            return [
                f"{type(self).__name__} was trained on under {FEW_FRAMES:,} frames. That is too little"
                " speech to show what the method can do."
            ]
        if self.channels or self._channels == PAPERS_CHANNELS:
            return []
        return [
            f"{type(self).__name__} has {self._channels} channels, to suit its {self.frames_:,}"
            f" training frames. For the paper's size, set channels: {PAPERS_CHANNELS}."
        ]


@dataclass(kw_only=True)
class XVector(_Baseline):
    """Time-delay layers, the mean and spread over time, and an embedding trained with a softmax."""

    citation: ClassVar[str] = (
        "Snyder, Garcia-Romero, McCree, Sell, Povey and Khudanpur, Spoken language recognition"
        " using x-vectors, Odyssey 2018"
    )

    def network(self, dimensions: int) -> nn.Module:
        from harness_networks import x_vector

        return x_vector.network(dimensions, self._channels)

    def head(self, size: int, languages: int) -> nn.Module:
        from harness_networks import x_vector

        return x_vector.head(size, languages)


@dataclass(kw_only=True)
class Ecapa(_Baseline):
    """ECAPA-TDNN: SE-Res2 blocks and attentive pooling, trained with an additive angular margin."""

    citation: ClassVar[str] = (
        "Desplanques, Thienpondt and Demuynck, ECAPA-TDNN: emphasized channel attention,"
        " propagation and aggregation in TDNN based speaker verification, Interspeech 2020"
    )

    margin: Annotated[float, Interval(ge=0, le=1)] = 0.2
    """In radians."""
    scale: Annotated[float, Gt(0)] = 30

    def network(self, dimensions: int) -> nn.Module:
        from harness_networks.ecapa import EcapaTdnn

        return EcapaTdnn(dimensions, self._channels)

    def head(self, size: int, languages: int) -> nn.Module:
        from harness_networks.angular_margin import Cosines

        return Cosines(size, languages)

    def loss(self, scores: Tensor, truth: Tensor) -> Tensor:
        from harness_networks.angular_margin import with_margin

        return super().loss(self.scale * with_margin(scores, truth, self.margin), truth)
