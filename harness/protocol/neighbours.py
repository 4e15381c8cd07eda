"""Each vector's nearest neighbours by cosine, in time that grows as the number of vectors."""

from collections.abc import Iterator

import numpy as np

BLOCK = 512
ORDERS = 32
KEPT = 3
"""The most neighbours that a vector is given."""


def near_pairs(vectors: np.ndarray, groups: np.ndarray, least: float) -> list[tuple[int, int]]:
    """Pairs of rows from different groups whose cosine is at least `least`.

    The nearest pair comes first, and each pair has its lower row first.
    """
    found = np.empty(0, [("row", int), ("distance", np.float32), ("other", int)])
    for blocks in _blocks(vectors):
        parts = [found]
        for rows, columns in blocks:
            cosines = _unit(vectors[rows]) @ _unit(vectors[columns]).T
            cosines[groups[rows, None] == groups[columns]] = -1
            for _ in range(KEPT):
                best = cosines.argmax(axis=1)
                cosine = cosines[np.arange(len(rows)), best]
                near = cosine >= least
                rows, best, cosines = rows[near], best[near], cosines[near]
                cosines[np.arange(len(rows)), best] = -1
                parts.append(np.rec.fromarrays([rows, -cosine[near], columns[best]], found.dtype))
        found = _nearest(np.concatenate(parts))
    found = found[found["distance"].argsort(kind="stable")]
    return list(dict.fromkeys((min(a, b), max(a, b)) for a, _, b in found.tolist()))


def _blocks(vectors: np.ndarray) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """For each pass, which rows to compare with which.

    A pass sorts the vectors by the sides of random planes that they lie on, which puts near ones
    close together (Charikar, STOC 2002), and compares only those that then share a block.
    """
    everyone = np.arange(len(vectors))
    cuts = range(BLOCK, len(vectors), BLOCK)
    if len(vectors) <= BLOCK * ORDERS:  # then all the pairs are no more work
        yield [(rows, everyone) for rows in np.split(everyone, cuts)]
        return
    rng = np.random.default_rng(0)
    for _ in range(ORDERS):
        planes = rng.standard_normal((vectors.shape[1], 32), np.float32)
        sides = np.concatenate([some @ planes > 0 for some in np.split(vectors, cuts)])
        order = np.packbits(sides, axis=1).view(">u4").ravel().argsort(kind="stable")
        yield [(rows, rows) for rows in np.split(order, cuts)]


def _unit(vectors: np.ndarray) -> np.ndarray:
    floats = vectors.astype(np.float32)
    return floats / np.linalg.norm(floats, axis=1, keepdims=True)


def _nearest(found: np.ndarray) -> np.ndarray:
    """The `KEPT` nearest for each row, each once."""
    found = found[np.unique(found["row"] << 32 | found["other"], return_index=True)[1]]
    found = found[np.lexsort((found["distance"], found["row"]))]
    rank = np.arange(len(found)) - np.searchsorted(found["row"], found["row"])
    return found[rank < KEPT]
