"""The networks against their papers' sizes, and against SpeechBrain's with the same weights."""

import importlib.util
import math

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from harness_networks import Ecapa, XVector  # noqa: E402
from harness_networks.validation import loss_and_error  # noqa: E402
from harness_neural.speechbrain_classifier import _import_speechbrain  # noqa: E402


def weights(module):
    return sum(values.numel() for values in module.parameters())


@pytest.mark.parametrize(
    ("stage", "dimensions", "millions"),
    [
        (XVector(channels=512), 24, 4.2),
        (Ecapa(channels=512), 80, 6.2),
        (Ecapa(channels=1024), 80, 14.7),
    ],
)
def test_at_the_papers_widths_they_have_the_papers_sizes(stage, dimensions, millions):
    with torch.device("meta"):
        assert round(weights(stage.network(dimensions)) / 1e6, 1) == millions


def speechbrains(name):
    """A bare import would leave lazy modules behind, on which later tests' Hypothesis fails."""
    if not importlib.util.find_spec("speechbrain"):
        pytest.skip("needs speechbrain")
    _import_speechbrain()
    return importlib.import_module(f"speechbrain.lobes.models.{name}")


def copy_weights(ours, theirs):
    """Ours get random ones first, so that no batch normalisation is the identity."""
    for module in theirs.modules():
        if hasattr(module, "padding_mode") and not isinstance(module, torch.nn.Conv1d):
            module.padding_mode = "constant"
    state = {name: w for name, w in ours.state_dict().items() if w.is_floating_point()}
    for name, values in state.items():
        if values.ndim == 1:
            values.uniform_(*(0.5, 1.5) if name.endswith(("var", "weight")) else (-0.2, 0.2))
    if "pooling.of_context.weight" in state:
        joined = state["pooling.of_frame.weight"], state.pop("pooling.of_context.weight")
        state["pooling.of_frame.weight"] = torch.cat(joined, dim=1)
    targets = [w for w in theirs.state_dict().values() if w.is_floating_point()]
    for target, values in zip(targets, state.values(), strict=True):
        target.copy_(values.reshape(target.shape))


def test_ecapa_gives_speechbrains_embedding():
    models = speechbrains("ECAPA_TDNN")
    torch.manual_seed(0)
    ours = Ecapa(channels=32).network(10).eval()
    theirs = models.ECAPA_TDNN(10, channels=[32] * 4 + [96], attention_channels=8, se_channels=8)
    copy_weights(ours, theirs.eval())
    frames = torch.randn(3, 50, 10)
    torch.testing.assert_close(ours(frames), theirs(frames)[:, 0], atol=1e-4, rtol=0)


def test_the_x_vector_is_speechbrains():
    models = speechbrains("Xvector")
    torch.manual_seed(0)
    ours = XVector(channels=32).network(10).eval()
    theirs = models.Xvector(
        activation=torch.nn.ReLU, tdnn_channels=[32] * 4 + [93], lin_neurons=32, in_channels=10
    )
    copy_weights(ours, theirs.eval())
    # SpeechBrain adds a little noise to the mean, and divides the variance by one frame fewer.
    frames = torch.randn(3, 1000, 10)
    torch.testing.assert_close(ours(frames), theirs(frames)[:, 0], atol=5e-4, rtol=0)


def test_ecapas_loss_widens_the_true_angle_by_the_margin():
    angles, truth = np.random.default_rng(0).uniform(0.1, 2.8, (20, 4)), np.arange(20) % 4
    logits = 30 * np.cos(angles + 0.2 * np.eye(4)[truth])
    expected = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(20), truth]
    found = Ecapa(margin=0.2, scale=30).loss(torch.tensor(np.cos(angles)), torch.tensor(truth))
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_ecapas_languages_cannot_all_turn_away_from_an_embedding_to_dodge_the_margin():
    torch.manual_seed(0)
    head = Ecapa().head(8, 3).eval()
    head.directions.data -= 100
    assert head(torch.ones(1, 8)).max() > 0


@pytest.mark.parametrize("scale", [0.01, 50])
def test_the_validation_loss_heeds_neither_the_scale_nor_the_languages_sizes(scale):
    """Four in five of each language are right, so the best that can be said is 80%."""
    truth = np.repeat([0, 1], [5, 20])
    said = np.where(np.arange(25) % 5, truth, 1 - truth)
    entropy = -0.8 * math.log(0.8) - 0.2 * math.log(0.2)
    assert loss_and_error(scale * np.eye(2)[said], truth) == pytest.approx((entropy, 0.2))
