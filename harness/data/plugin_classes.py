"""The classes of a stage's own plugin, which a saved state may name."""

import importlib
from dataclasses import dataclass
from typing import Any

from harness.data.sources import BUILT_IN, SNAPSHOT, package_of


class Unsaveable(TypeError):
    """A value that a saved system cannot hold, or may not be trusted to."""


@dataclass(frozen=True)
class PluginClasses:
    module: str = ""
    """The one that offers the stage."""

    @property
    def package(self) -> str:
        """That of a plugin file is named after its folder, so it changes when the file is moved."""
        return package_of(self.module)

    @property
    def may_hold_estimators(self) -> bool:
        """skops checks types and not values, so the shipped stages keep to arrays and never open it."""
        return bool(self.module) and self.package not in BUILT_IN

    def find(self, module: str, name: str) -> Any:
        """None unless the plugin defines it. Of a plugin file's neighbours, only its helpers count."""
        if not self.module or package_of(module) != self.package or "__main__" in module:
            return None
        if self.module in SNAPSHOT and module not in SNAPSHOT:
            return None
        found = getattr(importlib.import_module(module), name, None)
        return found if isinstance(found, type) and found.__module__ == module else None

    def moved(self, module: str, saved_package: str) -> str:
        """Today's name for a module that was saved when the plugin's package had another."""
        is_own = package_of(module) == saved_package
        return self.package + module.removeprefix(saved_package) if is_own else module
