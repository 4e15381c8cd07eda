"""A saved system: each stage's name, options and state, as arrays and JSON."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.data.errors import InputError
from harness.data.saving import from_npz, to_npz
from harness.files.document import Document, Place
from harness.stages.pipeline import FittedPipeline
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage


def model_bytes(saved: Sequence[tuple[Stage, bytes]]) -> bytes:
    """A corpus that a stage was trained on is not among its options here."""
    return to_npz(
        [
            {
                "kind": stage.type.kind,
                "stage": stage.without_corpora().written(),
                "state": np.frombuffer(state, np.uint8),
            }
            for stage, state in saved
        ]
    )


def read_model(path: Path, registry: Registry, seed: int) -> FittedPipeline:
    try:
        stored = [
            (s["kind"], s["stage"], s["state"].tobytes()) for s in from_npz(path.read_bytes())
        ]
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a saved system, or a damaged one: {error}") from None
    kinds = [kind for kind, *_ in stored]
    if kinds != ["front_end", *["representation"] * (len(kinds) - 2), "back_end"]:
        raise InputError(f"{path}: its stages are out of order")
    document = Document(places={(): Place(str(path), path.parent)})
    try:
        saved = [(read_stage(kind, given, (), document, registry), s) for kind, given, s in stored]
    except InputError as error:
        raise InputError(
            f"{error} If it is from a plugin file that you trust, add --plugin FILE."
        ) from None
    return FittedPipeline.load(saved, seed)
