import numpy as np
import pytest
from scipy.sparse import csr_array

from builders import phone_rows
from harness_classifiers import LinearSvms, RidgeClassifier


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
