"""What a fitted stage may say of itself, through optional members."""

from dataclasses import dataclass
from typing import Any

from harness.data.exhibits import Exhibit
from harness.data.saving import to_npz


@dataclass(frozen=True)
class Fitted:
    notes: list[str]
    exhibits: list[Exhibit]
    state: bytes | None
    """What `save` gave, as `to_npz` stores it; None if the stage learnt something and cannot save."""


def describe_fitted(stage: Any, learns: bool = True) -> Fitted:
    import pydantic

    exhibits = list(stage.exhibits()) if hasattr(stage, "exhibits") else []
    # Through JSON and back now, so that a wrong exhibit fails its own stage and not the report.
    adapter = pydantic.TypeAdapter(list[Exhibit])
    text = adapter.dump_json(exhibits, warnings=False, fallback=lambda value: value.tolist())
    notes = [str(note) for note in getattr(stage, "notes_", ())]
    try:
        state = to_npz(stage.save()) if hasattr(stage, "save") else None if learns else to_npz(None)
    except TypeError as error:
        state, notes = None, [*notes, f"{type(stage).__name__} could not be saved: {error}."]
    return Fitted(notes, adapter.validate_json(text), state)
