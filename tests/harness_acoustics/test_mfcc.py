import numpy as np

from harness_acoustics.mfcc import mfcc


def test_features_are_39_a_frame_normalised_and_blind_to_gain():
    samples = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    samples[2000:4000] = 0
    features = mfcc(samples)
    assert features.shape == (100, 39)
    np.testing.assert_allclose([features.mean(axis=0), features.std(axis=0) - 1], 0, atol=2e-3)
    np.testing.assert_allclose(mfcc(samples / 100), features, atol=2e-3)
    assert len(mfcc(np.zeros(8000))) == len(mfcc(samples[:50])) == 0
