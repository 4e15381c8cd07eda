"""What a fitted stage may say of itself, through optional members."""

from dataclasses import dataclass
from typing import Any

from harness.exhibits import Exhibit


@dataclass(frozen=True)
class Fitted:
    notes: list[str]
    exhibits: list[Exhibit]


def describe_fitted(stage: Any) -> Fitted:
    import pydantic

    exhibits = list(stage.exhibits()) if hasattr(stage, "exhibits") else []
    # Through JSON and back now, so that a wrong exhibit fails its own stage and not the report.
    adapter = pydantic.TypeAdapter(list[Exhibit])
    text = adapter.dump_json(exhibits, warnings=False, fallback=lambda value: value.tolist())
    return Fitted([str(note) for note in getattr(stage, "notes_", ())], adapter.validate_json(text))
