import tracemalloc

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import harness
from harness_classifiers import GaussianBackEnd, LogisticBackEnd, normalisation


def clusters(count, size, languages=3):
    """Correlated vectors, far from the origin, with a mean for each language."""
    rng, truth = np.random.default_rng(0), np.arange(count) % languages
    noise = rng.normal(size=(count, 5)) @ rng.normal(size=(5, size)) + rng.normal(
        size=(count, size)
    )
    return 50 + rng.normal(0, 0.5, (languages, size))[truth] + noise, truth


@pytest.mark.parametrize("languages", [2, 4])
@pytest.mark.parametrize(("count", "size"), [(40, 150), (200, 12), (2400, 6)])
def test_the_posteriors_are_those_of_scikit_learns_lda(count, size, languages, monkeypatch):
    monkeypatch.setattr(normalisation, "VALUES_A_BLOCK", 1)
    vectors, truth = clusters(2 * count, size, languages)
    train, test = vectors[:count], vectors[count:]
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=size / (size + count))
    peer = make_pipeline(StandardScaler(), Normalizer(), lda).fit(train, truth[:count])
    expected = peer.decision_function(test)
    if languages == 2:
        expected = np.column_stack([np.zeros(count), expected])
    found = GaussianBackEnd().fit(train, truth[:count]).decision_function(test)
    assert log_softmax(found, axis=1) == pytest.approx(log_softmax(expected, axis=1), abs=1e-7)


@pytest.mark.parametrize("dimensions", [2, None])
def test_the_scores_are_log_densities_along_fishers_discriminants(dimensions):
    vectors, truth = clusters(200, 8, 5)
    means = np.array([vectors[truth == k].mean(axis=0) for k in range(5)])
    within = np.cov((vectors - means[truth]).T, bias=True)
    axes = eigh(np.cov(means.T), within)[1][:, ::-1][:, : dimensions or 4]
    expected = [multivariate_normal(mean @ axes).logpdf(vectors @ axes) for mean in means]
    fitted = GaussianBackEnd(0, dimensions, normalise_length=False).fit(vectors, truth)
    assert fitted.decision_function(vectors) == pytest.approx(np.transpose(expected), rel=1e-5)


def test_repeating_a_languages_utterances_changes_nothing():
    vectors, truth = clusters(60, 8)
    rows = np.r_[np.arange(60), np.tile(np.flatnonzero(truth == 1), 4)]
    once = GaussianBackEnd(0.1).fit(vectors, truth).decision_function(vectors)
    often = GaussianBackEnd(0.1).fit(vectors[rows], truth[rows]).decision_function(vectors)
    assert often == pytest.approx(once)


@pytest.mark.parametrize("shrinkage", ["auto", 0])
@pytest.mark.parametrize("count", [3, 6, 90])
def test_a_singular_covariance_still_tells_the_languages_apart(count, shrinkage):
    vectors, truth = clusters(count, 4)
    vectors = np.column_stack([vectors + 30 * np.eye(4)[truth], np.full(count, 0.1)])
    vectors = np.hstack([vectors, vectors])
    assert GaussianBackEnd(shrinkage).fit(vectors, truth).score(vectors, truth) == 1


def test_vectors_that_are_all_the_same_tie():
    fitted = GaussianBackEnd().fit(np.full((6, 3), 0.1), np.arange(6) % 2)
    assert not np.ptp(fitted.decision_function(np.eye(3)), axis=1).any()


def test_a_large_training_set_is_not_copied(monkeypatch):
    monkeypatch.setattr(normalisation, "VALUES_A_BLOCK", 1)
    vectors, truth = clusters(30_000, 128)
    GaussianBackEnd().fit(vectors[:9], truth[:9]).decision_function(vectors[:9])  # the imports
    tracemalloc.start()
    GaussianBackEnd().fit(vectors, truth).decision_function(vectors)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < vectors.nbytes / 4


@pytest.mark.parametrize("languages", [2, 3])
def test_logistic_minimises_the_balanced_multinomial_loss(languages):
    from scipy.optimize import minimize

    vectors, truth = clusters(90, 4, languages)
    rows = (truth > 0) | (np.arange(90) < 20)
    vectors, truth = vectors[rows], truth[rows]
    weights = len(truth) / languages / np.bincount(truth)[truth]
    x = StandardScaler().fit(vectors, sample_weight=weights).transform(vectors)
    x = np.column_stack([2 * Normalizer().transform(x), np.ones(len(x))])

    def posteriors(flat):
        return log_softmax(x @ flat.reshape(5, languages), axis=1)

    def loss(flat):
        penalty = np.sum(flat[: 4 * languages] ** 2) / 2
        return penalty - 0.3 * weights @ posteriors(flat)[np.arange(len(x)), truth]

    expected = posteriors(minimize(loss, np.zeros(5 * languages)).x)
    found = LogisticBackEnd(C=0.3).fit(vectors, truth).decision_function(vectors)
    assert found == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("name", ["gaussian", "logistic"])
def test_the_checks_pass(name):
    harness.check_stage(name)
