"""Fitted stages as arrays and JSON, so that opening someone else's model runs none of their code."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np


class Saveable:
    """Gives `save` and `load` to a stage that keeps all it learns in attributes ending in `_`.

    Each may be an array or a JSON value, or lists and dicts of these.
    """

    def save(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name.endswith("_")})


def to_npz(state: Any) -> bytes:
    """The arrays, and a JSON text in which `{"$array": name}` stands for each."""
    arrays: dict[str, Any] = {}

    def stand_in(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            return list(value)
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a {type(value).__name__} is neither a plain array nor JSON")
        arrays[name := str(len(arrays))] = value
        return {"$array": name}

    text, buffer = json.dumps(state, default=stand_in), io.BytesIO()
    np.savez(buffer, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def from_npz(data: bytes) -> Any:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:

        def restore(found: dict[str, Any]) -> Any:
            return file[found["$array"]] if found.keys() == {"$array"} else found

        return json.loads(file["json"].tobytes(), object_hook=restore)
