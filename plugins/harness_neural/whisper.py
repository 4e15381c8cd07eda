"""Whisper's network: its own language detection, and a pass that costs only the clip's length.

Whisper was trained on 30 s windows, and leans on their padding: most on its start and its end.
The short pass keeps a stretch of frames at each of those, and as many spread between them.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm
from transformers import (
    AutoConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)
from transformers.models.whisper.tokenization_whisper import LANGUAGES

import harness
from harness_neural.audio_parts import parts
from harness_neural.kernels import int8_linear, linear
from harness_neural.pretrained import Checkpoint, load_network, load_part, loading
from harness_neural.whisper_layers import (
    Convolution,
    DecoderLayer,
    Encoded,
    EncoderLayer,
    Spectrogram,
)

RATE, LONGEST_PART = 16_000, 28
DECODED_TOGETHER = 16
STEPS_A_FRAME = 2
"""An encoder frame lasts 20 ms, and a step of the phone loop 10."""


class Window(NamedTuple):
    """How the short pass lays a clip out."""

    stretch: int = 16
    """Frames of padding, at each of the three places."""
    tempo: float = 1.0
    """The spectrogram's steps are this much further apart, as if the speaker were that much quicker."""

    @property
    def step(self) -> int:
        """In samples."""
        return round(RATE / 100 * self.tempo)

    def frame_count(self, part: np.ndarray) -> int:
        return -(-len(part) // (STEPS_A_FRAME * self.step))


WHOLE = Window()


class Pooled(NamedTuple):
    """What the short pass gives for a recording. The first three are (layers, width)."""

    means: np.ndarray
    spreads: np.ndarray
    """These two are of each encoder layer's frames."""
    states: np.ndarray
    """Each decoder layer's, just before it names the language."""
    language_scores: np.ndarray
    """Log-posteriors, in the order of `LANGUAGES`."""


class Whisper:
    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        with loading(checkpoint.source):
            kind = load_part(AutoConfig, checkpoint).model_type
            if kind != "whisper":
                raise ValueError(f"it is a {kind} model, not a Whisper one")
            network = load_network(WhisperForConditionalGeneration, checkpoint)
            extractor = load_part(WhisperFeatureExtractor, checkpoint)
        encoder, decoder = network.model.encoder, network.model.decoder
        weights = encoder.layers[-1].fc2.weight.cpu().numpy().tobytes()
        self.name = f"the Whisper encoder {hashlib.sha256(weights).hexdigest()[:8]}"

        make = {"float32": linear, "int8": int8_linear}[precision]
        self.spectrogram = Spectrogram(extractor, network.device)
        self.convolutions = Convolution(encoder.conv1, linear), Convolution(encoder.conv2, make)
        self.positions = encoder.embed_positions.weight
        self.encoder_layers = [EncoderLayer(layer, make) for layer in encoder.layers]
        self.decoder_layers = [DecoderLayer(layer) for layer in decoder.layers]
        self.encoder_norm, self.decoder_norm = encoder.layer_norm, decoder.layer_norm
        start = decoder.embed_tokens.weight[network.config.decoder_start_token_id]
        self.start = start + decoder.embed_positions.weight[:1]
        known = getattr(network.generation_config, "lang_to_id", None) or {}
        tokens = [known[token] for code in LANGUAGES if (token := f"<|{code}|>") in known]
        self.language_weights = network.proj_out.weight[tokens]

    def language_scores(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Log-posteriors in the order of `LANGUAGES`, from the first 30 s, padded to 30 s."""
        if not len(self.language_weights):
            raise harness.InputError("this checkpoint names no languages; use a multilingual one")
        (part,) = parts(samples[: 30 * rate], rate, RATE, 31)
        mel = self.spectrogram(part, WHOLE.step, STEPS_A_FRAME * len(self.positions))
        *_, last = self._encode(mel, self.positions, None)
        states = self._decode([Encoded(self.encoder_norm(last), None)])
        return self._name(states)[0].cpu().numpy()

    def frames(self, samples: np.ndarray, rate: int) -> list[np.ndarray]:
        """(frames, width) from the encoder's last layer, for each part of a recording."""
        each = []
        for part in parts(samples, rate, RATE, LONGEST_PART):
            *_, last = self._encode(*self._short_window(part, WHOLE))
            each.append(_normalised(last[: WHOLE.frame_count(part)]).cpu().numpy())
        return each

    def pooled(
        self, signals: Iterable[np.ndarray], rate: int, window: Window = WHOLE
    ) -> list[Pooled]:
        """For a long recording, each is the mean over its parts."""
        numbered = (
            (number, part)
            for number, samples in enumerate(signals)
            for part in parts(samples, rate, RATE, LONGEST_PART)
        )
        found = defaultdict(list)
        while group := list(islice(numbered, DECODED_TOGETHER)):
            pools = [self._pool(part, window) for _, part in group]
            means, spreads, encoded = zip(*pools, strict=True)
            states = self._decode(encoded)
            rows = zip(means, spreads, states, self._name(states), strict=True)
            for (number, _), row in zip(group, rows, strict=True):
                found[number].append([values.cpu().numpy() for values in row])
        return [
            Pooled(*(np.mean(values, axis=0) for values in zip(*rows, strict=True)))
            for rows in found.values()
        ]

    def _pool(self, part: np.ndarray, window: Window) -> tuple[Tensor, Tensor, Encoded]:
        """The encoder's means and spreads, and what the decoder needs."""
        mel, positions, bias = self._short_window(part, window)
        means, spreads = [], []
        for hidden in self._encode(mel, positions, bias):
            frames = _normalised(hidden[: window.frame_count(part)])
            means.append(frames.mean(0))
            spreads.append(frames.sub_(means[-1]).square_().mean(0).sqrt_())
        return torch.stack(means), torch.stack(spreads), Encoded(self.encoder_norm(hidden), bias)

    def _short_window(self, part: np.ndarray, window: Window) -> tuple[Tensor, Tensor, Tensor]:
        """The spectrogram, the positions and the attention bias of a clip and the padding kept."""
        stretch = window.stretch
        first, last = window.frame_count(part) + stretch, len(self.positions) - stretch
        stride = (last - first) / stretch
        between = (first + (np.arange(stretch) + 0.5) * stride).astype(int)
        places = np.r_[:first, between, last : len(self.positions)]
        # A frame between stands for `stride` frames. Weighing it as their root does best on dev.
        bias = self.positions.new_zeros(len(places))
        bias[first : first + stretch] = np.log(stride) / 2
        mel = self.spectrogram(part, window.step, STEPS_A_FRAME * len(places))
        return mel, self.positions[places], bias

    def _encode(self, mel: Tensor, positions: Tensor, bias: Tensor | None) -> Iterator[Tensor]:
        """Each layer's output in turn: (frames, width)."""
        first, second = self.convolutions
        hidden = second(first(mel)) + positions
        for layer in self.encoder_layers:
            hidden = layer(hidden, bias)
            yield hidden

    def _decode(self, clips: Sequence[Encoded]) -> Tensor:
        """The states for the first token: (clips, layers, width)."""
        states, each = self.start.repeat(len(clips), 1), []
        for layer in self.decoder_layers:
            states = layer(states, clips)
            each.append(states)
        return torch.stack([*each[:-1], self.decoder_norm(states)], dim=1)

    def _name(self, states: Tensor) -> Tensor:
        """(clips, languages) log-posteriors, from what `_decode` gives."""
        return (states[:, -1] @ self.language_weights.T).log_softmax(-1)


def _normalised(frames: Tensor) -> Tensor:
    return layer_norm(frames, frames.shape[1:])


load_whisper = cache(Whisper)
