"""The decoder and the training against hmmlearn, which is their plain definition."""

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

import harness
from harness_acoustics.viterbi import force_align
from harness_upr import decoder
from harness_upr.baum_welch import accumulate, split, update
from harness_upr.model import PhoneModels

FEATURES = 5


def random_models(rng, phones=4, mixtures=3):
    shape = (phones, 3, mixtures, FEATURES)
    inventory = harness.Inventory(tuple(map(str, range(phones))), harness.Alphabet("other"))
    weights = rng.dirichlet([2] * mixtures, (phones, 3))
    stay = rng.uniform(0.3, 0.8, (phones, 3))
    return PhoneModels(inventory, weights, rng.normal(size=shape), rng.uniform(0.5, 2, shape), stay)


class EndsInLastState(GMMHMM):
    """hmmlearn's own emissions, with the last frame kept for a phone's last state."""

    def _compute_log_likelihood(self, X):
        scores = super()._compute_log_likelihood(X)
        scores[-1] += self.leaving
        return scores


def oracle(models, phones, loop):
    """The phones in a loop, or in a row. A row's last state leaves to a state that emits nothing."""
    phones = list(phones)
    rows = phones if loop else [*phones, phones[0]]
    size, stay = 3 * len(rows), models.stay[rows].ravel()
    hmm = EndsInLastState(size, models.weights.shape[2], covariance_type="diag")
    hmm.weights_ = models.weights[rows].reshape(size, -1)
    hmm.means_ = models.means[rows].reshape(size, -1, FEATURES)
    hmm.covars_ = models.variances[rows].reshape(size, -1, FEATURES)
    first, last = np.arange(size) % 3 == 0, np.arange(size) % 3 == 2
    hmm.transmat_ = np.diag(stay) + np.diag((1 - stay)[:-1], 1)
    if loop:
        hmm.startprob_ = first / len(phones)
        hmm.transmat_[last] = np.diag(stay)[last] + np.outer(1 - stay[last], hmm.startprob_)
    else:
        hmm.startprob_, hmm.transmat_[-1, -1] = np.eye(size)[0], 1
        last = np.arange(size) == size - 4
    hmm.leaving = np.where(last, np.log1p(-stay), -np.inf)
    return hmm


def segments_of(states, phones):
    starts = np.flatnonzero((states % 3 == 0) & (np.diff(states, prepend=-1) != 0))
    return np.column_stack(
        [np.array(phones)[states[starts] // 3], starts, [*starts[1:], len(states)]]
    )


def frames(rng, count):
    return rng.normal(size=(count, FEATURES)).astype(np.float32)


@given(st.integers(0, 10_000))
def test_emissions_are_the_mixtures_log_densities(seed):
    rng = np.random.default_rng(seed)
    models, x = random_models(rng), 3 * frames(rng, 300)
    densities = norm.logpdf(x[:, None, None, None], models.means, np.sqrt(models.variances)).sum(-1)
    expected = logsumexp(densities, axis=-1, b=models.weights).transpose(0, 2, 1)
    np.testing.assert_allclose(models.mixtures.emissions(x), expected, atol=3e-4)


@pytest.mark.parametrize("seed", range(10))
def test_the_phone_loop_and_its_rescoring_are_hmmlearns_viterbi(seed):
    rng = np.random.default_rng(seed)
    models, x = random_models(rng), frames(rng, 120)
    segments, scores = decoder.decode(models, x, penalty=0)
    np.testing.assert_array_equal(
        segments, segments_of(oracle(models, range(4), True).decode(x)[1], range(4))
    )
    for (_, start, end), row in zip(segments[:6], scores, strict=False):
        expected = [oracle(models, [p], False).decode(x[start:end])[0] for p in range(4)]
        np.testing.assert_allclose(row, np.array(expected) / (end - start), atol=3e-4)
    np.testing.assert_array_equal(scores.argmax(axis=1), segments[:, 0])


def test_a_long_recording_is_searched_in_parts_that_cover_it(monkeypatch):
    monkeypatch.setattr(decoder, "LONGEST_SEARCH", 50)
    rng = np.random.default_rng(0)
    segments, scores = decoder.decode(random_models(rng), frames(rng, 333), penalty=0)
    assert [0, *segments[:, 2]] == [*segments[:, 1], 333] and len(scores) == len(segments)


@pytest.mark.parametrize("seed", range(5))
def test_alignment_is_the_best_of_hmmlearns_paths_with_and_without_each_pause(seed):
    rng = np.random.default_rng(seed)
    models, x, row = random_models(rng), frames(rng, 30), np.array([0, 2, 1, 0, 3, 0])
    paths = []
    for kept in np.ndindex(2, 2, 2):
        phones = row[np.array([kept[0], 1, 1, kept[1], 1, kept[2]], bool)]
        score, states = oracle(models, phones, False).decode(x)
        paths.append((score, segments_of(states, phones).tolist()))
    found = force_align(models.mixtures.emissions(x), *models.transitions, row, row == 0)
    assert found.tolist() == max(paths)[1]
    assert not len(
        force_align(models.mixtures.emissions(x[:8]), *models.transitions, row, row == 0)
    )


def test_the_chained_e_step_is_forward_backward_on_each_segment_alone():
    rng = np.random.default_rng(0)
    models, x = random_models(rng), frames(rng, 60)
    segments = np.array([[2, 0, 9], [0, 9, 12], [2, 12, 40], [1, 45, 60]])
    total, sums = 0, np.zeros((4, 3, FEATURES))
    for phone, start, end in segments:
        score, posteriors = oracle(models, [phone], False).score_samples(x[start:end])
        total += score
        sums[phone] += posteriors[:, :3].T @ x[start:end]
    statistics = accumulate(models, x, segments)
    assert statistics.log_likelihood == pytest.approx(total, abs=1e-3)
    np.testing.assert_allclose(statistics.moments[..., :FEATURES].sum(axis=2), sums, atol=1e-3)


def test_each_pass_raises_the_likelihood():
    rng = np.random.default_rng(0)
    models, x = (
        random_models(rng),
        frames(rng, 4000) + np.arange(4000, dtype=np.float32)[:, None] % 10 / 3,
    )
    segments = np.array([[k % 4, 10 * k, 10 * k + 10] for k in range(400)])
    scores = []
    for _ in range(6):
        statistics = accumulate(models, x, segments)
        models = update(models, statistics)
        scores.append(statistics.log_likelihood)
    assert (np.diff(scores) > 0).all()


@pytest.mark.parametrize("length", [1, 2, 3, 10])
def test_a_rare_phone_zeros_and_tiny_segments_give_a_usable_model(length):
    rng = np.random.default_rng(0)
    models, x = random_models(rng, phones=3, mixtures=1), frames(rng, 400)
    x[:200] += 4
    x[200 + rng.permutation(200)[:100]] = 0
    starts = np.arange(0, 400 - length + 1, length)
    segments = np.column_stack([starts >= 200, starts, starts + length])  # phone 2 is never seen
    for mixtures in (2, 4, 8, 16, 32, 32):
        statistics = accumulate(models, x, segments)
        models = split(update(models, statistics), statistics, mixtures)
    assert np.isfinite(models.gaussians).all() and (models.weights > 0).sum(axis=2).max() < 32
    np.testing.assert_allclose(models.weights.sum(axis=2), 1)
    found, scores = decoder.decode(models, x, penalty=0)
    heard = np.repeat(found[:, 0], found[:, 2] - found[:, 1])
    assert np.isfinite(scores).all() and np.mean(heard == (np.arange(400) >= 200)) > 0.9
