"""Keep the plugins of a long-lived process, be it a notebook or a worker, those that keys name."""

import contextlib
import importlib
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.data import reads, sources
from harness.data.errors import blaming
from harness.data.fingerprint import forget_code, packages_around
from harness.data.sources import BUILT_IN, CORE, HASHED, SNAPSHOT, FileState, Source, package_of
from harness.stages.plugin_files import PREFIX, drop_plain_names, module_name, open_folder

_loaded: dict[str, None] = {}
"""The modules of the plugins that are not shipped ones."""
_following: list[str] = []


def refresh(installed: Iterable[str] = ()) -> None:
    """Unload each plugin that has been edited since it was loaded, or that read what since has.

    `installed` are packages to look at even if no key has named them yet.
    """
    edited = {name for name, source in SNAPSHOT.items() if not _is_current(source)}
    _unload_with(edited | _edited(set(installed)))


@contextlib.contextmanager
def running(
    module: str, named: Collection[str] = (), known: Collection[Path] = ()
) -> Iterator[None]:
    """Around a plugin's own code: see `reads.watching`."""
    package = package_of(module)
    try:
        with reads.watching(package, named, known, opens=package not in BUILT_IN):
            yield
    finally:
        drop_plain_names()


def load(module: str) -> None:
    """Import a plugin that is not a shipped one, and note what it reads as it loads."""
    with running(module):
        importlib.import_module(module)
    _loaded[module] = None


@dataclass(frozen=True)
class LoadedCode:
    """What a worker needs in order to run the very code that this process has hashed."""

    token: str
    plugins: tuple[str, ...]
    folders: dict[str, list[str]]
    snapshot: dict[str, Source]
    hashed: dict[FileState, str]
    built_in: frozenset[str]

    def adopt(self) -> None:
        if _following != [self.token]:
            differing = {n for n, s in SNAPSHOT.items() if s.text != self.snapshot.get(n, s).text}
            dropped = {
                n for n in SNAPSHOT.keys() - self.snapshot.keys() if not _is_current(SNAPSHOT[n])
            }
            _unload_with(differing | dropped | _edited(set()))
            _following[:] = [self.token]
        SNAPSHOT.update(self.snapshot)
        HASHED.update(self.hashed)
        BUILT_IN.update(self.built_in)
        for package, folders in self.folders.items():
            open_folder(package, list(folders))
        for module in self.plugins:
            if module not in _loaded:
                with blaming("a plugin did not load in a worker"):
                    load(module)


def loaded_code(files: Iterable[Path], modules: Iterable[str], token: str) -> LoadedCode:
    """For these files and modules. A worker looks for edits whenever the token is a new one."""
    packages = {package_of(module) for module in (*map(module_name, files), *modules)}
    return LoadedCode(
        token,
        tuple(module for module in _loaded if package_of(module) in packages),
        {
            p: list(sys.modules[p].__path__)
            for p in packages
            if p.startswith(PREFIX) and p in sys.modules
        },
        {name: source for name, source in SNAPSHOT.items() if package_of(name) in packages},
        dict(HASHED),
        frozenset(BUILT_IN),
    )


def _is_current(source: Source) -> bool:
    return source.path.is_file() and source.path.read_bytes() == source.text


def _edited(installed: set[str]) -> set[str]:
    """Modules and packages whose code, data or inputs are not what they were."""
    edited = {module for state, module in HASHED.items() if sources.has_changed(state)}
    edited |= {
        name
        for name in list(sys.modules)
        if package_of(name) in installed and sources.may_be_outdated(name)
    }
    for plugin, memory in list(reads.MEMORIES.items()):
        used = [*memory.opened.items(), *memory.named.items()]
        if changed := {name for name, read in used if not reads.is_current(name, read)}:
            del reads.MEMORIES[plugin]
            edited |= {plugin} - BUILT_IN
            edited |= {
                name for name, module in list(sys.modules.items())
                if getattr(module, "__dict__", {}).get("__file__") in changed
            }  # fmt: skip
    return edited


def _unload_with(edited: set[str]) -> None:
    """And with them all the code around them, which may hold on to them or to what they read."""
    packages = {package_of(name) for name in edited} - {CORE, "__main__"}
    stale = packages | packages_around(packages)
    stale = stale | BUILT_IN if packages & BUILT_IN else stale - BUILT_IN
    if stale:
        sources.unload(stale)
        forget_code(stale)
    for plugin in stale:
        reads.MEMORIES.pop(plugin, None)
    for module in [module for module in _loaded if package_of(module) in stale]:
        del _loaded[module]
    sources.note_loaded_modules()
