"""Reports get mailed, so they must not show where things lie on the machine that made them."""

import re
from typing import Any

_ROOT = r"(?:file://|~|[A-Za-z]:|\\)?[/\\]"
_WORD = r"[^\s/\\'\"<>|]+"
_FOLDER = rf"{_WORD}(?: [^\s/\\'\"<>|~:]+){{0,3}}[/\\]+"
"""In a sentence, a folder's name is taken to have at most four words."""
_WITHIN = re.compile(
    # Not after what makes it a relative path, a URL, a fraction or a closing tag.
    rf"(?<![\w./\\<>)\]%$…]){_ROOT}(?:(?:{_FOLDER})+({_WORD})|(\w{{3,}})(?![\w/\\]))"
)
_WHOLE = re.compile(rf"{_ROOT}(?:[^\s/\\][^\n/\\]*(?<! )[/\\])+([^\s/\\][^\n/\\]*)[/\\]?")
_FOLDER_NAME = re.compile(r"\.?[A-Za-z0-9].*[A-Za-z0-9].*[A-Za-z0-9]|[^\W\d_]{4}")


def without_paths(text: str) -> str:
    """Each absolute path cut down to its last name, as in `…/scores.tsv`."""
    if "/" not in text and "\\" not in text:
        return text
    if whole := _WHOLE.fullmatch(text):
        return _cut(whole)
    return _WITHIN.sub(_cut, text)


def _cut(found: re.Match[str]) -> str:
    """Slashes also enclose phonemes, as in `/t/-/d/`. No folder there has a name of three letters."""
    first, *folders, _ = re.split(r"[/\\]", found[0])
    if not first and folders and not any(map(_FOLDER_NAME.match, folders)):
        return found[0]
    return f"…/{found[found.lastindex or 0]}"


def values_without_paths(value: Any) -> Any:
    """The same for all the text in nested lists and dicts."""
    if isinstance(value, dict):
        return {key: values_without_paths(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [values_without_paths(inner) for inner in value]
    return without_paths(value) if isinstance(value, str) else value
