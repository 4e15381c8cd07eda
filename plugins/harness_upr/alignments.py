"""Model-labelled training data: each frame's phone state, by forced alignment of the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import harness
from harness_acoustics import RATE, STATES
from harness_upr import targets
from harness_upr.front_end import SHIPPED
from harness_upr.model import PhoneModels


@dataclass(frozen=True)
class Alignments:
    inventory: harness.Inventory
    clips: list[tuple[np.ndarray, np.ndarray]]
    """Each clip's samples, and the class of each 10 ms."""
    speakers: tuple[str, ...]


def align(utterances: Sequence[harness.Utterance]) -> Alignments:
    from harness_acoustics.mfcc import mfcc
    from harness_acoustics.viterbi import force_align
    from harness_upr.training import train

    transcripts, _ = targets.from_text(utterances, {})
    if not transcripts:
        raise harness.InputError("no clip is left that has text eSpeak NG can read")
    heard = {harness.speaker_hash(t.utterance.speaker or "") for t in transcripts}
    shipped = PhoneModels.read(SHIPPED)
    inventory, made = targets.make_targets(transcripts, len(shipped.inventory))
    # The shipped recognizer spares training an aligner only where it learnt from these speakers.
    fits = inventory.symbols == shipped.inventory.symbols and heard >= set(shipped.speakers)
    models = shipped if fits else train(inventory, made, mixtures=8, passes=2)

    clips = []
    for target in made:
        samples = harness.read_audio(target.audio, RATE)
        if target.phones is not None and len(features := mfcc(samples)):
            emitted = models.mixtures.emissions(features)
            segments = force_align(emitted, *models.transitions, target.phones, target.phones == 0)
            if len(segments):
                clips.append((samples, state_classes(segments)))
    return Alignments(inventory, clips, tuple(sorted(heard)))


def state_classes(segments: np.ndarray) -> np.ndarray:
    """(frames,) from rows of phone, start and end: a phone's states share its frames evenly."""
    lengths = segments[:, 2] - segments[:, 1]
    thirds = np.concatenate([np.arange(length) * STATES // length for length in lengths])
    return np.repeat(segments[:, 0], lengths) * STATES + thirds
