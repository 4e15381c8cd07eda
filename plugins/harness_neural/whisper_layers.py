"""Whisper's layers (Radford et al., 2022, section 2.2), from those of transformers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, pad

from harness_neural.kernels import MakeLinear, attention, linear


class Spectrogram:
    """The log-mel input. It is that of transformers, but for any step between its windows."""

    def __init__(self, source: Any, device: torch.device) -> None:
        self.taper = torch.hann_window(source.n_fft, device=device)
        self.filters = torch.tensor(source.mel_filters, dtype=torch.float32, device=device)

    def __call__(self, samples: np.ndarray, step: int, count: int) -> Tensor:
        """(count, bands), from samples that are padded with zeros to that many steps."""
        size = len(self.taper)
        padded = pad(torch.from_numpy(samples).to(self.taper), (0, count * step - len(samples)))
        windows = pad(padded[None], (size // 2, size // 2), "reflect")[0].unfold(0, size, step)
        spectra = torch.fft.rfft(windows[:count] * self.taper)
        powers = spectra.real.square() + spectra.imag.square()
        levels = (powers @ self.filters).clamp_(min=1e-10).log10_()
        return levels.clamp_(min=levels.max() - 8) / 4 + 1


class Convolution:
    """With its GELU, from (frames, channels). It is a linear layer on each three frames in a row."""

    def __init__(self, source: Any, make: MakeLinear) -> None:
        self.product = make(source.weight.mT.flatten(1), source.bias)
        self.stride = source.stride[0]

    def __call__(self, frames: Tensor) -> Tensor:
        windows = pad(frames, (0, 0, 1, 1)).unfold(0, 3, self.stride)
        return gelu(self.product(windows.mT.flatten(1)))


class FeedForward:
    def __init__(self, source: Any, make: MakeLinear) -> None:
        self.norm, self.activation = source.final_layer_norm, source.activation_fn
        self.widen = make(source.fc1.weight, source.fc1.bias)
        self.narrow = make(source.fc2.weight, source.fc2.bias)

    def __call__(self, hidden: Tensor) -> Tensor:
        return self.narrow(self.activation(self.widen(self.norm(hidden)))).add_(hidden)


class EncoderLayer:
    def __init__(self, source: Any, make: MakeLinear) -> None:
        own = source.self_attn
        self.norm, self.heads = source.self_attn_layer_norm, own.num_heads
        self.project = make(
            torch.cat([own.q_proj.weight, own.k_proj.weight, own.v_proj.weight]),
            torch.cat([own.q_proj.bias, torch.zeros_like(own.q_proj.bias), own.v_proj.bias]),
        )
        self.out = make(own.out_proj.weight, own.out_proj.bias)
        self.feed_forward = FeedForward(source, make)

    def __call__(self, hidden: Tensor, bias: Tensor | None) -> Tensor:
        """`hidden` is (frames, width), and `bias` (frames,) adds to the attention that each gets."""
        mixed = attention(self.project(self.norm(hidden)), self.heads, bias)
        return self.feed_forward(self.out(mixed).add_(hidden))


class Encoded(NamedTuple):
    """The encoder's output for a clip, and the bias with which it was made."""

    frames: Tensor
    bias: Tensor | None


class DecoderLayer:
    """For the first token alone, after which Whisper names the language."""

    def __init__(self, source: Any) -> None:
        own, cross = source.self_attn, source.encoder_attn
        self.own_norm, self.cross_norm = source.self_attn_layer_norm, source.encoder_attn_layer_norm
        self.own_value = linear(own.v_proj.weight, own.v_proj.bias)
        self.own_out = linear(own.out_proj.weight, own.out_proj.bias)
        self.query = linear(cross.q_proj.weight, cross.q_proj.bias)
        self.out = linear(cross.out_proj.weight, cross.out_proj.bias)
        by_head = (cross.num_heads, cross.head_dim, -1)
        self.keys, self.scale = cross.k_proj.weight.view(by_head), cross.head_dim**-0.5
        self.values, self.value_bias = cross.v_proj.weight.view(by_head), cross.v_proj.bias
        self.feed_forward = FeedForward(source, linear)

    def __call__(self, states: Tensor, clips: Sequence[Encoded]) -> Tensor:
        """`states` is (clips, width). Clips go together because fetching the weights is the cost."""
        # A lone token can attend only to itself.
        states = states + self.own_out(self.own_value(self.own_norm(states)))
        queries = self.query(self.cross_norm(states)) * self.scale
        return self.feed_forward(states + self.out(self._attend(queries, clips)))

    def _attend(self, queries: Tensor, clips: Sequence[Encoded]) -> Tensor:
        """q·(K e) = (Kᵀq)·e and Σ p (V e) = V (Σ p e), so no frame's key or value need be made."""
        by_head = queries.view(len(clips), len(self.keys), -1).transpose(0, 1)
        means = []
        for folded, clip in zip((by_head @ self.keys).unbind(1), clips, strict=True):
            scores = folded @ clip.frames.T
            if clip.bias is not None:
                scores += clip.bias
            means.append(scores.softmax(-1) @ clip.frames)
        values = torch.stack(means, dim=1) @ self.values.mT
        return values.transpose(0, 1).flatten(1) + self.value_bias
