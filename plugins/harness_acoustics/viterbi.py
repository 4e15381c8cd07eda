"""Viterbi searches over (frames, states, phones) emissions. Segments are rows of (phone, start, end)."""

import numpy as np
from numba import njit

from harness_acoustics import IMPOSSIBLE, STATES

_NEVER = np.float32(IMPOSSIBLE)


@njit(cache=True, nogil=True)
def best_loop_path(
    emitted: np.ndarray, stay: np.ndarray, move: np.ndarray, entry: float
) -> np.ndarray:
    """The best path when any phone may follow any other, at the log-probability `entry`.

    Only the best phone to end at a frame can be followed there, so a frame keeps one back-pointer.
    """
    frames, _, phones = emitted.shape
    score = np.full((STATES, phones), _NEVER)
    began = np.zeros((STATES, phones), np.int32)
    ended = np.zeros((frames, 2), np.int32)
    entering = np.float32(entry)
    for t in range(frames):
        for s in range(STATES - 1, -1, -1):
            for p in range(phones):
                stayed = score[s, p] + stay[s, p]
                moved = score[s - 1, p] + move[s - 1, p] if s else entering
                if moved > stayed:
                    began[s, p] = began[s - 1, p] if s else t
                score[s, p] = max(stayed, moved) + emitted[t, s, p]
        best, peak = 0, _NEVER
        for p in range(phones):
            if score[-1, p] + move[-1, p] > score[-1, best] + move[-1, best]:
                best = p
            peak = max(peak, score[0, p])
        ended[t, 0], ended[t, 1] = best, began[-1, best]
        score -= peak  # float32 would lose precision on a growing sum
        entering = score[-1, best] + move[-1, best] + np.float32(entry)

    segments = np.empty((frames // STATES, 3), np.int32)
    count, end = 0, frames
    while end >= STATES:
        count += 1
        segments[-count, 0], segments[-count, 1] = ended[end - 1, 0], ended[end - 1, 1]
        segments[-count, 2] = end
        end = ended[end - 1, 1]
    return segments[len(segments) - count :]


@njit(cache=True, nogil=True)
def rescore(
    emitted: np.ndarray, stay: np.ndarray, move: np.ndarray, segments: np.ndarray
) -> np.ndarray:
    """(segments, phones): each segment's Viterbi log-likelihood under every phone, per frame."""
    phones = emitted.shape[2]
    result = np.empty((len(segments), phones), np.float32)
    score = np.empty((STATES, phones), np.float32)
    for k in range(len(segments)):
        start, end = segments[k, 1], segments[k, 2]
        for p in range(phones):
            score[0, p], score[1, p], score[2, p] = emitted[start, 0, p], _NEVER, _NEVER
        for t in range(start + 1, end):
            for s in range(STATES - 1, -1, -1):
                for p in range(phones):
                    moved = score[s - 1, p] + move[s - 1, p] if s else _NEVER
                    score[s, p] = max(score[s, p] + stay[s, p], moved) + emitted[t, s, p]
        for p in range(phones):
            result[k, p] = (score[-1, p] + move[-1, p]) / (end - start)
    return result


@njit(cache=True, nogil=True)
def force_align(
    emitted: np.ndarray,
    stay: np.ndarray,
    move: np.ndarray,
    phones: np.ndarray,
    optional: np.ndarray,
) -> np.ndarray:
    """The best path through `phones`, which may skip the `optional` ones. Empty if none fits.

    No two optional phones may be neighbours.
    """
    frames, count = len(emitted), len(phones)
    score = np.full(count * STATES, IMPOSSIBLE)
    steps = np.zeros((frames, count * STATES), np.int8)
    for k in range(min(2 if optional[0] else 1, count)):
        score[k * STATES] = emitted[0, 0, phones[k]]
    for t in range(1, frames):
        for i in range(count * STATES - 1, -1, -1):
            k, s = divmod(i, STATES)
            best = score[i] + stay[s, phones[k]]
            for step in (1, 1 + STATES):
                if i >= step and (step == 1 or (s == 0 and optional[k - 1])):
                    before, state = divmod(i - step, STATES)
                    moved = score[i - step] + move[state, phones[before]]
                    if moved > best:
                        best, steps[t, i] = moved, step
            score[i] = best + emitted[t, s, phones[k]]

    i = count * STATES - 1
    if count > 1 and optional[-1] and score[i - STATES] > score[i]:
        i -= STATES
    segments = np.zeros((count, 3), np.int32)
    if score[i] < IMPOSSIBLE / 2:
        return segments[:0]
    for t in range(frames - 1, -1, -1):
        k = i // STATES
        segments[k, 0], segments[k, 1], segments[k, 2] = phones[k], t, max(segments[k, 2], t + 1)
        i -= steps[t, i]
    return segments[segments[:, 2] > 0]
