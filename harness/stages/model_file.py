"""A saved system: each stage's name, options and state, as arrays and JSON.

The file lists the first fold's stages. Each has under `later_folds` the same stage of every other
fold, or null where that is no different, as a pretrained front-end is. The first release wrote no
`later_folds`.

The front-end has under `speech_detection` the run's detector, or null if it used none. The first
release wrote none, and its systems get the default one.
"""

import zipfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.errors import InputError
from harness.data.saving import from_npz, scikit_learn_version, to_npz
from harness.files.document import Document, Place
from harness.stages.detection import DEFAULT_DETECTOR, Detector
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage

SavedStages = Sequence[tuple[Stage, bytes]]
"""One fold's model: each stage, and the `state` that it saved."""


def model_bytes(folds: Sequence[SavedStages], detector: Stage | None) -> bytes:
    """A corpus that a stage was trained on is not among its options here."""
    entries: list[dict[str, Any]] = []
    for by_fold in zip(*folds, strict=True):
        first, *later = [(stage.without_corpora().written(), state) for stage, state in by_fold]
        others = [None if one == first else _entry(*one) for one in later]
        entries.append({"kind": by_fold[0][0].type.kind, **_entry(*first), "later_folds": others})
    entries[0]["speech_detection"] = detector and detector.written()
    return to_npz(entries)


def _entry(written: dict[str, Any], state: bytes) -> dict[str, Any]:
    return {"stage": written, "state": np.frombuffer(state, np.uint8)}


def read_models(path: Path, registry: Registry) -> tuple[list[SavedStages], Detector | None]:
    """One for each fold that the file holds, and the speech detector that goes before them."""
    try:
        entries = from_npz(path.read_bytes())
        kinds = [entry["kind"] for entry in entries]
        folds = list(zip(*map(_by_fold, entries), strict=True))
        warnings = version_warnings(state for _, state in folds[0])
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{path}: not a saved system, or a damaged one: {error}") from None
    if kinds != ["front_end", *["representation"] * (len(kinds) - 2), "back_end"]:
        raise InputError(f"{path}: its stages are out of order")
    document = Document(places={(): Place(str(path), path.parent)})
    try:
        given = entries[0].get("speech_detection", DEFAULT_DETECTOR)
        detector = given and Detector(read_stage("speech_detector", given, (), document, registry))
        models: list[SavedStages] = [
            [
                (read_stage(kind, written, (), document, registry), state)
                for kind, (written, state) in zip(kinds, fold, strict=True)
            ]
            for fold in folds
        ]
    except InputError as error:
        advice = "If it is from a plugin file that you trust, add --plugin FILE."
        raise InputError(" ".join([str(error), advice, *warnings])) from None
    return models, detector


def version_warnings(states: Iterable[bytes]) -> list[str]:
    """scikit-learn does not promise that an estimator works alike in another of its versions."""
    saved = set(filter(None, map(scikit_learn_version, states)))
    return [
        f"This system was saved with scikit-learn {version}, and {installed} is installed, in which it"
        f" may fail or answer differently. To be sure of it, install scikit-learn=={version}."
        for version in sorted(saved)
        if version != (installed := metadata.version("scikit-learn"))
    ]


def _by_fold(entry: dict[str, Any]) -> list[tuple[Any, bytes]]:
    first = entry["stage"], entry["state"].tobytes()
    later = entry.get("later_folds", [])
    return [first, *((one["stage"], one["state"].tobytes()) if one else first for one in later)]
