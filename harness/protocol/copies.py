"""Find the utterances that are copies of one recording. docs/copies.md describes the method."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from harness.data.corpus import Audio, Corpus, Seconds, Utterance
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.engine.cache import Cache
from harness.engine.parallel import batches, parallel_map
from harness.files.spectra import read_powers
from harness.protocol.matching import agreement
from harness.protocol.neighbours import near_pairs

NEAR = 0.7
"""The cosine between two sketches at which their sounds are compared."""
SAME = 0.45
"""The agreement at which two sounds are one recording."""
EXCERPT: Seconds = 20.0
PAIRS_A_TASK = 200


def link_copies(corpora: Sequence[Corpus], cache: Cache) -> list[Corpus]:
    """The loaded corpora, with one `source` for all the copies of a recording, in any of them."""
    sketched = [u for corpus in corpora for u in corpus.utterances if u.sketch]
    if not sketched:
        return list(corpora)
    sounds = {u.signal_fingerprint: u for u in sketched}
    names = sorted(sounds)
    key = "copies/" + fingerprint(names, code_fingerprint(__name__))
    groups = cache.memo(key, lambda: _groups([sounds[name] for name in names]))
    sources = {name: names[group] for name, group in zip(names, groups, strict=True)}
    sizes = Counter(sources[u.signal_fingerprint] for u in sketched)

    def linked(u: Utterance) -> Utterance:
        source = sources[u.signal_fingerprint] if u.sketch else ""
        return replace(u, source=source) if sizes[source] > 1 else u

    return [replace(corpus, utterances=list(map(linked, corpus.utterances))) for corpus in corpora]


def _groups(sounds: list[Utterance]) -> np.ndarray:
    """For each sound, the index of the first of its copies.

    A sound has only a few neighbours, so the search is repeated until it joins no more groups.
    """
    shapes = b"".join(u.sketch.shape for u in sounds if u.sketch)
    vectors = np.frombuffer(shapes, np.int8).reshape(len(sounds), -1)
    groups = np.arange(len(sounds))
    same: dict[tuple[int, int], bool] = {}
    while pairs := [pair for pair in near_pairs(vectors, groups, NEAR) if pair not in same]:
        tasks = batches([(sounds[a], sounds[b]) for a, b in pairs], [1] * len(pairs), PAIRS_A_TASK)
        scores = [s for some in parallel_map(compare, tasks, "Looking for copies") for s in some]
        same |= {pair: score >= SAME for pair, score in zip(pairs, scores, strict=True)}
        if max(scores) < SAME:
            break
        groups = _components([pair for pair in same if same[pair]], len(sounds))
    return groups


def _components(pairs: list[tuple[int, int]], count: int) -> np.ndarray:
    """For each of `count` items, the first of those that the pairs connect it to."""
    from scipy import sparse

    graph = sparse.coo_array((np.ones(len(pairs)), np.transpose(pairs)), (count, count))
    labels = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def compare(pairs: list[tuple[Utterance, Utterance]]) -> list[float]:
    """Each pair's agreement, over the same part of both."""
    read = lru_cache(32)(read_powers)
    scores = []
    for first, second in pairs:
        assert first.sketch and second.sketch
        speed = first.sketch.spread / second.sketch.spread
        middle = second.sketch.centre + (first.sketch.median - first.sketch.centre) / speed
        a = read(_excerpt(first, first.sketch.median, EXCERPT))
        b = read(_excerpt(second, middle, 2 * EXCERPT))
        scores.append(agreement(a, b, speed) if 0.7 < speed < 1.4 else 0.0)
    return scores


def _excerpt(utterance: Utterance, middle: Seconds, length: Seconds) -> Audio:
    audio, seconds = utterance.audio, utterance.seconds
    assert audio and seconds
    if seconds <= length:
        return audio
    start = audio.start + min(max(middle - length / 2, 0), seconds - length)
    return replace(audio, start=start, end=start + length)
