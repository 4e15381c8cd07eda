"""A shipped suite's recommended system, written so that another suite can take it in."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from harness.config.schema import read_settings
from harness.config.suite import read_with_bases
from harness.config.systems import read_system
from harness.stages.registry import Registry

BEST = "best"


@dataclass(frozen=True)
class Recommended:
    suite: str
    systems: dict[str, dict[str, Any]]
    """`best` comes last, after all that it fuses. None relies on the top of its suite."""
    speech_detection: Any
    """As the suite has it; None if it keeps the default."""


def recommended(suite: str) -> Recommended:
    """Raises `InputError` if one of its stages is not installed."""
    document = read_with_bases(Path(str(resources.files("harness.suites"))) / f"{suite}.yaml", ())
    settings, registry = read_settings(document), Registry()
    inherited = settings.model_dump(include={"front_end", "augment"}, exclude_none=True)
    systems: dict[str, dict[str, Any]] = {}

    def add(name: str) -> None:
        entry = settings.systems[name]
        assert entry, "a shipped suite has all that it fuses"
        read_system(entry, ("systems", name), settings, document, registry)
        for member in entry.fuse or ():
            add(member)
        systems[name] = ({} if entry.fuse else inherited) | entry.model_dump(exclude_none=True)

    add(BEST)
    return Recommended(suite, systems, document.data.get("speech_detection"))
