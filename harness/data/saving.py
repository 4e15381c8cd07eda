"""Fitted stages as arrays and JSON, so that opening someone else's model runs none of their code.

In the JSON text, an object whose one key begins with `$` stands for a value that JSON lacks.
"""

import io
import json
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness.data import saved_networks as networks
from harness.data.plugin_classes import PluginClasses
from harness.data.saved_estimators import from_skops, to_skops
from harness.data.saved_networks import Weights, is_torch

NO_PLUGIN = PluginClasses()
COLLECTIONS: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$OrderedDict": OrderedDict,
}


class Saveable:
    """Gives `save` and `load` to a stage that keeps all it learns in attributes ending in `_`.

    Each may be an array, a JSON value, a scikit-learn estimator, a torch module or a tensor, or
    lists and dicts of these.
    """

    def save(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name.endswith("_")})


@dataclass(frozen=True)
class Exact:
    """A value whose tuples, number types and dict keys must come back as they are, not as JSON's."""

    value: Any


def to_npz(state: Any, own: PluginClasses = NO_PLUGIN, uses_scikit_learn: bool = False) -> bytes:
    writer = _Writer(own, uses_scikit_learn)
    text, buffer = json.dumps(state, default=writer.stand_in), io.BytesIO()
    np.savez(buffer, json=_as_array(text.encode()), **writer.members())
    return buffer.getvalue()


def from_npz(data: bytes, own: PluginClasses = NO_PLUGIN) -> Any:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        return json.loads(file["json"].tobytes(), object_hook=_Reader(file, own).restore)


def scikit_learn_version(data: bytes) -> str | None:
    """The one whose estimators are in this state, if any are."""
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        return str(file["scikit_learn"]) if "scikit_learn" in file else None


def can_describe(module: Any, own: PluginClasses) -> bool:
    try:
        _Writer(own, False).exact(module)
    except TypeError, RecursionError:
        return False
    return True


class _Writer:
    def __init__(self, own: PluginClasses, uses_scikit_learn: bool) -> None:
        self._own, self._uses_scikit_learn = own, uses_scikit_learn
        self._arrays: dict[str, Any] = {}
        self._tensors: dict[int, tuple[str, Any]] = {}

    def stand_in(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            return list(value)
        return self.exact(value)

    def exact(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is Exact:
            return self.exact(value.value)
        if kind is list:
            return list(map(self.exact, value))
        if COLLECTIONS.get(tag := f"${kind.__name__}") is kind:
            items = map(list, value.items()) if isinstance(value, dict) else value
            return {tag: list(map(self.exact, items))}
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return {"$scalar": [value.dtype.str, value.item()]}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"$array": self._kept(value)}
        return self._of_torch(value) or self._of_skops(value)

    def _of_torch(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, Weights):
            return {"$weights": self.exact([value.tensors, value.training])}
        if is_torch(value, "Tensor"):
            name, _ = self._tensors.setdefault(id(value), (str(len(self._tensors)), value))
            return {"$tensor": name}
        if is_torch(value, "nn.Module"):
            module, name = type(value).__module__, type(value).__qualname__
            networks.module_class(module, name, self._own)
            attributes = {key: self.exact(item) for key, item in value.__getstate__().items()}
            return {"$module": [self._own.package, module, name, attributes]}
        if is_torch(value, "optim.Optimizer", "optim.lr_scheduler.LRScheduler"):
            return {"$left_out": None}  # only training needs it
        constant = networks.constant_name(value)
        return {"$torch": constant} if constant else None

    def _of_skops(self, value: Any) -> dict[str, Any]:
        self._uses_scikit_learn |= any(
            cls.__module__.startswith("sklearn.") for cls in type(value).__mro__
        )
        return {"$skops": [self._own.package, self._kept(_as_array(to_skops(value, self._own)))]}

    def _kept(self, array: np.ndarray) -> str:
        self._arrays[name := str(len(self._arrays))] = array
        return name

    def members(self) -> dict[str, Any]:
        """Those of the archive, other than the JSON text."""
        members = dict(self._arrays)
        if named := dict(self._tensors.values()):
            learnt = {n: t.requires_grad for n, t in named.items() if is_torch(t, "nn.Parameter")}
            members["safetensors"] = _as_array(networks.to_safetensors(list(named.values())))
            members["parameters"] = _as_array(json.dumps(learnt).encode())
        if self._uses_scikit_learn:
            import sklearn

            members["scikit_learn"] = np.array(sklearn.__version__)
        return members


class _Reader:
    def __init__(self, file: Mapping[str, np.ndarray], own: PluginClasses) -> None:
        self._file, self._own = file, own

    def restore(self, found: dict[str, Any]) -> Any:
        match list(found.items()) if len(found) == 1 else None:
            case [("$array", name)]:
                return self._file[name]
            case [(tag, items)] if tag in COLLECTIONS:
                return COLLECTIONS[tag](items)
            case [("$scalar", [dtype, item])]:
                return np.dtype(dtype).type(item)
            case [("$skops", [package, name])]:
                return from_skops(self._file[name].tobytes(), self._own, package)
            case [("$tensor", name)]:
                return self._tensors[name]
            case [("$weights", [tensors, training])]:
                return Weights(tensors, training)
            case [("$module", [package, module, name, attributes])]:
                cls = networks.module_class(self._own.moved(module, package), name, self._own)
                instance = cls.__new__(cls)
                instance.__setstate__(attributes)
                return instance
            case [("$torch", name)]:
                return networks.constants()[name]
            case [("$left_out", _)]:
                return None
        return found

    @cached_property
    def _tensors(self) -> dict[str, Any]:
        parameters = json.loads(self._file["parameters"].tobytes())
        return networks.from_safetensors(self._file["safetensors"].tobytes(), parameters)


def _as_array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8)
