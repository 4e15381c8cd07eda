"""Any CTC model as a phone recognizer: its tokens are the phones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

import harness
from harness_neural.audio_parts import LONGEST_PART, parts
from harness_neural.pretrained import (
    Checkpoint,
    ModelFrontEnd,
    load_network,
    load_part,
    loading,
    one_thread,
)


@dataclass
class CtcPhones(ModelFrontEnd):
    """The best path of a Hugging Face CTC model, with every token's score for each segment."""

    gives: ClassVar[str] = "phones"

    model: str = "facebook/wav2vec2-base-960h"
    """A name on Hugging Face. This one writes English letters; a multilingual phone model suits better."""
    ipa: bool = False
    """The model's tokens are IPA, so the articulatory system can read them."""

    @one_thread()
    def transform(self, signals: Sequence[np.ndarray]) -> list[harness.Phones]:
        network, extractor, tokenizer = _load(self.checkpoint)
        blank, rate = network.config.pad_token_id, extractor.sampling_rate
        tokens = tokenizer.convert_ids_to_tokens(list(range(network.config.vocab_size)))
        symbols = tuple(token for index, token in enumerate(tokens) if index != blank)
        marks = {*tokenizer.all_special_tokens, "|", " "} & set(symbols)
        values = {symbol: symbol for symbol in symbols if self.ipa and symbol not in marks}
        alphabet = harness.Alphabet("ipa" if self.ipa else "other", values, frozenset(marks))
        inventory = harness.Inventory(symbols, alphabet)

        def log_posteriors(part: np.ndarray) -> np.ndarray:
            inputs = extractor(part, sampling_rate=rate, return_tensors="pt").to(network.device)
            return network(**inputs).logits[0].log_softmax(-1).cpu().numpy()

        decoded = []
        for samples in signals:
            resampled = parts(samples, self.sample_rate, rate, LONGEST_PART)
            frames = np.concatenate([log_posteriors(part) for part in resampled])
            decoded.append(best_path(frames, blank, inventory, len(samples) / self.sample_rate))
        return decoded


def best_path(
    frames: np.ndarray, blank: int, inventory: harness.Inventory, seconds: float
) -> harness.Phones:
    """From (frames, tokens) log-posteriors: a segment for each run of one token but the blank."""
    best = frames.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    ends, kept = np.append(starts[1:], len(best)), best[starts] != blank
    sums = np.add.reduceat(np.delete(frames, blank, axis=1), starts)
    scores = (sums / (ends - starts)[:, None])[kept].astype(np.float32)
    times = np.column_stack([starts, ends])[kept] * seconds / len(best)
    return harness.Phones(inventory, scores.argmax(axis=1), times.astype(np.float32), scores)


@cache
def _load(checkpoint: Checkpoint) -> tuple[Any, Any, Any]:
    from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

    with loading(checkpoint.source):
        return (
            load_network(AutoModelForCTC, checkpoint),
            load_part(AutoFeatureExtractor, checkpoint),
            # A phone model's tokenizer would otherwise ask for a phonemizer, which only text needs.
            load_part(AutoTokenizer, checkpoint, do_phonemize=False),
        )
