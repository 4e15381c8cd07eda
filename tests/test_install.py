"""The package as users install it: in a clean environment, run from an empty folder."""

import os
import subprocess
import sys

import pytest

import manual
from builders import REPOSITORY, Finished

pytestmark = pytest.mark.install
SMALL = [
    f"--set={stage}.{key}={value}"
    for stage, options in manual.SMALL.items()
    for key, value in options.items()
]


def install(folder, requirement):
    """A function that runs a command in a new environment that has only this installed."""
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment |= {
        "PATH": f"{folder / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HARNESS_CACHE": str(folder / "cache"),
    }
    (folder / "empty").mkdir()

    def run(*command):
        subprocess.run(command, cwd=folder / "empty", env=environment, check=True)

    run("pip", "install", "--quiet", "-c", REPOSITORY / "constraints.txt", requirement)
    return run


def test_the_wheel_runs_ogi_and_the_tutorials_package(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY], check=True)
    run = install(tmp_path, next(tmp_path.glob("*.whl")))
    run("harness", "run", "ogi", "--out", "whole")
    rows = Finished(tmp_path / "empty" / "whole").results["results"]
    assert len(rows) == 8 and all(0 < row["eer"] < 0.2 for row in rows)
    run("harness", "run", "ogi", *SMALL, "--set=front_end.train=none", "--out", "shipped")
    assert len(Finished(tmp_path / "empty" / "shipped").results["results"]) == 8
    run(
        "python",
        "-c",
        "import importlib.util as u;"
        "assert not any(map(u.find_spec, ['plugins', 'suites', 'reports', 'torch']))",
    )

    (tutorial,) = (
        b for b in manual.blocks(REPOSITORY / "docs" / "plugins.md") if b.title == "install"
    )
    for line in tutorial.text.splitlines():
        run(*line.split())
    finished = Finished(tmp_path / "empty" / "reports" / "my-method")
    assert finished.row("my-method", "1-50s")["eer"] < 0.3 and len(finished.results["systems"]) == 5


def test_an_install_from_git_runs_ogi(tmp_path):
    install(tmp_path, f"git+{REPOSITORY.as_uri()}")("harness", "run", "ogi", *SMALL)
    (folder,) = (tmp_path / "empty" / "reports").iterdir()
    assert len(Finished(folder).results["results"]) == 8
