from functools import partial

import numpy as np
import pytest
from scipy import optimize
from sklearn.svm import SVC

from builders import LANGUAGES
from harness_classifiers import SigmoidSvms


def test_scores_are_log_sigmoids_of_libsvms_outputs():
    rng = np.random.default_rng(0)
    languages = np.array(LANGUAGES * 30)
    vectors = rng.normal(size=(90, 4)) + np.tile(np.eye(3, 4) * 2, (30, 1))
    scores = (
        SigmoidSvms(C=2, gamma=0.3)
        .fit(vectors[:60], languages[:60])
        .decision_function(vectors[60:])
    )
    for column, language in zip(scores.T, LANGUAGES, strict=True):
        svm = SVC(C=2, gamma=0.3, class_weight="balanced").fit(
            vectors[:60], languages[:60] == language
        )
        logits = column - np.log1p(-np.exp(column))
        assert np.corrcoef(logits, svm.decision_function(vectors[60:]))[0, 1] > 0.99999


def test_a_large_training_set_is_taken_in_parts_even_with_a_rare_language():
    rng = np.random.default_rng(0)
    truth = np.r_[np.arange(600) % 2, 2, 2]
    vectors = rng.normal(size=(602, 3)) + 3 * np.eye(3)[truth]
    exact, in_parts = (
        SigmoidSvms(gamma=0.2, exact_up_to=n).fit(vectors, truth) for n in (1000, 200)
    )
    assert not exact.notes_ and "mean of 4" in in_parts.notes_[0]
    a, b = (np.exp(svms.decision_function(vectors)) for svms in (exact, in_parts))
    assert np.isfinite(b).all() and np.abs(a - b)[:, :2].mean() < 0.04


@pytest.mark.parametrize(("most", "svms"), [(1000, 3), (30, 9)])
def test_a_sigmoid_that_runs_out_of_steps_says_so_in_parts_too(monkeypatch, most, svms):
    truth = np.arange(90) % 3
    vectors = np.random.default_rng(0).normal(size=(90, 3)) + 2 * np.eye(3)[truth]
    assert "converge" not in " ".join(SigmoidSvms(exact_up_to=most).fit(vectors, truth).notes_)
    monkeypatch.setattr(optimize, "minimize", partial(optimize.minimize, options={"maxiter": 1}))
    notes = SigmoidSvms(exact_up_to=most).fit(vectors, truth).notes_
    assert f"did not converge for {svms} of the {svms} SVMs" in " ".join(notes)
