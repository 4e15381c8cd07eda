"""Hashes of values, files and code, from which cache keys are made."""

import hashlib
import json
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.sources import (
    CORE,
    HASHED,
    SNAPSHOT,
    FileState,
    distributions,
    file_state,
    imports_of,
    is_library,
    may_be_outdated,
    package_of,
    source_path,
)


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


def _file_fingerprint(path: Path) -> str:
    """A large file, such as a model's weights, is read once however many stages name it."""
    state = file_state(path)
    return (_remembered if state[1] > 1e6 else _remembered.__wrapped__)(state)


@cache
def _remembered(state: FileState) -> str:
    path = Path(state[0])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class _Code:
    """A module, with all that it imports."""

    fingerprint: str
    libraries: dict[str, str]
    packages: set[str]


_codes: dict[str, _Code] = {}


def code_fingerprint(module: str) -> str:
    """A hash of a loaded module and of all that it imports, at the top or inside functions.

    Its own package, and any module that is not an installed library, count by their source and
    data files. Libraries count by their versions.
    """
    return _code(module).fingerprint


def library_versions(module: str) -> dict[str, str]:
    """The installed distributions that a loaded module's code imports."""
    return _code(module).libraries


def packages_around(packages: set[str]) -> set[str]:
    """The plain Python packages of all the hashed code that includes one of these, less the core."""
    around = [code.packages for code in _codes.values() if code.packages & packages]
    return set().union(*around) - {CORE}


def forget_code(packages: set[str]) -> None:
    """They have been unloaded, and will be hashed anew."""
    for module in [module for module in _codes if package_of(module) in packages]:
        del _codes[module]
    for state in [state for state, module in HASHED.items() if package_of(module) in packages]:
        del HASHED[state]
    _plugin_file.cache_clear()


def _code(module: str) -> _Code:
    if module not in _codes:
        if source_path(module) is None:
            raise ModuleNotFoundError(f"No module named '{module}'")
        _codes[module] = _gather(module)
    return _codes[module]


def _gather(module: str) -> _Code:
    fingerprints: dict[Path, str] = {}
    folders: dict[Path, str] = {}
    libraries: set[str] = set()
    packages: set[str] = set()
    compiled: set[str] = set()
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        top = package_of(name)
        if name in seen or top in sys.stdlib_module_names or top in libraries:
            continue
        seen.add(name)
        if not (path := source_path(name)):
            waiting += [name.rpartition(".")[0]] if "." in name else []
            continue
        if is_library(path) and top != package_of(module) and not top.startswith(CORE):
            libraries.add(top)
            continue
        (packages if path.suffix == ".py" else compiled).add(top)
        fingerprints[path], state, imports = _reader(name)(name, path)
        waiting += imports
        if name not in SNAPSHOT:
            HASHED[state] = name
        if name.count(".") > (name in SNAPSHOT) or path.name == "__init__.py":
            folders[path.parent] = name
    for folder, name in folders.items():
        for file in _data_files(folder):
            fingerprints[file], state, _ = _reader(name)(None, file)
            HASHED[state] = name
    names = sorted({name for top in libraries for name in distributions().get(top, [])})
    versions = {name: _version(name) for name in names}
    hashed = fingerprint(sorted(fingerprints.values()), versions, sys.version_info[:2])
    return _Code(hashed, versions, packages - compiled)


def _reader(module: str) -> Callable[[str | None, Path], tuple[str, FileState, list[str]]]:
    """Each file is read once for as long as it is loaded. The core is never loaded again."""
    return _core_file if package_of(module) == CORE else _plugin_file


def _read(module: str | None, path: Path) -> tuple[str, FileState, list[str]]:
    """A file's hash, state and imports. What cannot be told gets a hash that nothing else has."""
    state = file_state(path)
    if module in SNAPSHOT:
        source = SNAPSHOT[module]
        return hashlib.sha256(source.text).hexdigest(), state, list(source.imports)
    if module is None or path.suffix != ".py":
        return _file_fingerprint(path), state, []
    text = path.read_bytes()
    hashed = uuid.uuid4().hex if may_be_outdated(module) else hashlib.sha256(text).hexdigest()
    return hashed, state, imports_of(module, path, text)


def _data_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.suffix != ".py" and path.is_file()]


_core_file, _plugin_file = cache(_read), cache(_read)
_version = cache(metadata.version)
