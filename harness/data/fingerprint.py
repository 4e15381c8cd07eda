"""Hashes of values, files and code, from which cache keys are made."""

import ast
import hashlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np


def fingerprint(*parts: Any) -> str:
    """A hash of JSON values. A path stands for its content, an object for its `fingerprint`."""
    text = json.dumps(parts, sort_keys=True, default=_stand_in)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _stand_in(value: Any) -> Any:
    if isinstance(value, Path):
        if value.is_dir():
            return {
                str(path.relative_to(value)): path for path in value.rglob("*") if path.is_file()
            }
        return _file_fingerprint(value) if value.is_file() else None
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.fingerprint if hasattr(value, "fingerprint") else repr(value)


def file_state(path: Path) -> tuple[str, int, int, int]:
    """It changes whenever the file does, even if a copy keeps the old size and date."""
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return str(path), 0, 0, 0
    return str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _file_fingerprint(path: Path) -> str:
    """A large file, such as a model's weights, is read once however many stages name it."""
    state = file_state(path)
    return (_remembered if state[1] > 1e6 else _remembered.__wrapped__)(state)


@cache
def _remembered(state: tuple[str, int, int, int]) -> str:
    path = Path(state[0])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_fingerprint(module: str) -> str:
    """A hash of a loaded module and of all that it imports, at the top or inside functions.

    Its own package, and any module that is not an installed library, count by their source and
    data files. Libraries count by their versions.
    """
    if _source(module) is None:
        raise ModuleNotFoundError(f"No module named '{module}'")
    files, libraries = _imported(module)
    return fingerprint(files, libraries, sys.version_info[:2])


def library_versions(module: str) -> dict[str, str]:
    """The installed distributions that a loaded module's code imports."""
    return _imported(module)[1]


@cache
def _imported(module: str) -> tuple[list[str], dict[str, str]]:
    home = module.partition(".")[0]
    files: dict[Path, str] = {}
    libraries: set[str] = set()
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or top in sys.stdlib_module_names or not (path := _source(name)):
            continue
        seen.add(name)
        installed = {"site-packages", "dist-packages"} & set(path.parts)
        if installed and top != home and not top.startswith("harness"):
            libraries.add(top)
            continue
        files[path], imports = _read_module(name, path)
        waiting += imports
        if name != top or path.name == "__init__.py":
            files |= _data_files(path.parent)
    names = sorted({name for top in libraries for name in _distributions().get(top, [])})
    return sorted(files.values()), {name: _version(name) for name in names}


@cache
def _source(name: str) -> Path | None:
    """A module's file, found without importing it; None if the name is not a module."""
    if file := getattr(sys.modules.get(name), "__file__", None):
        return Path(file)
    top, *rest = name.split(".")
    spec = None if top in sys.modules and not rest else importlib.util.find_spec(top)
    if spec is None:
        return None
    if not rest:
        return Path(spec.origin) if spec.origin else None
    stems = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    paths = [path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py"))]
    return next((path for path in paths if path.is_file()), None)


@cache
def _read_module(name: str, path: Path) -> tuple[str, list[str]]:
    """Read once a process, so that a key describes the code that was loaded, not a later edit."""
    if path.suffix != ".py":
        return _file_fingerprint(path), []
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    try:
        return _file_fingerprint(path), list(_imports(ast.parse(path.read_bytes()), package))
    except SyntaxError:  # the stage that imports it will fail, and say where
        return _file_fingerprint(path), []


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test):
            continue
        elif not isinstance(node, ast.expr):
            yield from _imports(node, package)


@cache
def _data_files(folder: Path) -> dict[Path, str]:
    found = [path for path in folder.iterdir() if path.is_file() and path.suffix != ".py"]
    return {path: _file_fingerprint(path) for path in found if not path.name.startswith(".")}


_distributions = cache(metadata.packages_distributions)
_version = cache(metadata.version)
