"""The two steps that take nearly all of a transformer's time: linear layers and attention.

A network's pass is written in torch. On a processor these steps go to ONNX Runtime, whose matrix
products are over twice as fast as torch's on AMD's. Each is a graph of a few lines, made in
memory, so there is no exported model to keep or to go stale.
"""

import math
import os
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType

import onnx
import scipy.linalg
import torch
from torch import Tensor

Layer = Callable[[Tensor], Tensor]
MakeLinear = Callable[[Tensor, Tensor], Layer]
Product = Callable[[Tensor], list[Tensor]]
"""From rows, to the product that they give when each is scaled to a peak of 1, and their peaks."""

MIXED_CHANNELS = 32
QUERIES_AT_ONCE = 256
LARGEST_WEIGHT = 64
"""A processor without VNNI adds two products in 16 bits, and 2 × 255 × 64 just fits."""


def linear(weight: Tensor, bias: Tensor) -> Layer:
    """From (rows, inputs) to (rows, outputs), by a weight of (outputs, inputs)."""
    if not _is_for_onnx(weight):
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)
    graph = "(float[R, I] x) => (float[R, O] y) { y = Gemm <transB = 1> (x, weight, bias) }"
    return _Graph(graph, weight=weight, bias=bias)


def int8_linear(weight: Tensor, bias: Tensor) -> Layer:
    """As `linear`, with each row of the input and of the weight rounded to bytes, on its own scale.

    A few of Whisper's channels are far larger than the rest, and would round them to nothing. So
    both sides are first turned by one orthogonal Hadamard matrix H, which spreads such a channel
    over its neighbours and keeps the product: (x H)(W H)ᵀ = x Wᵀ.
    """
    size = math.gcd(weight.shape[1], MIXED_CHANNELS)
    hadamard = torch.from_numpy(scipy.linalg.hadamard(size)).to(weight) / math.sqrt(size)
    turned = (weight.reshape(-1, size) @ hadamard).view(weight.shape)
    steps = turned.abs().amax(1).clamp(min=1e-20) / LARGEST_WEIGHT
    levels = (turned / steps[:, None]).round()
    multiply = (_byte_product if _is_for_onnx(weight) else _rounded_product)(
        levels, steps, hadamard
    )

    def layer(rows: Tensor) -> Tensor:
        product, peaks = multiply(rows)
        return torch.addcmul(bias, product, peaks, out=product)

    return layer


def _rounded_product(levels: Tensor, steps: Tensor, hadamard: Tensor) -> Product:
    """In floats, for a GPU. It is no quicker, but a system then works alike on either device."""
    weight = (levels * steps[:, None]).T

    def multiply(rows: Tensor) -> list[Tensor]:
        turned = (rows.reshape(-1, len(hadamard)) @ hadamard).view(rows.shape)
        peaks = turned.abs().amax(1, keepdim=True).clamp(min=1e-20)
        return [(turned / peaks * 127).round() / 127 @ weight, peaks]

    return multiply


def _byte_product(levels: Tensor, steps: Tensor, hadamard: Tensor) -> Product:
    return _Graph(
        """(float[R, I] x) => (float[R, O] product, float[R, 1] peaks) {
            groups = Reshape (x, group_shape)
            turned_groups = MatMul (groups, hadamard)
            shape = Shape (x)
            turned = Reshape (turned_groups, shape)
            sizes = Abs (turned)
            largest = ReduceMax (sizes, last_axis)
            peaks = Max (largest, least)
            scaled = Div (turned, peaks)
            levels = QuantizeLinear (scaled, step, zero)
            product = com.microsoft.MatMulIntegerToFloat (levels, weight, step, weight_steps, zero)
        }""",
        group_shape=torch.tensor([-1, len(hadamard)]),
        hadamard=hadamard,
        last_axis=torch.tensor([1]),
        least=torch.tensor(1e-20),
        step=torch.tensor(1 / 127),
        zero=torch.tensor(128, dtype=torch.uint8),
        weight=levels.to(torch.int8).T,
        weight_steps=steps,
    ).outputs


def attention(projected: Tensor, heads: int, bias: Tensor | None) -> Tensor:
    """Self-attention, from each frame's query, key and value side by side: (frames, 3 × width).

    `bias` (frames,) is added to the score that each frame gets as a key.
    """
    if not _is_for_onnx(projected):
        query, key, value = projected.view(1, len(projected), 3, heads, -1).permute(2, 0, 3, 1, 4)
        mask = None if bias is None else bias[None]
        mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, mask)
        return mixed[0].transpose(0, 1).flatten(1)
    query, key, value = (side.contiguous() for side in projected[None].chunk(3, dim=2))
    if bias is None:
        return _attention(heads)(query, key, value)[0]
    # With a bias, ONNX Runtime holds all its scores at once, and too many would leave the cache.
    attend = _biased_attention(heads)
    blocks = [
        attend(some, key, value, bias.expand(1, 1, some.shape[1], -1))[0]
        for some in query.split(QUERIES_AT_ONCE, dim=1)
    ]
    return torch.cat(blocks)


def _is_for_onnx(tensor: Tensor) -> bool:
    return tensor.is_cpu


_SIDES = "float[1, Q, W] query, float[1, F, W] key, float[1, F, W] value"


@cache
def _attention(heads: int) -> _Graph:
    return _Graph(f"""({_SIDES}) => (float[1, Q, W] y) {{
        y = com.microsoft.MultiHeadAttention <num_heads = {heads}> (query, key, value)
    }}""")


@cache
def _biased_attention(heads: int) -> _Graph:
    return _Graph(f"""({_SIDES}, float[1, 1, Q, F] bias) => (float[1, Q, W] y) {{
        y = com.microsoft.MultiHeadAttention <num_heads = {heads}> (query, key, value, "", "", bias)
    }}""")


@cache
def _runtime() -> ModuleType:
    """With one pool of memory. A pool for each graph would keep that of its longest clip."""
    # Unless this is set before it loads, it reports each use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime as runtime

    arena, plain = runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, runtime.OrtMemType.DEFAULT
    memory = runtime.OrtMemoryInfo("Cpu", arena, 0, plain)
    runtime.create_and_register_allocator(memory, runtime.OrtArenaCfg({}))
    return runtime


class _Graph:
    """A graph in ONNX's text form, as a function of tensors that runs on one thread."""

    def __init__(self, text: str, **constants: Tensor) -> None:
        onnxruntime = _runtime()
        header = '<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1]>'
        model = onnx.parser.parse_model(f"{header} kernel {text}")
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.use_env_allocators", "1")
        self.names = [given.name for given in model.graph.input]
        self.session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self.session._model_bytes = None  # a second copy of the weights, for changing provider

    def __call__(self, *inputs: Tensor) -> Tensor:
        (output,) = self.outputs(*inputs)
        return output

    def outputs(self, *inputs: Tensor) -> list[Tensor]:
        arrays = (given.contiguous().numpy() for given in inputs)
        found = self.session.run(None, dict(zip(self.names, arrays, strict=True)))
        return [torch.from_numpy(output) for output in found]
