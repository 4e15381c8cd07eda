import numpy as np
import pytest

from harness.scoring import metrics
from harness.scoring.calibration import calibrate


def sample(rng, count=3000, strength=0.5):
    """True log-likelihoods of Gaussian evidence that grows with length, the lengths and the truth."""
    truth, lengths = rng.integers(0, 4, count), rng.uniform(1, 30, count)
    signal = strength * np.sqrt(lengths)[:, None]
    return signal * (signal * np.eye(4)[truth] + rng.normal(size=(count, 4))), lengths, truth


def calibrated(scores, lengths, truth):
    return calibrate(np.stack(scores), lengths, truth).apply(np.stack(scores), lengths)


def cllr(scores, truth):
    return metrics.cllr(*metrics.trials(scores, truth))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("power", [0, -1])
def test_it_recovers_the_true_likelihoods_at_any_scale_summed_or_averaged(scale, power):
    true, lengths, truth = sample(np.random.default_rng(0))
    found = calibrated([scale * true * lengths[:, None] ** power], lengths, truth)
    assert cllr(found, truth) == pytest.approx(cllr(true, truth), abs=0.003)


def test_offsets_are_mended_and_languages_have_equal_priors():
    true, lengths, truth = sample(np.random.default_rng(1), 9000)
    kept = (truth > 0) | (np.arange(len(truth)) % 8 == 0)
    found = calibrate((true + np.array([2, 0, 0, 0]))[None, kept], lengths[kept], truth[kept])
    added = found.apply((true + np.array([2, 0, 0, 0]))[None], lengths) - true
    assert added[:, 0].mean() - added[:, 1:].mean() == pytest.approx(0, abs=0.25)


def test_fusion_adds_independent_evidence_and_ignores_noise():
    rng = np.random.default_rng(2)
    first, lengths, truth = sample(rng, strength=0.3)
    second = 1.2 * (1.2 * np.eye(4)[truth] + rng.normal(size=first.shape))
    fused = calibrated([first / 9, second * 9, rng.normal(size=first.shape)], lengths, truth)
    assert cllr(fused, truth) == pytest.approx(cllr(first + second, truth), abs=0.005)


def test_a_separable_dev_set_and_a_language_that_it_lacks_stay_moderate():
    found = calibrate(np.eye(3)[None, [0, 1, 0, 1]], np.ones(4), np.array([0, 1, 0, 1]))
    scores = found.apply(np.eye(3)[None], np.ones(3))
    assert (scores.argmax(axis=1) == [0, 1, 2]).all() and np.ptp(scores) < 15


@pytest.mark.parametrize("bias", [0.5, 2, 8, 100])
def test_a_constant_bias_of_any_size_costs_nothing(bias):
    true, lengths, truth = sample(np.random.default_rng(3), 300)
    plain, biased = (calibrated([true + np.array([b, 0, 0, 0])], lengths, truth) for b in (0, bias))
    assert cllr(biased, truth) == pytest.approx(cllr(plain, truth), abs=0.01)


def test_a_bias_that_grows_with_length_is_not_taken_for_a_constant():
    """As a language model's is, which sums over utterances of very different lengths."""
    rng = np.random.default_rng(4)
    truth, lengths = rng.integers(0, 4, 2000), np.exp(rng.uniform(0, 4, 2000))
    means = np.eye(4)[truth] + [0.8, 0, 0, -0.8] + rng.normal(0, 0.5, (2000, 4))
    summed = calibrated([means * lengths[:, None]], lengths, truth)
    assert cllr(summed, truth) == pytest.approx(
        cllr(calibrated([means], lengths, truth), truth), abs=0.01
    )
