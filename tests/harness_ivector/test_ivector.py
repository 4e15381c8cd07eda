import json
import tracemalloc

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.special import softmax
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import harness
from builders import audio_rows, cli
from harness.stages.inputs import LazySequence
from harness_ivector import IVectors, representation, ubm
from harness_ivector.total_variability import Statistics, TotalVariability

MEANS = 8 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
LOADINGS = np.random.default_rng(0).normal(0, 0.5, (4, 3, 2))


def factors(number):
    return np.random.default_rng([1, number]).normal(size=2)


def utterance(number, length=200):
    """Frames that follow the model itself."""
    rng = np.random.default_rng([2, number])
    means = MEANS + LOADINGS @ factors(number)
    return means[rng.integers(4, size=length)] + rng.normal(size=(length, 3))


UTTERANCES = [utterance(number) for number in range(150)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_step_of_the_ubm_is_scikit_learns(monkeypatch):
    monkeypatch.setattr(ubm, "POSTERIORS_A_BLOCK", 1)
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(1000, 3)).astype(np.float32)
    start = ubm.Ubm(rng.dirichlet([5] * 4), rng.normal(size=(4, 3)), rng.uniform(0.5, 2, (4, 3)))
    peer = GaussianMixture(
        4,
        covariance_type="diag",
        max_iter=1,
        init_params="random",
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames.astype(float))
    found = start.improved(frames)
    assert found.weights == pytest.approx(peer.weights_, abs=1e-5)
    assert found.means == pytest.approx(peer.means_, abs=1e-4)
    assert found.variances == pytest.approx(peer.covariances_, abs=1e-4)


@pytest.mark.parametrize("rank", [1, 4, 5])  # the packed format differs for odd and even sizes
def test_a_step_of_total_variability_follows_the_equations(rank):
    rng = np.random.default_rng(0)
    loadings = rng.normal(0, 0.3, (3, 2, rank)).astype(np.float32)
    counts = rng.uniform(1, 30, (20, 3)).astype(np.float32)
    offsets = rng.normal(0, 5, (20, 6)).astype(np.float32)

    T, means, moments = loadings.reshape(6, rank), [], []
    for N, F in zip(counts, offsets, strict=True):
        covariance = np.linalg.inv(np.eye(rank) + T.T @ np.diag(N.repeat(2)) @ T)
        means.append(covariance @ T.T @ F)
        moments.append(covariance + np.outer(means[-1], means[-1]))
    crossed = (offsets.T @ means).reshape(3, 2, rank)
    expected = crossed @ np.linalg.inv(np.einsum("uc,urs->crs", counts, moments))
    expected = expected @ np.linalg.cholesky(np.mean(moments, axis=0))

    batches = [Statistics(counts[rows], offsets[rows]) for rows in (slice(7), slice(7, None))]
    assert TotalVariability(loadings).improved(batches) == pytest.approx(expected, abs=1e-3)


def test_an_i_vector_is_the_posterior_mean_of_dehaks_equation():
    fitted = IVectors(components=6, rank=3).fit(UTTERANCES[:40])
    T, precisions = fitted.loadings_ * np.sqrt(fitted.variances_)[..., None], 1 / fitted.variances_
    T, tests, expected = T.reshape(-1, 3), [utterance(200, 1), utterance(201, 500)], []
    for frames in tests:
        x = ((frames - fitted.mean_) @ fitted.projection_)[:, None]
        densities = norm.logpdf(x, fitted.means_, np.sqrt(fitted.variances_)).sum(axis=2)
        posteriors = softmax(np.log(fitted.weights_) + densities, axis=1)
        N = np.diag(posteriors.sum(axis=0).repeat(3))
        F = np.einsum("tc,tcd->cd", posteriors, x - fitted.means_).ravel()
        scaled = T.T * precisions.ravel()
        expected.append(np.linalg.inv(np.eye(3) + scaled @ N @ T) @ scaled @ F)
    assert fitted.transform(tests) == pytest.approx(np.array(expected), abs=1e-3)


def test_it_finds_the_means_and_the_factors_that_made_the_frames():
    fitted = IVectors(components=4, rank=2).fit(UTTERANCES)
    means = fitted.means_ @ np.linalg.inv(fitted.projection_) + fitted.mean_
    assert np.linalg.norm(MEANS[:, None] - means, axis=2).min(axis=1).max() < 0.3
    unseen = range(200, 300)
    vectors = fitted.transform([utterance(number) for number in unseen])
    truth = np.array([factors(number) for number in unseen])
    assert subspace_angles(vectors - vectors.mean(axis=0), truth - truth.mean(axis=0)).max() < 0.25
    assert np.cov(fitted.transform(UTTERANCES).T) == pytest.approx(np.eye(2), abs=0.1)


