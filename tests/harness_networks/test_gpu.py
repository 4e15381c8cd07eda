"""What only a machine with a GPU can show."""

import pickle

import numpy as np
import pytest

from harness.engine.cache import Cache
from harness.engine.checkpoints import resumable
from harness.engine.gpu import has_gpu
from harness_networks import Ecapa, XVector

torch = pytest.importorskip("torch")

from harness_networks.training import Trainer  # noqa: E402

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
LANGUAGES = np.array(["de", "en", "es"] * 16)
UTTERANCES = [np.random.default_rng(n).normal(size=(150 + 9 * n, 24)) for n in range(48)]


def test_the_core_finds_the_gpu():
    assert has_gpu()


@pytest.mark.parametrize("kind", [XVector, Ecapa])
def test_a_gpu_repeats_and_resumes_exactly_and_a_processor_agrees(kind, tmp_path, monkeypatch):
    def fit():
        return kind(channels=512, epochs=3, device="cuda").fit(UTTERANCES, LANGUAGES)

    def save_and_stop(trainer, save=Trainer._save):
        save(trainer)
        raise KeyboardInterrupt

    whole = fit()
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt), resumable(Cache(tmp_path), "fit"):
            fit()
    with resumable(Cache(tmp_path), "fit"):
        resumed = fit()
    vectors = whole.transform(UTTERANCES[:4])
    assert np.array_equal(vectors, resumed.transform(UTTERANCES[:4]))

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    moved = pickle.loads(pickle.dumps(whole)).transform(UTTERANCES[:4])
    np.testing.assert_allclose(moved, vectors, atol=1e-4 * np.abs(vectors).max())
