"""Import plugins that are single Python files, with the helper modules beside them.

Each folder becomes a package with a name of its own, and `import utils` in one of its files means
that package's `utils`. So no two folders share a helper, and none shadows a module of the caller's.
A source is read once, into the snapshot from which it is both hashed and run.
"""

import builtins
import hashlib
import importlib
import importlib.util
import inspect
import linecache
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.data.fingerprint import fingerprint
from harness.data.reads import Read, Reads, add_opened, unwatched
from harness.data.sources import (
    CORE,
    SNAPSHOT,
    Source,
    imports_of,
    is_library,
    package_of,
    source_path,
)

PREFIX = "harness_file_"


def module_name(path: Path) -> str:
    folder = hashlib.sha256(bytes(path.parent)).hexdigest()[:16]
    return f"{PREFIX}{folder}.{path.stem.replace('.', '_')}"


def snapshot_file(path: Path) -> str:
    """Read a plugin file and its helpers, unless that is done. Gives the name to import it by."""
    name = module_name(path)
    open_folder(package_of(name), [str(path.parent)])
    if name not in SNAPSHOT:
        SNAPSHOT[name] = Source(path, path.read_bytes(), ())
    _snapshot(name)
    return name


def open_folder(package: str, folders: list[str]) -> None:
    """Make the package that stands for a folder, unless it is there."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
        sys.meta_path.append(_PlainNameFinder)
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = folders
        sys.modules[package] = importlib.util.module_from_spec(spec)


def drop_plain_names() -> None:
    """Take back the plain names that helpers were lent."""
    while _lent:
        name, displaced = _lent.popitem()
        inside = [] if displaced else [key for key in sys.modules if key.startswith(f"{name}.")]
        for key in (name, *inside):
            sys.modules.pop(key, None)
        if displaced:
            sys.modules[name] = displaced


def _snapshot(module: str) -> list[Source]:
    """A module's source, and those of the helpers that it imports, inside functions too."""
    found: dict[str, Source] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name.startswith(PREFIX) and name not in found and (source := _source(name)):
            named = imports_of(name, source.path, source.text)
            imports = tuple(_own_name(package_of(name), other) for other in named)
            found[name] = SNAPSHOT[name] = replace(source, imports=imports)
            waiting += imports
    return list(found.values())


def _source(name: str) -> Source | None:
    """From the snapshot, to which it is added if need be."""
    if name not in SNAPSHOT and (path := source_path(name)) and path.suffix == ".py":
        with unwatched():
            SNAPSHOT[name] = Source(path, path.read_bytes(), ())
    return SNAPSHOT.get(name)


def _import_by_name(name: str) -> ModuleType:
    """No key names a helper that is chosen as the stage runs, so it counts as a file that it read."""
    module = importlib.import_module(name)
    if name not in _chosen or _chosen[name][0] is not module:
        fingerprints = {s.path: hashlib.sha256(s.text).hexdigest() for s in _snapshot(name)}
        _chosen[name] = module, {str(p): Read(fingerprint(d)) for p, d in fingerprints.items()}
    add_opened(_chosen[name][1])
    return module


def _own_name(package: str, name: str) -> str:
    """What an import means in a folder: its own module, unless a library has that name."""
    top = package_of(name)
    if top in sys.stdlib_module_names or top == CORE or top.startswith(PREFIX):
        return name
    own = PathFinder.find_spec(top, _folders(package))
    if own is None:
        return name
    other = source_path(top) if top not in _lent else None
    is_namespace = own.origin is None
    if other and (is_library(other) or is_namespace or top.startswith(f"{CORE}_")):
        return name
    return f"{package}.{name}"


def _folders(package: str) -> list[str]:
    """The plugin's folder, and those that its files have put on `sys.path`."""
    folders = sys.modules[package].__path__
    if _running and _running[-1][0] == package:
        added = [str(folder) for folder in sys.path if folder not in _running[-1][1]]
        folders[:0] = [folder for folder in added if folder not in folders]
    return list(folders)


def _import(
    package: str,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    """`__import__`, for a folder's files."""
    own = name if level else _own_name(package, name)
    if own != name and (globals is None or isinstance(fromlist, list)):  # no import statement
        _import_by_name(own)
        if fromlist == []:  # from C, which then looks for the plain name, as `pickle` does
            _lend(name, sys.modules[own])
    module = builtins.__import__(own, globals, locals, fromlist, level)
    if module is importlib and fromlist != []:
        return _Importlib(package)
    return module if fromlist or own == name else sys.modules[f"{package}.{package_of(name)}"]


@dataclass(frozen=True)
class _Importlib:
    """`importlib`, for a folder's files."""

    package: str

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib, name)

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        return _import_by_name(_own_name(self.package, importlib.util.resolve_name(name, package)))


class _Loader(SourceFileLoader):
    """It keeps no compiled file, since Python tells an outdated one only by size and second."""

    def exec_module(self, module: ModuleType) -> None:
        package = package_of(self.name)
        text = SNAPSHOT[self.name].text
        code = compile(text, self.path, "exec", dont_inherit=True)
        lines = importlib.util.decode_source(text).splitlines(keepends=True)
        linecache.cache[self.path] = (len(text), None, lines, self.path)  # for tracebacks
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(_import, package)}
        _running.append((package, list(sys.path)))
        try:
            exec(code, vars(module))
        finally:
            _folders(package)
            sys.path[:] = _running.pop()[1]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(PREFIX) or path is None:
            return None
        if (source := _source(name)) is None:
            return None
        loader = _Loader(name, str(source.path))
        return importlib.util.spec_from_file_location(name, source.path, loader=loader)


class _PlainNameFinder:
    """Lends a helper its plain name when a library asks for it, as `pickle.load` does."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        frame = inspect.currentframe()
        while frame and not str(frame.f_globals.get("__name__")).startswith(PREFIX):
            if frame.f_code is _own_name.__code__:
                return None
            frame = frame.f_back
        if frame is None or path is not None:
            return None
        own = _own_name(package_of(frame.f_globals["__name__"]), name)
        return None if own == name else ModuleSpec(name, cls, loader_state=own)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: Any) -> None:
        name = module.__name__
        del sys.modules[name]
        _lend(name, _import_by_name(module.__spec__.loader_state))


def _lend(name: str, module: ModuleType) -> None:
    _lent.setdefault(name, sys.modules.get(name))
    sys.modules[name] = module


_running: list[tuple[str, list[str]]] = []
"""The folder of each file that is being imported, with `sys.path` as it was before."""
_lent: dict[str, ModuleType | None] = {}
"""Each plain name, with the module that had it before."""
_chosen: dict[str, tuple[ModuleType, Reads]] = {}
