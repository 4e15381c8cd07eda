"""The search for near vectors, beside a comparison of all pairs."""

import numpy as np
from scipy.spatial.distance import cdist

from harness.protocol import neighbours


def test_a_small_set_gets_each_vectors_nearest_from_other_groups():
    rng = np.random.default_rng(0)
    vectors, groups = rng.integers(-127, 128, (700, 24), np.int8), rng.integers(20, size=700)
    cosines = np.where(groups[:, None] == groups, -1, 1 - cdist(vectors, vectors, "cosine"))
    expected = {
        (min(a, b), max(a, b))
        for a, row in enumerate(cosines)
        for b in row.argsort()[-neighbours.KEPT :]
        if row[b] >= 0.55
    }
    found = neighbours.near_pairs(vectors, groups, 0.55)
    assert found == sorted(expected, key=lambda pair: -cosines[pair]) and len(found) > 300


def test_a_large_set_gets_its_near_pairs_from_a_fixed_number_of_comparisons_each(monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", 32)
    rng = np.random.default_rng(0)
    vectors = rng.normal(0, 20, (4000, 192))
    vectors[2000:2200] = vectors[:200] + rng.normal(0, 10, (200, 192))  # a cosine of 0.89
    vectors = vectors.astype(np.int8)
    found = neighbours.near_pairs(vectors, np.arange(4000), 0.7)
    assert sorted(found) == [(n, n + 2000) for n in range(200)]
    blocks = [block for some in neighbours._blocks(vectors) for block in some]
    assert (
        sum(len(rows) * len(columns) for rows, columns in blocks) == 4000 * 32 * neighbours.ORDERS
    )


def test_equal_vectors_give_few_pairs():
    found = neighbours.near_pairs(np.ones((1000, 8), np.int8), np.arange(1000), 0.5)
    assert {row for pair in found for row in pair} == set(range(1000))
    assert len(found) <= 1000 * neighbours.KEPT