def test_wide_frames_are_projected_on_their_principal_components():
    frames = np.concatenate(UTTERANCES[:10]) * [1, 3, 2] + 1000
    fitted = IVectors(most_dimensions=2).fit(np.split(frames, 10))
    expected = PCA(2, whiten=True, svd_solver="full").fit_transform(frames)
    found = (frames - fitted.mean_) @ fitted.projection_
    assert abs(found) == pytest.approx(abs(expected), abs=1e-3)


def test_a_constant_dimension_and_an_empty_utterance_change_nothing():
    plain = IVectors().fit(UTTERANCES[:20]).transform(UTTERANCES[:20])
    padded = [np.column_stack([frames, np.full(200, 0.1)]) for frames in UTTERANCES[:20]]
    padded.insert(0, np.zeros((0, 4)))
    found = IVectors().fit(padded).transform(padded)
    assert not found[0].any() and found[1:] == pytest.approx(plain, abs=1e-4)


def test_the_seed_changes_the_result_and_the_statistics_that_are_held_do_not(monkeypatch):
    def loadings(seed):
        return IVectors(4, 2, iterations=2, seed=seed).fit(UTTERANCES).loadings_

    first = loadings(0)
    assert not np.allclose(loadings(1), first, atol=1e-2)
    monkeypatch.setattr(representation, "HELD_BYTES", 4 * 12 * 140)
    np.testing.assert_array_equal(loadings(0), first)


def test_memory_does_not_grow_with_the_sound():
    def peak(count):
        inputs = LazySequence(lambda number: utterance(number, 2000), count)
        tracemalloc.start()
        IVectors(2, 2, iterations=1).fit(inputs).transform(inputs)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(400) < 1.5 * peak(120) < 400 * utterance(0, 2000).nbytes / 4


def test_the_sizes_suit_the_data_and_the_notes_say_what_was_short():
    small = IVectors(most_utterances=12).fit(UTTERANCES[:25])
    assert small.loadings_.shape == (4, 3, 3)
    assert "too little speech" in small.notes_[0] and "12 of the utterances" in small.notes_[1]
    enough = IVectors(iterations=1).fit([utterance(number, 900) for number in range(40)])
    assert enough.loadings_.shape == (32, 3, 10) and not enough.notes_


@pytest.mark.parametrize(
    ("options", "inputs", "message"),
    [
        ({"components": 2048}, UTTERANCES, "at least 40,960 training frames, and there are 30,000"),
        ({"rank": 11}, UTTERANCES[:10], "`rank` of 11 is more than the 10 training utterances"),
        ({"components": 2, "rank": 7}, UTTERANCES, "the 6 means"),
        ({}, UTTERANCES[:1], "at least two training utterances"),
        ({}, [np.zeros((0, 3))], "no training utterance has any frames"),
        ({}, [np.full((9, 3), 0.1)] * 2, "all the training frames are the same"),
        ({}, [np.eye(3), np.eye(4)], r"frames × 3 .* \(4, 4\)"),
        ({}, np.eye(3), "a matrix of frames"),
        ({}, [np.eye(3), np.full((2, 3), np.nan)], "NaN"),
    ],
)
def test_data_that_cannot_train_it_is_refused(options, inputs, message):
    with pytest.raises(harness.InputError, match=message):
        IVectors(**options).fit(inputs)


def test_the_checks_pass():
    harness.check_stage("i-vector")


def test_the_classic_systems_run_and_then_identify(project):
    rows = audio_rows(project.folder, labelled=False, each=4, length=60)
    systems = {
        "gaussian": {"front_end": {"use": "mfcc", "shifted_deltas": "7-1-3-7"}},
        "logistic": {"front_end": "filterbank"},
    }
    for name, system in systems.items():
        system.update(representation="i-vector", back_end=name)
    finished = project.write(rows, systems=systems, speech_detection=False).run()
    tests = [row for row in rows if row["split"] == "test"]
    files = [project.folder / row["path"] for row in tests]
    for name in systems:
        assert finished.row(name)["eer"] < 0.25
        output = cli("identify", finished.folder, "--system", name, "--json", *files).stdout
        named, scores = [item["language"] for item in json.loads(output)], finished.scores(name)
        languages = sorted({row["language"] for row in rows})
        assert named == [languages[np.argmax(scores[row["id"]])] for row in tests]
