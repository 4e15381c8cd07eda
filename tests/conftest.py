import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from hypothesis import settings

from builders import Project
from studies import Study

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

TESTS = Path(__file__).parent
ON_SCORES = ("harness/experiment", "harness/protocol", "harness/stages", "harness_corpora")
"""Folders whose tests make many runs, and never open a figure."""


@pytest.fixture(scope="session", autouse=True)
def _one_search_for_plugins():
    """Every command reads the metadata of all installed packages. Here only a new `sys.path` does."""
    search = cache(lambda _path, group: entry_points(group=group))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "harness.stages.registry.entry_points", lambda group: search((*sys.path,), group)
        )
        yield


@pytest.fixture(scope="module", autouse=True)
def _empty_figures(request):
    """Those runs lay their figures out, but write empty files: painting is a fifth of a small run.

    A module there gets real ones with `pytestmark = pytest.mark.figures`.
    """
    is_on_scores = any(request.path.is_relative_to(TESTS / folder) for folder in ON_SCORES)
    with pytest.MonkeyPatch.context() as patch:
        if is_on_scores and not request.node.get_closest_marker("figures"):
            patch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of speech and samples beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the ../shared folder of speech and format samples")
    return folder


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "default-cache"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def study(project, monkeypatch):
    monkeypatch.setenv("HEARD", str(project.folder / "heard"))
    return Study(project)
