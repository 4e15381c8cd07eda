"""Cut long utterances into short trials."""

from dataclasses import replace

import numpy as np

from harness.data.corpus import Seconds, Stream, Utterance
from harness.data.errors import InputError
from harness.data.phones import Labels

SHORTEST_SEGMENT: Seconds = 0.5
"""Anything shorter runs on past its pause, into the next segment."""


def cut_at_pauses(utterance: Utterance, longest: Seconds) -> list[Utterance]:
    """The speech between labelled pauses, halved again and again until under `longest`."""
    labels = utterance.labels
    if labels is None or labels.times is None:
        raise InputError(f"cut_at_pauses needs timed phone labels, and '{utterance.id}' has none")
    times = labels.times
    speech = np.flatnonzero([symbol not in labels.alphabet.non_speech for symbol in labels.symbols])
    if not len(speech):
        return [utterance]

    def halved(run: np.ndarray) -> list[tuple[Seconds, Seconds]]:
        start, end = float(times[run[0], 0]), float(times[run[-1], 1])
        if end - start < longest or len(run) == 1:
            return [(start, end)]
        return halved(run[: len(run) // 2]) + halved(run[len(run) // 2 :])

    runs: list[np.ndarray] = []
    for run in np.split(speech, np.flatnonzero(np.diff(speech) > 1) + 1):
        if runs and times[runs[-1][-1], 1] - times[runs[-1][0], 0] < SHORTEST_SEGMENT:
            run = np.concatenate([runs.pop(), run])
        runs.append(run)
    spans = [span for run in runs for span in halved(run)]
    return [_segment(utterance, f"#{n}", *span) for n, span in enumerate(spans, start=1)]


def cut_into_segments(utterance: Utterance, seconds: Seconds) -> list[Utterance]:
    """As many segments of exactly this length as fit, one after another, as in NIST's evaluations."""
    return [
        replace(
            _segment(utterance, f"@{seconds:g}s#{n + 1}", n * seconds, (n + 1) * seconds),
            cut=seconds,
        )
        for n in range(int((utterance.seconds or 0) / seconds + 1e-9))
    ]


def _segment(whole: Utterance, suffix: str, start: Seconds, end: Seconds) -> Utterance:
    """Timed from the start of `whole`. Words and arrays have no times, so it has none."""
    audio = whole.audio
    if audio:
        audio = replace(audio, start=audio.start + start, end=audio.start + end)
    return replace(
        whole,
        id=whole.id + suffix,
        audio=audio,
        labels=_between(whole.labels, start, end),
        streams={name: Stream(_between(s.labels, start, end)) for name, s in whole.streams.items()},
        text=None,
        words=None,
        features=None,
        features_fingerprint="",
        seconds=round(end - start, 6),
        recording=whole.recording or whole.signal_fingerprint,
    )


def _between(labels: Labels | None, start: Seconds, end: Seconds) -> Labels | None:
    """Those whose middles lie there; None if they have no times."""
    if labels is None or labels.times is None:
        return None
    middles = labels.times.mean(axis=1)
    rows = np.flatnonzero((start <= middles) & (middles < end))
    symbols = tuple(labels.symbols[row] for row in rows)
    return replace(labels, symbols=symbols, times=labels.times[rows].clip(start, end) - start)
