"""The fast linear layers and attention, beside their definitions in float64."""

import os
import subprocess
import sys

import pytest

REASON = 'needs the extra: pip install -e ".[neural]"'
torch = pytest.importorskip("torch", reason=REASON)
kernels = pytest.importorskip("harness_neural.kernels", reason=REASON)


@pytest.fixture(params=["onnx", "torch"])
def runtime(request, monkeypatch):
    """A GPU takes torch's route, which can run on a processor too."""
    if request.param == "torch":
        monkeypatch.setattr(kernels, "_is_for_onnx", lambda tensor: False)


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_a_linear_layer_is_its_definition(runtime):
    rows, weight, bias = normal(7, 48), normal(5, 48), normal(5)
    expected = rows.double() @ weight.double().T + bias
    assert torch.allclose(kernels.linear(weight, bias)(rows).double(), expected, atol=1e-4)


@pytest.mark.parametrize("frames", [11, 600])
@pytest.mark.parametrize("biased", [False, True])
def test_attention_is_its_definition(runtime, biased, frames):
    projected, bias = normal(frames, 3 * 24), normal(frames) * biased
    query, key, value = (side.split(8, dim=1) for side in projected.double().split(24, dim=1))
    heads = zip(query, key, value, strict=True)
    expected = torch.cat([(q @ k.T / 8**0.5 + bias).softmax(1) @ v for q, k, v in heads], dim=1)
    found = kernels.attention(projected, 3, bias if biased else None)
    assert torch.allclose(found.double(), expected, atol=1e-5)


def test_int8_keeps_small_values_beside_an_outlying_channel_and_an_outlying_row():
    rows, weight, bias = normal(20, 256), normal(64, 256), normal(64)
    rows[:, 3], weight[:, 3] = 50, 0
    rows[0] *= 1000
    expected = rows.double() @ weight.double().T + bias
    errors = (kernels.int8_linear(weight, bias)(rows) - expected).norm(dim=1) / expected.norm(dim=1)
    # Rounding these rows as they are, in steps of 50 / 127, would give 0.11.
    assert errors.min() > 1e-3 and errors.max() < 0.07


def test_a_gpus_route_rounds_as_a_processors_does(monkeypatch):
    rows, weight, bias = normal(9, 96), normal(40, 96), normal(40)
    in_bytes = kernels.int8_linear(weight, bias)(rows)
    monkeypatch.setattr(kernels, "_is_for_onnx", lambda tensor: False)
    assert torch.allclose(kernels.int8_linear(weight, bias)(rows), in_bytes, atol=1e-4)
    assert not torch.allclose(kernels.linear(weight, bias)(rows), in_bytes, atol=1e-2)


def test_int8_takes_zeros_and_does_not_overflow_when_every_value_is_the_largest():
    # The turn spreads one channel evenly over its group, so every rounded value is at its limit.
    rows = torch.zeros(2, 64)
    rows[0, ::32] = 1
    found = kernels.int8_linear(rows, torch.ones(2))(rows)
    assert torch.allclose(found, torch.tensor([[3.0, 1], [1, 1]]), atol=1e-4)


def test_onnx_runtime_starts_without_its_telemetry(tmp_path):
    """With it, it would keep a device identifier and a queue of events in the user's cache."""
    code = "import torch, harness_neural.kernels as k; k.linear(torch.eye(2), torch.ones(2))"
    env = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    env.pop("ORT_DISABLE_TELEMETRY", None)
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert not list(tmp_path.iterdir())
