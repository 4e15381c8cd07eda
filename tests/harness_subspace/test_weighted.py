import numpy as np
import pytest
from sklearn.svm import SVC

from builders import LANGUAGES, SYMBOLS, phones, speak
from harness_subspace import SubspaceSvms, WeightedFrameSubspace, WeightedPhoneSubspace


def plain_kernel(matrices):
    """The inner products of each (dimensions, frames) matrix's U Σ Uᵀ, at unit norm."""
    roots = [(u * s) @ u.T for u, s, _ in (np.linalg.svd(x, full_matrices=False) for x in matrices)]
    rows = np.array([root.ravel() / np.linalg.norm(root) for root in roots])
    return rows @ rows.T


def test_the_kernel_of_phones_is_that_of_the_definition():
    rng = np.random.default_rng(0)
    scores = [rng.normal(0, 4, (length, len(SYMBOLS))) for length in (1, 2, 9, 60)]
    utterances = [phones(s.argmax(axis=1), log_likelihoods=s) for s in scores]
    spliced = []
    for s in scores:
        roots = np.sqrt(np.exp(0.7 * s) / np.exp(0.7 * s).sum(axis=1, keepdims=True))
        padded = np.pad(roots, ((1, 1), (0, 0)))
        spliced.append(np.array([padded[t : t + 3].ravel() for t in range(len(s))]).T)
    stage = WeightedPhoneSubspace(scale=0.7).fit(utterances, None)
    assert stage.transform(utterances).kernel == pytest.approx(plain_kernel(spliced), abs=1e-4)


def test_frames_are_standardised_by_the_training_set_alone():
    rng = np.random.default_rng(0)
    train, test = ([rng.normal(50, [1, 2, 3], (n, 3)) for n in (2, 30, 40)] for _ in range(2))
    pooled = np.concatenate(train)
    spread = np.sqrt(pooled.var(axis=0) + pooled.var(axis=0).mean() / 100)
    expected = plain_kernel([((frames - pooled.mean(axis=0)) / spread).T for frames in test])
    found = WeightedFrameSubspace().fit(train, None).transform(test).kernel
    assert found == pytest.approx(expected, abs=1e-4)


def test_constant_frames_give_finite_scores():
    frames, languages = [np.ones((3, 4))] * 4, np.array(["a", "b"] * 2)
    subspaces = WeightedFrameSubspace().fit(frames, languages).transform(frames)
    assert np.isfinite(SubspaceSvms().fit(subspaces, languages).decision_function(subspaces)).all()


def test_the_svm_scores_as_libsvm_does_on_the_whole_kernel():
    rng, languages = np.random.default_rng(0), np.array(LANGUAGES * 10)
    utterances = [phones(speak(language, rng, 25)) for language in languages]
    stage = WeightedPhoneSubspace().fit(utterances, languages)
    kernel = stage.transform(utterances).kernel.astype(float)
    kernel /= 1 - kernel[:21, :21].mean()
    svms = SubspaceSvms(C=0.5).fit(stage.transform(utterances[:21]), languages[:21])
    scores = svms.decision_function(stage.transform(utterances[21:]))
    for column, language in zip(scores.T, LANGUAGES, strict=True):
        oracle = SVC(C=0.5, kernel="precomputed", class_weight="balanced", tol=1e-6)
        oracle.fit(kernel[:21, :21], languages[:21] == language)
        assert column == pytest.approx(oracle.decision_function(kernel[21:, :21]), abs=5e-3)
