"""torch's modules, as the names of their classes, their attributes, and their weights in safetensors."""

import sys
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from harness.data.plugin_classes import PluginClasses, Unsaveable

ACTIVATIONS = ("elu", "gelu", "leaky_relu", "mish", "relu", "sigmoid", "silu", "softplus", "tanh")


def is_torch(value: Any, *names: str) -> bool:
    """Of one of these classes, such as `nn.Module`. It never imports torch to find out."""
    torch = sys.modules.get("torch")
    return torch is not None and any(isinstance(value, attrgetter(name)(torch)) for name in names)


@dataclass(frozen=True)
class Weights:
    """Of a module that only its stage's constructor can build."""

    tensors: dict[str, Any]
    training: dict[str, bool]

    @classmethod
    def of(cls, module: Any) -> Weights:
        modes = {name: part.training for name, part in module.named_modules()}
        return cls(dict(module.state_dict()), modes)

    def put_into(self, module: Any) -> Any:
        module.load_state_dict(self.tensors)
        for name, part in module.named_modules():
            part.training = self.training[name]
        return module


def module_class(module: str, name: str, own: PluginClasses) -> Any:
    """One of torch's own layers, or of the plugin's."""
    import torch

    is_layer = module.startswith("torch.nn.modules.")
    found = getattr(sys.modules.get(module), name, None) if is_layer else own.find(module, name)
    if not (isinstance(found, type) and issubclass(found, torch.nn.Module)):
        raise Unsaveable(
            f"the module {name} is neither a layer of torch.nn nor a class at the top level of the plugin"
        )
    return found


def constants() -> dict[str, Any]:
    """The number types and the functions that a module may hold, by name."""
    import torch

    found = {name: value for name, value in vars(torch).items() if isinstance(value, torch.dtype)}
    for name in ACTIVATIONS:
        found[f"functional.{name}"] = getattr(torch.nn.functional, name)
        if hasattr(torch, name):
            found[name] = getattr(torch, name)
    return found | {"cpu": torch.device("cpu")}


def constant_name(value: Any) -> str | None:
    """Every device is saved as the CPU, where the weights are loaded."""
    if "torch" not in sys.modules:
        return None
    if is_torch(value, "device"):
        return "cpu"
    return next((name for name, known in constants().items() if known is value), None)


def to_safetensors(tensors: list[Any]) -> bytes:
    from safetensors.torch import save

    # Copies, since safetensors refuses tensors that share memory.
    return save({str(n): t.detach().cpu().contiguous().clone() for n, t in enumerate(tensors)})


def from_safetensors(data: bytes, parameters: dict[str, bool]) -> dict[str, Any]:
    """`parameters` has `requires_grad` for each tensor that is a parameter."""
    import torch
    from safetensors.torch import load

    tensors = {name: tensor.clone() for name, tensor in load(data).items()}
    return tensors | {name: torch.nn.Parameter(tensors[name], x) for name, x in parameters.items()}
