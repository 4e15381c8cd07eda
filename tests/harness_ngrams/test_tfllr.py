import itertools
from collections import Counter

import numpy as np
import pytest

import harness
from builders import phones
from harness_ngrams import Tfllr
from harness_ngrams.tfllr import expected_counts


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("candidates", [1, 2, 5])
def test_expected_counts_are_the_mean_over_every_path(order, candidates):
    rng = np.random.default_rng(0)
    posteriors = [rng.dirichlet([1] * 3, length) for length in (5, 0, 1, 2)]
    found = expected_counts(posteriors, order, candidates).toarray()
    for row, segments in zip(found, posteriors, strict=True):
        kept = segments * (segments >= np.sort(segments)[:, -candidates:][:, :1])
        kept, expected = kept / kept.sum(axis=1, keepdims=True), np.zeros((3,) * order)
        for path in itertools.product(range(3), repeat=len(kept)):
            for start in range(len(path) - order + 1):
                expected[path[start : start + order]] += kept[range(len(path)), path].prod()
        assert row == pytest.approx(expected.ravel())


def test_tfllr_divides_by_the_root_of_the_training_count_and_drops_unseen_ngrams():
    train, test = [[0, 1, 0, 1, 2], [2, 2, 0]], [0, 1, 2, 3, 0, 1]

    def grams(ids, n):
        return Counter(tuple(ids[i : i + n]) for i in range(len(ids) - n + 1))

    expected = []
    for n in (1, 2):
        seen = grams(train[0], n) + grams(train[1], n)
        values = np.array([grams(test, n)[g] / np.sqrt(seen[g] + 1) for g in sorted(seen)])
        expected += list(values / np.linalg.norm(values) / np.sqrt(2))
    stage = Tfllr(order=2).fit([phones(ids) for ids in train], None)
    assert stage.transform([phones(test)]).toarray()[0] == pytest.approx(expected)


def test_too_many_paths_are_refused():
    with pytest.raises(harness.InputError, match="fewer candidates"):
        Tfllr(order=6).fit([phones([0, 1])], None)
