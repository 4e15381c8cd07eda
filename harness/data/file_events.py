"""What Python's audit events say about files: which are read, listed or written."""

import contextlib
import glob
import importlib.util
import os
from types import FrameType
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

EVENTS = {
    "open", "os.rename", "os.mkdir", "sqlite3.connect",
    "os.listdir", "os.scandir", "glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob",
}  # fmt: skip
MODULE_FINDERS = (
    "importlib",
    "_frozen_importlib",
    "pkgutil",
    "pkg_resources",
    "harness.data.sources",
)
"""They list every folder on `sys.path`. Keys already name the code that they find."""
SQLITE_LOG = "-wal"
"""An edit lies in this file beside a database for as long as any connection is open."""

Use = tuple[Literal["read", "listed", "written"], str]
"""With a path, or for a listing a glob pattern."""


def uses(event: str, arguments: tuple[Any, ...], caller: FrameType | None) -> list[Use]:
    given = arguments[1] if event == "os.rename" else arguments[0]
    if not isinstance(given, str | bytes | os.PathLike | None):  # a descriptor, or a mistake
        return []
    name = os.fsdecode(given or os.curdir)
    match event:
        case "open" if arguments[2] & (os.O_WRONLY | os.O_CREAT):
            return [("written", name)]
        case "open":
            with contextlib.suppress(ValueError):
                name = importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
            return [("read", name)]
        case "os.rename":
            return [("written", name)]
        case "os.mkdir":
            return [] if os.path.lexists(name) else [("written", name)]
        case "sqlite3.connect":
            name = unquote(urlsplit(name).path) if name.startswith("file:") else name
            return [("read", name), ("read", name + SQLITE_LOG)]
    return [("listed", pattern) for pattern in _patterns(event, name, arguments, caller)]


def _patterns(
    event: str, name: str, arguments: tuple[Any, ...], caller: FrameType | None
) -> list[str]:
    """A glob depends only on what matches it, though it scans whole folders."""
    in_glob = False
    while caller and (module := _module(caller).partition(".")[0]) in ("pathlib", "glob"):
        in_glob |= module == "glob" or caller.f_code.co_name in ("glob", "rglob")
        caller = caller.f_back
    if caller and _module(caller).startswith(MODULE_FINDERS):
        return []
    match event:
        case "glob.glob/2":
            parts = [glob.escape(os.fsdecode(arguments[2] or "")), name]
        case "pathlib.Path.glob":
            parts = [glob.escape(name), str(arguments[1])]
        case "pathlib.Path.rglob":
            parts = [glob.escape(name), "**", str(arguments[1])]
        case _:
            parts = [] if in_glob else [glob.escape(name), "*"]
    return [os.path.join(*parts)] if parts else []  # noqa: PTH118  (it keeps a final slash)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
