"""The docs' commands run as written, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

import manual
from builders import cli


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Two finished runs, their cache, and a sound file."""
    folder = tmp_path_factory.mktemp("docs")
    manual.shrink_ogi(folder)
    for name in ("ogi", "other"):
        cli(
            "run",
            folder / "ogi",
            "--out",
            folder / "reports" / name,
            "--cache",
            folder / "cache",
            "--jobs",
            1,
        )
    shutil.copy(next((folder / "cache").rglob("*-roo.wav")), folder / "call.wav")
    return folder


def commands(page):
    shown = [
        block.text for block in manual.blocks(page) if (block.language, block.title) == ("sh", "")
    ]
    return [
        shlex.split(line, comments=True)
        for text in shown
        for line in text.splitlines()
        if line.startswith("harness ")
    ]


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if commands(page)], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE", str(prepared / "cache"))
    for block in manual.blocks(page):
        if "." in block.title:
            if "torch" in block.text:
                pytest.importorskip("torch")
            (tmp_path / block.title).write_text(block.text, encoding="utf-8")
    for _, *arguments in commands(page):
        if arguments[0] == "run" and "--out" in arguments:
            shutil.rmtree(arguments[arguments.index("--out") + 1], ignore_errors=True)
        assert cli(*arguments, *["--jobs", 1] * (arguments[0] in ("run", "sweep"))).output


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
