"""Whisper's network: its own language detection, and a pass that costs only the clip's length.

Whisper was trained on 30 s windows, and leans on their padding: most on its start and its end.
The short pass keeps `STRETCH` frames at each of those, and as many spread between them.
"""

import hashlib
from functools import cache

import numpy as np
import torch
from torch.nn.functional import gelu, layer_norm
from transformers import (
    AutoConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)
from transformers.models.whisper.tokenization_whisper import LANGUAGES

import harness
from harness_neural.audio_parts import parts
from harness_neural.pretrained import Checkpoint, load_network, load_part, loading

RATE, SAMPLES_A_FRAME, LONGEST_PART = 16_000, 320, 28
STRETCH = 16
STEPS_A_FRAME = 2
"""An encoder frame lasts 20 ms, and a step of the phone loop 10."""


class Whisper:
    def __init__(self, checkpoint: Checkpoint) -> None:
        with loading(checkpoint.source):
            kind = load_part(AutoConfig, checkpoint).model_type
            if kind != "whisper":
                raise ValueError(f"it is a {kind} model, not a Whisper one")
            self.network = load_network(WhisperForConditionalGeneration, checkpoint)
            self.extractor = load_part(WhisperFeatureExtractor, checkpoint)
        self.encoder, self.decoder = self.network.model.encoder, self.network.model.decoder
        self.start = self.network.config.decoder_start_token_id
        weights = self.encoder.layers[-1].fc2.weight.cpu().numpy().tobytes()
        self.name = f"the Whisper encoder {hashlib.sha256(weights).hexdigest()[:8]}"

    def language_scores(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Log-posteriors in the order of `LANGUAGES`, from the first 30 s, padded to 30 s."""
        known = getattr(self.network.generation_config, "lang_to_id", None) or {}
        tokens = [known[token] for code in LANGUAGES if (token := f"<|{code}|>") in known]
        if not tokens:
            raise harness.InputError("this checkpoint names no languages; use a multilingual one")
        (window,) = parts(samples[: 30 * rate], rate, RATE, 31)
        start = torch.tensor([[self.start]], device=self.network.device)
        mel = self._mel(window, "max_length")
        logits = self.network(mel, decoder_input_ids=start, use_cache=False).logits
        return logits[0, 0, tokens].log_softmax(-1).cpu().numpy()

    def frames(self, samples: np.ndarray, rate: int) -> list[np.ndarray]:
        """(frames, width) from the encoder's last layer, for each part of a recording."""
        passes = map(self._encode, parts(samples, rate, RATE, LONGEST_PART))
        return [layers[-1].cpu().numpy() for layers, _, _ in passes]

    def embedding(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Each encoder layer's mean frame, and each decoder layer's state before it names the language."""
        each = []
        for layers, output, bias in map(self._encode, parts(samples, rate, RATE, LONGEST_PART)):
            pooled = [frames.mean(0) for frames in layers]
            state = self.decoder.embed_tokens.weight[self.start]
            state = (state + self.decoder.embed_positions.weight[0])[None, None]
            for layer in self.decoder.layers:
                state = layer(state, None, output, encoder_attention_mask=bias)
                pooled.append(state[0, 0])
            pooled[-1] = self.decoder.layer_norm(pooled[-1])
            each.append(torch.cat(pooled).cpu().numpy())
        return np.mean(each, axis=0)

    def _encode(self, part: np.ndarray) -> tuple[list[torch.Tensor], torch.Tensor, torch.Tensor]:
        """Each layer's normalised frames of the clip; the whole output; and its attention bias."""
        count, table = -(-len(part) // SAMPLES_A_FRAME), self.encoder.embed_positions.weight
        first, last = count + STRETCH, len(table) - STRETCH
        stride = (last - first) / STRETCH
        between = (first + (np.arange(STRETCH) + 0.5) * stride).astype(int)
        places = np.r_[:first, between, last : len(table)]
        # A frame between stands for `stride` frames. Weighing it as their root does best on dev.
        bias = table.new_zeros((1, 1, 1, len(places)))
        bias[..., first : first + STRETCH] = np.log(stride) / 2

        mel = self._mel(np.pad(part, (0, len(places) * SAMPLES_A_FRAME - len(part))), "longest")
        hidden = gelu(self.encoder.conv2(gelu(self.encoder.conv1(mel)))).mT + table[places]
        layers = []
        for layer in self.encoder.layers:
            hidden = layer(hidden, bias)
            layers.append(layer_norm(hidden[0, :count], hidden.shape[2:]))
        return layers, self.encoder.layer_norm(hidden), bias

    def _mel(self, samples: np.ndarray, padding: str) -> torch.Tensor:
        found = self.extractor(samples, sampling_rate=RATE, padding=padding, return_tensors="pt")
        return found.input_features.to(self.network.device)


load_whisper = cache(Whisper)
