"""Settings and models that a plugin file names in its source.

Watching what it opens would miss one that is not there yet, and one that compiled code reads.
"""

import ast
import re
from functools import cache
from pathlib import Path

from harness.data.sources import SNAPSHOT

SUFFIXES = {
    ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".npy", ".npz", ".pkl", ".joblib", ".pt", ".pth",
    ".ckpt", ".bin", ".safetensors", ".onnx", ".h5", ".hdf5", ".model", ".arpa", ".so",
}  # fmt: skip


def mentioned_files(module: str) -> set[str]:
    """Beside the file or helper that names them, or directly inside a folder that it names there."""
    found: set[str] = set()
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        if name in seen or name not in SNAPSHOT:
            continue
        seen.add(name)
        source = SNAPSHOT[name]
        waiting += source.imports
        for word in _path_like_strings(source.text):
            path = source.path.parent / word
            files = [path] if path.suffix in SUFFIXES else path.glob("*")
            found |= {str(file) for file in files if file.suffix in SUFFIXES}
    return found


@cache
def _path_like_strings(text: bytes) -> set[Path]:
    try:
        constants = [
            node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)
        ]
    except (SyntaxError, ValueError):
        return set()
    pattern = re.compile(r"[./]*\w[\w./-]{0,200}")
    return {
        Path(value) for value in constants if isinstance(value, str) and pattern.fullmatch(value)
    }
