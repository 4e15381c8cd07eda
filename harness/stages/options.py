"""A class's options, which are its constructor's arguments, and the checking of their values."""

import inspect
import sys
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any

from harness.files.document import Document, Keys


@cache
def parameters(cls: type) -> dict[str, inspect.Parameter]:
    return {
        name: parameter.replace(annotation=_evaluated(cls, parameter))
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def takes_any_option(cls: type) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values())


def _evaluated(cls: type, parameter: inspect.Parameter) -> Any:
    """One by one, since some may name what is imported only for type checkers. Those go unchecked."""
    if parameter.annotation is parameter.empty:
        return Any
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    for owner in getattr(cls, "__mro__", [cls]):
        try:
            return eval(parameter.annotation, vars(sys.modules[owner.__module__]))
        except Exception:
            continue
    return Any


def checked(parameter: inspect.Parameter, value: Any, keys: Keys, document: Document) -> Any:
    """The value as its annotation wants it, with paths made absolute."""
    import pydantic

    annotation = parameter.annotation
    if annotation is Any and isinstance(parameter.default, tuple) and isinstance(value, list):
        return tuple(value)
    config = pydantic.ConfigDict(
        arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
    try:
        # Inside a tuple, since pydantic takes no config for a bare dataclass or model.
        wrapped: Any = GenericAlias(tuple, annotation)
        adapter: Any = pydantic.TypeAdapter(wrapped, config=config)
        (value,) = adapter.validate_python([value])
    except pydantic.ValidationError as error:
        raise document.error(keys, f"{error.errors()[0]['msg']}, not {value!r}") from None
    return _with_absolute_paths(value, keys, document)


def _with_absolute_paths(value: Any, keys: Keys, document: Document) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_with_absolute_paths(item, keys, document) for item in value)
    if isinstance(value, dict):
        return {key: _with_absolute_paths(item, keys, document) for key, item in value.items()}
    return document.path(keys, value) if isinstance(value, Path) else value
