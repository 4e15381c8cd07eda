from collections import Counter

import numpy as np
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import harness
from builders import REPOSITORY, phones
from harness_ngrams import BackoffLanguageModels, NgramCounter
from harness_ngrams.katz import Katz, good_turing_discounts

SIZE = 4
A_B_C, UNEVEN, NO_SINGLETONS = [[0, 1, 2]], [[0], [1], [2], [2], *[[3]] * 50], [[0, 1], [0, 1]]


def trained(sequences, order, size=SIZE):
    ngrams = NgramCounter(order).transform(
        [phones(ids, list(map(str, range(size)))) for ids in sequences]
    )
    return Katz(ngrams.codes, ngrams.counts.sum(axis=0), order, size, 5)


@given(
    st.lists(st.lists(st.integers(0, SIZE - 1), min_size=1, max_size=60), min_size=1, max_size=9),
    st.integers(1, 3),
)
@example(A_B_C, 2)
@example(UNEVEN, 2)
@example(NO_SINGLETONS, 2)
@example([[0] * 50], 2)
def test_every_history_sums_to_one_and_nothing_is_impossible(sequences, order):
    histories = np.arange((SIZE + 1) ** (order - 1))[:, None]
    codes = histories * (SIZE + 1) + np.arange(SIZE)
    probabilities = trained(sequences, order).probability(codes.ravel()).reshape(codes.shape)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() > 0


def test_discounts_follow_katzs_formula():
    n = {1: 100, 2: 40, 3: 20, 4: 12, 5: 8, 6: 5, 30: 2}
    counts = np.repeat(list(n), list(n.values()))
    discounts = dict(zip(counts, good_turing_discounts(counts, 5), strict=True))
    assert discounts[1] == pytest.approx((2 * 40 / 100 - 0.3) / 0.7)
    assert discounts[4] == pytest.approx((5 * 8 / (4 * 12) - 0.3) / 0.7)
    assert discounts[6] == discounts[30] == 1


def test_a_bigram_is_discounted_if_seen_and_backs_off_if_not():
    size, rng = 30, np.random.default_rng(0)
    ids = rng.choice(size, 700, p=rng.dirichlet([1] * size))
    seen = Counter(zip([size, *ids], ids, strict=False))
    discount = dict(zip(seen, good_turing_discounts(np.array(list(seen.values())), 5), strict=True))
    discount = {pair: 1 - 0.5 / seen[pair] if np.isnan(d) else d for pair, d in discount.items()}
    unigram, first = trained([ids], 1, size).probability(np.arange(size)), ids[0]
    follow = {
        b: discount[a, b] * n / (ids[:-1] == first).sum()
        for (a, b), n in seen.items()
        if a == first
    }
    weight = (1 - sum(follow.values())) / (1 - unigram[list(follow)].sum())
    expected = [follow.get(b, weight * unigram[b]) for b in range(size)]
    np.testing.assert_allclose(
        trained([ids], 2, size).probability(first * (size + 1) + np.arange(size)), expected
    )


def test_the_order_of_phones_decides_between_languages():
    counter = NgramCounter()
    models = BackoffLanguageModels().fit(
        counter.transform([phones([0, 1, 2] * 9), phones([2, 1, 0] * 9)]), np.array(["up", "down"])
    )
    scores = models.decision_function(counter.transform([phones([1, 2, 0]), phones([1, 0, 2])]))
    assert list(models.classes_[scores.argmax(axis=1)]) == ["up", "down"]


@given(
    st.lists(st.lists(st.integers(0, 3), max_size=12), min_size=1, max_size=5), st.integers(1, 4)
)
def test_ngram_counts_are_those_of_a_counter(sequences, order):
    counts, codes = harness.count_ngrams([np.array(ids, int) for ids in sequences], order, 4)
    for ids, row in zip(sequences, counts.toarray(), strict=True):
        expected = Counter(
            int("".join(map(str, ids[i : i + order])), 4) for i in range(len(ids) - order + 1)
        )
        assert {code: n for code, n in zip(codes, row, strict=True) if n} == expected


def notes_on(counts, **options):
    """For a unigram model of one language, in which each phone is seen so many times."""
    ids = np.repeat(range(len(counts)), counts)
    ngrams = NgramCounter(1).transform([phones(ids, list(map(str, range(len(counts) + 1))))])
    return BackoffLanguageModels(**options).fit(ngrams, np.array(["en"])).notes_


def test_a_model_says_when_it_is_not_good_turings():
    regular = np.repeat([1, 2, 3, 4, 5, 6], [100, 40, 20, 12, 8, 5])
    assert notes_on(regular) == notes_on([50, 60]) == []
    (note,) = notes_on([2, 50, 60, 70])
    assert "fell back from Good-Turing" in note and "order 1 in 1 of 1 languages" in note
    assert "25.0%" in note and "`discount_up_to: 1`" in notes_on(regular, discount_up_to=1)[0]


def test_a_limit_of_one_takes_a_half_from_each_singleton():
    model = Katz(np.arange(3), np.array([1, 2, 7]), order=1, phones=4, k=1)
    np.testing.assert_allclose(model.probability(np.arange(4)), [0.05, 0.2, 0.7, 0.05])
    assert model.fallback_shares == [1 / 3]


@pytest.mark.parametrize("suite", sorted(REPOSITORY.glob("suites/*.yaml")), ids=lambda s: s.stem)
def test_no_shipped_grid_leaves_good_turing(suite):
    for system in yaml.safe_load(suite.read_text(encoding="utf-8"))["systems"].values():
        back_end = system.get("back_end")
        if isinstance(back_end, dict) and (k := back_end.get("discount_up_to")):
            assert min(k["tune"] if isinstance(k, dict) else [k]) > 1
