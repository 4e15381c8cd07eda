"""What is saved of a fitted stage, and how a new instance of the stage takes it back.

| The stage | Its state |
|---|---|
| Has `save` | What that gives |
| Is a scikit-learn estimator or a torch module | The attributes that a new instance lacks or has otherwise |
| Has no `fit`, or one that only returns | None |
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from harness.data.errors import InputError
from harness.data.plugin_classes import PluginClasses, Unsaveable
from harness.data.saved_estimators import is_estimator
from harness.data.saved_networks import Weights, is_torch
from harness.data.saving import Exact, Saveable, can_describe, from_npz, to_npz
from harness.stages.abilities import Abilities
from harness.stages.stage import Stage

ATTRIBUTES, LAYERS = "$attributes", "$layers"
"""Keys of a state, for what the stage's own `load` does not take."""
OF_MODULES = ("_parameters", "_buffers", "_non_persistent_buffers_set", "training")
"""What torch keeps in a module, beside its layers."""
NOT_SAVED = "could not be saved"
"""Every note on a failure to save has these words."""


def state_of(instance: Any, stage: Stage, seed: int) -> bytes | None:
    """None if it may have learnt something, and gives no way to save that."""
    own, new = PluginClasses(stage.type.module), cache(partial(stage.build, seed))
    can, is_module = Abilities(instance), is_torch(instance, "nn.Module")
    state: Any
    if can.saves:
        state = instance.save()
        if isinstance(state, dict):
            state = _with_weights(state, new, own)
        if getattr(instance.save, "__func__", None) is Saveable.save:
            _refuse_lost_weights(instance, new)
            state |= _of_module(instance, {}, new, own) if is_module else {}
    elif not can.learns and (not is_module or _have_same_weights(instance, new())):
        state = None
    elif is_module:
        state = _of_module(instance, _changed(instance, new(), stage), new, own)
    elif is_estimator(instance):
        state = {ATTRIBUTES: Exact(_changed(instance, new(), stage))}
        return to_npz(state, own, uses_scikit_learn=True)
    elif _is_empty(instance.fit):
        state = None
    else:
        return None
    return to_npz(state, own)


def restore(instance: Any, stage: Stage, data: bytes) -> None:
    try:
        state = from_npz(data, PluginClasses(stage.type.module))
    except Unsaveable as error:
        raise InputError(f"its saved state was not opened, since {error}") from None
    if isinstance(state, dict):
        if ATTRIBUTES in state:
            layers = _with_modules(state.pop(LAYERS, {}), instance)
            modules = {"_modules": layers} if is_torch(instance, "nn.Module") else {}
            instance.__setstate__(_attributes(instance) | state.pop(ATTRIBUTES) | modules)
            if not Abilities(instance).saves:
                return
        state = _with_modules(state, instance)
    if state is not None:
        instance.load(state)


def _of_module(
    module: Any, changed: dict[str, Any], new: Callable[[], Any], own: PluginClasses
) -> dict[str, Any]:
    attributes = changed | {name: vars(module)[name] for name in OF_MODULES}
    layers = _with_weights(module._modules, new, own)
    return {ATTRIBUTES: Exact(attributes), LAYERS: Exact(layers)}


def _with_weights(
    values: dict[str, Any], new: Callable[[], Any], own: PluginClasses
) -> dict[str, Any]:
    """A module with parts from other libraries is left for the constructor to build, if it does."""

    def saved(name: str, value: Any) -> Any:
        if not is_torch(value, "nn.Module") or can_describe(value, own):
            return value
        built = getattr(new(), name, None)
        is_alike = is_torch(built, "nn.Module") and repr(built) == repr(value)
        return Weights.of(value) if is_alike else value

    return {name: saved(name, value) for name, value in values.items()}


def _with_modules(values: dict[str, Any], instance: Any) -> dict[str, Any]:
    return {
        name: value.put_into(getattr(instance, name)) if isinstance(value, Weights) else value
        for name, value in values.items()
    }


def _attributes(instance: Any) -> dict[str, Any]:
    return dict(instance.__getstate__() or {})


def _changed(instance: Any, new: Any, stage: Stage) -> dict[str, Any]:
    built = _attributes(new)

    def is_given(name: str, value: Any) -> bool:
        if name not in built or is_torch(value, "device"):
            return False
        is_option = any(value is option for option in stage.options.values())
        return (is_option and value is built[name]) or _is_same(value, built[name])

    return {
        name: value
        for name, value in _attributes(instance).items()
        if name not in ("_modules", *OF_MODULES) and not is_given(name, value)
    }


def _is_same(first: Any, second: Any) -> bool:
    """False if it cannot be told."""
    import joblib

    if first is second:  # the constructor's own default, which `fit` may have filled
        return not _may_hold_learning(first)
    if code := getattr(first, "__code__", None):  # a lambda, which has no hash
        return code is getattr(second, "__code__", None)
    try:
        return joblib.hash(first) == joblib.hash(second)
    except Exception:
        return False


def _have_same_weights(first: Any, second: Any) -> bool:
    from torch.nn.parameter import is_lazy

    ours, theirs = first.state_dict(), second.state_dict()
    return ours.keys() == theirs.keys() and all(
        not is_lazy(theirs[name]) and ours[name].cpu().equal(theirs[name].cpu()) for name in ours
    )


def _refuse_lost_weights(instance: Any, new: Callable[[], Any]) -> None:
    """`Saveable` passes over a name with no `_`, and the constructor's untrained module would answer."""
    for name, value in vars(instance).items() if Abilities(instance).learns else ():
        if is_torch(value, "nn.Module") and not name.endswith("_"):
            built = getattr(new(), name, None)
            if is_torch(built, "nn.Module") and not _have_same_weights(value, built):
                raise Unsaveable(f"it trained the module `{name}`, whose name must then end in `_`")


def _is_empty(fit: Any) -> bool:
    """It names no attribute and nothing outside itself. Any other may learn where no copy shows it."""
    code = getattr(fit, "__code__", None)
    if code is None or any(map(inspect.iscode, code.co_consts)):
        return False
    return not (code.co_names or code.co_freevars)


def _may_hold_learning(value: Any) -> bool:
    if isinstance(value, dict | list | set):
        return bool(value)
    return (
        isinstance(value, np.ndarray)
        or is_estimator(value)
        or is_torch(value, "nn.Module", "Tensor")
    )
