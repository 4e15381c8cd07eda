"""Find the stages that installed packages and plugin files offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

import pluggy

from harness import hookspecs
from harness.errors import InputError, describe_exception, suggest
from harness.plugin_files import import_file

Kind = Literal["corpus", "front_end", "representation", "back_end"]
HOOKS: dict[Kind, str] = {
    "corpus": "harness_corpora",
    "front_end": "harness_front_ends",
    "representation": "harness_representations",
    "back_end": "harness_back_ends",
}


@dataclass(frozen=True)
class Offer:
    """A named class, and the plugin that gave it."""

    kind: Kind
    name: str
    cls: type
    origin: str
    """A distribution with its version, or a file's name."""
    module: str


class Registry:
    """Every offer. An installed plugin that cannot load is listed in `broken`, and stops nothing."""

    def __init__(self, files: Sequence[Path] = ()) -> None:
        self.offers: list[Offer] = []
        self.broken: list[str] = []
        for entry in sorted(entry_points(group="harness"), key=lambda entry: entry.name):
            origin = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
            try:
                self._add(entry.load, origin)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                self.broken.append(f"The plugin '{entry.name}' of {origin} did not load: {cause}")
        for path in dict.fromkeys(files):
            if not path.is_file():
                raise InputError(f"{path}: no such plugin file")
            try:
                self._add(partial(import_file, path), path.name)
            except Exception as error:
                raise InputError(f"{path} did not load:\n{describe_exception(error)}") from None

    def _add(self, load: Callable[[], Any], origin: str) -> None:
        plugin = load()
        manager = pluggy.PluginManager("harness")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin)
        manager.check_pending()
        module = getattr(plugin, "__module__", plugin.__name__)
        self.offers += [
            Offer(kind, name, cls, origin, module)
            for kind, hook in HOOKS.items()
            for offered in getattr(manager.hook, hook)()
            for name, cls in offered.items()
        ]

    def find(self, kind: Kind, name: str) -> Offer:
        noun = kind.replace("_", "-")
        of_kind = [offer for offer in self.offers if offer.kind == kind]
        found = [offer for offer in of_kind if offer.name == name]
        if len(found) > 1:
            raise InputError(_clash(found))
        if not found:
            choices = suggest(name, (offer.name for offer in of_kind))
            raise InputError(" ".join([f"no {noun} is named '{name}'.", choices, *self.broken]))
        return found[0]

    def clashes(self) -> list[str]:
        by_name: dict[tuple[Kind, str], list[Offer]] = {}
        for offer in self.offers:
            by_name.setdefault((offer.kind, offer.name), []).append(offer)
        return [_clash(offers) for offers in by_name.values() if len(offers) > 1]


def _clash(offers: list[Offer]) -> str:
    origins = " and ".join(offer.origin for offer in offers)
    return f"{origins} both give a {offers[0].kind.replace('_', '-')} named '{offers[0].name}'; rename one"
