import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

import harness
from builders import phone_rows, phones
from harness_linear import LinearSvms, RidgeClassifier, Tfllr
from harness_linear.tfllr import expected_counts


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


def test_ridge_solves_the_normal_equations_with_languages_weighed_alike():
    rng, languages = np.random.default_rng(0), np.array(["b"] * 9 + ["a"] * 3)
    vectors = rng.normal(5, 3, (12, 20))
    x = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    x = np.column_stack([x / np.linalg.norm(x, axis=1, keepdims=True), np.ones(12)])
    weighted = x.T * np.where(languages == "a", 6 / 3, 6 / 9)
    targets = languages[:, None] == ["a", "b"]
    expected = x @ np.linalg.solve(weighted @ x + np.diag([0.5] * 20 + [0]), weighted @ targets)
    vectors = np.column_stack([vectors, np.full(12, 7.0)])  # a constant changes nothing
    found = RidgeClassifier(0.5).fit(vectors, languages).decision_function(vectors)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("languages", [("de", "en"), ("de", "en", "es")])
def test_the_svm_tells_markov_chains_apart(project, languages):
    system = {"representation": "tfllr", "back_end": "linear-svm"}
    finished = project.write(phone_rows(languages), systems={"tfllr": system}).run()
    assert finished.row("tfllr")["eer"] < 0.1 and "wrong way" not in finished.text


def test_a_linear_svm_that_runs_out_of_steps_says_so():
    rng, languages = np.random.default_rng(0), np.array(["a", "b"] * 10)
    vectors = csr_array(1 + rng.normal(0, 0.01, (20, 40)))
    assert "did not converge" in LinearSvms(C=1e4).fit(vectors, languages).notes_[0]
    assert not LinearSvms(C=0.01).fit(vectors, languages).notes_
