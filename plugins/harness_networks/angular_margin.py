"""The additive angular margin softmax (Deng et al., 2019)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class Cosines(nn.Module):
    """Between each embedding, after batch normalisation, and a direction for each language."""

    def __init__(self, size: int, languages: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(size)
        self.directions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(languages, size)))

    def forward(self, embeddings: Tensor) -> Tensor:
        # Uncentred, a few directions soon all turn away from every embedding, to where the
        # margin costs least, and learning stalls.
        directions = functional.normalize(self.directions - self.directions.mean(dim=0))
        return functional.normalize(self.norm(embeddings)) @ directions.T


def with_margin(cosines: Tensor, truth: Tensor, margin: float) -> Tensor:
    """The true language's angle is widened by `margin`. Past π, its cosine keeps on falling."""
    sines = (1 - cosines.square()).clamp(min=1e-7).sqrt()
    widened = torch.where(
        cosines > -math.cos(margin),
        cosines * math.cos(margin) - sines * math.sin(margin),
        cosines - margin * math.sin(margin),
    )
    is_true = truth[:, None] == torch.arange(cosines.shape[1], device=truth.device)
    return torch.where(is_true, widened, cosines)
