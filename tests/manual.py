"""The code blocks of the README and the docs, and a small stand-in to run them on."""

import re
from dataclasses import dataclass

import yaml

from builders import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
SMALL = {
    "stand_in": {"calls": [2, 1, 1], "languages": ["english", "german"]},
    "front_end": {"mixtures": 1, "phones": 15},
}


@dataclass
class Block:
    language: str
    title: str
    """A file to write the block to or, for commands, what they need that a quick test lacks."""
    text: str


def blocks(page):
    found = re.findall(
        r'^```(\w*)(?: title="(.*)")?\n((?:.*\n)*?)```$', page.read_text(encoding="utf-8"), re.M
    )
    return [Block(*parts) for parts in found]


def shrink_ogi(folder):
    """A file named `ogi` comes before the shipped suite, so commands run as written, but quickly."""
    (folder / "ogi").write_text(
        yaml.safe_dump({"extends": str(REPOSITORY / "suites" / "ogi.yaml"), "name": "ogi"} | SMALL)
    )
