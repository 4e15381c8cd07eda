import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist
from scipy.special import softmax

from builders import LANGUAGES, phones, speak
from harness_subspace import Eigenframes, KernelLda, subspaces
from harness_subspace.subspaces import Subspaces


def random_subspaces(rng, count, size=6):
    return [
        np.linalg.qr(rng.normal(size=(size, rng.integers(1, 5))))[0].astype(np.float32)
        for _ in range(count)
    ]


@given(st.integers(0, 10_000), st.integers(1, 60), st.integers(0, 2), st.integers(1, 12))
def test_the_subspace_is_the_svd_of_the_spliced_posteriors(seed, length, context, rank):
    scores = np.random.default_rng(seed).normal(size=(length, 8)).astype(np.float32) * 4
    padded = np.pad(softmax(0.5 * scores, axis=1), [(context, context), (0, 0)])
    spliced = np.array([padded[k : k + 2 * context + 1].ravel() for k in range(length)]).T
    expected = np.linalg.svd(spliced, full_matrices=False)[0][:, :rank]
    (found,) = (
        Eigenframes(context, rank, 0.5)
        .transform([phones(scores.argmax(1), log_likelihoods=scores)])
        .bases
    )
    assert found.shape == expected.shape
    assert subspace_angles(found, expected).max() < 1e-3
    np.testing.assert_allclose(found.T @ found, np.eye(found.shape[1]), atol=1e-4)


def test_a_repetitive_utterance_keeps_only_the_rank_that_it_has():
    (basis,) = Eigenframes(context=0, rank=5).transform([phones([0, 1] * 20)]).bases
    assert basis.shape == (8, 2)


@pytest.mark.parametrize("block", [70, 10**6])
def test_the_kernel_is_the_sum_of_squared_cosines_of_the_principal_angles(block, monkeypatch):
    monkeypatch.setattr(subspaces, "BLOCK_VALUES", block)
    bases = random_subspaces(np.random.default_rng(0), 11)
    expected = [[(np.cos(subspace_angles(a, b)) ** 2).sum() for b in bases] for a in bases]
    np.testing.assert_allclose(Subspaces(bases).kernel, expected, atol=1e-5)


@pytest.mark.parametrize("ridge", [0.001, 0.01, 1.0])
def test_klda_is_the_generalised_eigenproblem_then_the_papers_density(ridge):
    bases, truth = random_subspaces(np.random.default_rng(1), 50), np.arange(40) % 7 % 4
    features = np.array([(basis @ basis.T).ravel() for basis in bases], float)
    train = features[:40] - features[:40].mean(axis=0)
    means = np.array([train[truth == k].mean(axis=0) for k in range(4)])[truth]
    within = (train - means).T @ (train - means) + ridge * (train**2).sum() / 40 * np.eye(36)
    points = features @ eigh(means.T @ means, within)[1][:, -3:]
    distances = cdist(points[40:], points[:40]) / np.sqrt(points[:40].var(axis=0).sum())
    expected = np.log(
        [np.exp(-distances[:, truth == k] / (2 * 0.4)).mean(axis=1) for k in range(4)]
    ).T
    klda = KernelLda(ridge, sigma=0.4).fit(Subspaces(bases[:40]), truth)
    np.testing.assert_allclose(klda.decision_function(Subspaces(bases[40:])), expected, atol=1e-3)


def test_identical_training_utterances_give_finite_scores():
    same = Eigenframes().transform([phones(speak("en", np.random.default_rng(0), 9))] * 6)
    assert np.isfinite(KernelLda().fit(same, np.array(LANGUAGES * 2)).decision_function(same)).all()


def test_conjugate_gradients_gives_the_kernels_scores_and_says_so():
    rng, languages = np.random.default_rng(0), np.array(LANGUAGES * 100)
    utterances = [phones(speak(language, rng, 30)) for language in languages]
    train, test = (
        Eigenframes(rank=8).transform(some) for some in (utterances[:270], utterances[270:])
    )
    iterated = KernelLda(exact_up_to=100).fit(train, languages[:270])
    assert "kernel" not in vars(train) and "conjugate gradients" in iterated.notes_[0]
    exact = KernelLda().fit(train, languages[:270])
    np.testing.assert_allclose(
        iterated.decision_function(test), exact.decision_function(test), atol=0.03
    )


def test_conjugate_gradients_says_when_it_runs_out_of_steps(monkeypatch):
    train, truth = Subspaces(random_subspaces(np.random.default_rng(0), 120)), np.arange(120) % 3
    assert "did not converge" not in " ".join(KernelLda(exact_up_to=100).fit(train, truth).notes_)
    monkeypatch.setattr("harness_subspace.ridge.MOST_STEPS", 1)
    assert "did not converge" in " ".join(KernelLda(exact_up_to=100).fit(train, truth).notes_)
