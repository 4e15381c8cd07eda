"""A suite's systems: pipelines of stages, fusions and score files."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.config.schema import Settings, SystemEntry
from harness.data.errors import suggest
from harness.files.document import Document, Keys
from harness.files.scales import Scale
from harness.stages.registry import Kind, Registry
from harness.stages.stage import Stage, read_stage

MOST_POINTS = 2_000
"""Combinations of tuned values in one system."""
MOST_COPIES = 20

Chain = tuple[Stage, ...]


@dataclass(frozen=True)
class Pipeline:
    front_end: Stage
    representations: tuple[Stage, ...]
    back_end: Stage
    augment: tuple[Chain, ...] = ()
    """Each chain of effects makes one more copy of the training set."""

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (self.front_end, *self.representations, self.back_end)


@dataclass(frozen=True)
class Fusion:
    members: tuple[str, ...]


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    scale: Scale | None


System = Pipeline | Fusion | ScoreFile


def written_system(system: System) -> dict[str, Any]:
    if isinstance(system, Fusion):
        return {"fuse": list(system.members)}
    if isinstance(system, ScoreFile):
        return {"scores": str(system.path), "scale": system.scale}
    return {
        "front_end": system.front_end.written(),
        "representation": [stage.written() for stage in system.representations],
        "back_end": system.back_end.written(),
        "augment": [[stage.written() for stage in chain] for chain in system.augment],
    }


def read_system(
    entry: SystemEntry, keys: Keys, settings: Settings, document: Document, registry: Registry
) -> System:
    given = set(entry.model_dump(exclude_none=True))
    if given == {"fuse"} and entry.fuse:
        return Fusion(tuple(dict.fromkeys(entry.fuse)))
    if given <= {"scores", "scale"} and entry.scores:
        return ScoreFile(document.path((*keys, "scores"), entry.scores), entry.scale)
    if "augment" in given and given & {"fuse", "scores"}:
        cause = "only a system with stages is trained. Give `augment` to each that should have it"
        raise document.error((*keys, "augment"), cause)
    if "back_end" not in given or given & {"fuse", "scores", "scale"}:
        raise document.error(keys, "give either stages that end in a back_end, or fuse, or scores")
    if entry.front_end is None and settings.front_end is None:
        raise document.error(keys, "name a front_end, here or at the top of the suite")

    own = entry.front_end is not None
    at: Keys = (*keys, "front_end") if own else ("front_end",)
    front_end = read_stage(
        "front_end", (entry if own else settings).front_end, at, document, registry
    )
    at = (*keys, "representation")
    pipeline = Pipeline(
        front_end,
        read_chain("representation", entry.representation, at, document, registry),
        read_stage("back_end", entry.back_end, (*keys, "back_end"), document, registry),
        _read_augment(settings.augment, ("augment",), document, registry)
        if entry.augment is None
        else _read_augment(entry.augment, (*keys, "augment"), document, registry),
    )
    for first, second in itertools.pairwise(pipeline.stages):
        if first.gives and second.takes and first.gives != second.takes:
            raise document.error(keys, _mismatch(first, second, registry))
    if (points := math.prod(stage.size for stage in pipeline.stages)) > MOST_POINTS:
        raise document.error(keys, f"{points:,} combinations to tune; the limit is {MOST_POINTS:,}")
    if pipeline.augment and front_end.takes != "audio":
        cause = (
            f"`augment` alters sound, but the front-end '{front_end.name}' takes {front_end.takes}."
            " Give this system `augment: []`"
        )
        raise document.error(keys, cause)
    return pipeline


def _read_augment(
    given: Any, keys: Keys, document: Document, registry: Registry
) -> tuple[Chain, ...]:
    copies = _items(given, keys)
    if len(copies) > MOST_COPIES:
        raise document.error(keys, f"{len(copies):,} training copies; the limit is {MOST_COPIES}")
    for at, chain in copies.items():
        if chain in (None, []):
            raise document.error(at, "expected an effect, or a list of them")
    return tuple(read_chain("effect", c, at, document, registry) for at, c in copies.items())


def read_chain(kind: Kind, given: Any, keys: Keys, document: Document, registry: Registry) -> Chain:
    chain = _items(given, keys)
    return tuple(read_stage(kind, stage, at, document, registry) for at, stage in chain.items())


def _items(given: Any, keys: Keys) -> dict[Keys, Any]:
    """By their keys, the items of a list; or one item, or none."""
    if isinstance(given, list):
        return {(*keys, index): item for index, item in enumerate(given)}
    return {} if given is None else {keys: given}


def members_first(systems: dict[str, System], document: Document) -> dict[str, System]:
    ordered: dict[str, System] = {}

    def add(name: str, fusing: tuple[str, ...]) -> None:
        system, keys = systems[name], ("systems", name, "fuse")
        for member in system.members if isinstance(system, Fusion) else ():
            if member not in systems:
                cause = f"no system is named '{member}'. {suggest(member, systems)}"
                raise document.error(keys, cause)
            if member in (*fusing, name):
                raise document.error(keys, f"'{member}' would be a member of itself")
            if member not in ordered:
                add(member, (*fusing, name))
        ordered[name] = system

    for name in systems:
        add(name, ())
    return ordered


def _mismatch(first: Stage, second: Stage, registry: Registry) -> str:
    cause = f"'{first.name}' gives {first.gives}, but '{second.name}' takes {second.takes}."
    if isinstance(first.can.gives, property):
        cause += f" An option of '{first.name}' changes what it gives."
    later = (Stage(one, {}) for one in registry.types if one.kind in ("representation", "back_end"))
    if fitting := sorted(stage.name for stage in later if stage.takes == first.gives):
        cause += f" These take {first.gives}: {', '.join(fitting)}."
    return cause
