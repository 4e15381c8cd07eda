"""The option `pauses`, which several representations have."""

from collections.abc import Iterable

import harness


def drop_pauses(utterances: Iterable[harness.Phones], *, unless: bool) -> Iterable[harness.Phones]:
    """Each utterance less its pauses and noises, or else as it is."""
    return utterances if unless else (utterance.speech() for utterance in utterances)
