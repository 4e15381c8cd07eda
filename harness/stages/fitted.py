"""What a fitted stage may say of itself, through optional members."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


@contextmanager
def noting_convergence(name: str) -> Iterator[list[str]]:
    """A list that holds a note afterwards, if a solver warned that it did not converge.

    The warning is known by its name, since importing scikit-learn would cost every worker a second.
    """
    notes: list[str] = []
    with warnings.catch_warnings(record=True, action="default") as caught:
        yield notes
    for warning in caught:
        if all(cls.__name__ != "ConvergenceWarning" for cls in warning.category.__mro__):
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )
        elif not notes:
            cause = str(warning.message).strip().partition("\n")[0].rstrip(".:")
            notes.append(f"{name} did not converge ({cause}).")


def notes_of(stage: Any, warned: Sequence[str] = ()) -> list[str]:
    """The stage's own notes, and those of `noting_convergence` unless it says as much itself."""
    notes = [str(note) for note in getattr(stage, "notes_", ())]
    return notes if any("did not converge" in note for note in notes) else [*notes, *warned]


def describe_fitted(stage: Any, learns: bool = True, warned: Sequence[str] = ()) -> Fitted:
    import pydantic

    exhibits = list(stage.exhibits()) if hasattr(stage, "exhibits") else []
    # Through JSON and back now, so that a wrong exhibit fails its own stage and not the report.
    adapter = pydantic.TypeAdapter(list[Exhibit])
    text = adapter.dump_json(exhibits, warnings=False, fallback=lambda value: value.tolist())
    notes = notes_of(stage, warned)
    try:
        state = to_npz(stage.save()) if hasattr(stage, "save") else None if learns else to_npz(None)
    except TypeError as error:
        state, notes = None, [*notes, f"{type(stage).__name__} could not be saved: {error}."]
    return Fitted(notes, adapter.validate_json(text), state)
