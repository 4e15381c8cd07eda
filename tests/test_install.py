"""The package as users install it: with no constraints file, and run from an empty folder.

One environment has the newest release of every dependency, and the other has the oldest that
pyproject.toml allows.
"""

import os
import subprocess
import sys
import tomllib
import zipfile

import numpy as np
import pytest
import soundfile
from packaging.requirements import Requirement

import manual
from builders import FOUR, REPOSITORY, Finished, Project

pytestmark = pytest.mark.install
DATA = REPOSITORY / "tests" / "data"
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
DASK = PROJECT["optional-dependencies"]["dask"]
SMALL = [
    f"--set={stage}.{key}={value}"
    for stage, options in manual.SMALL.items()
    for key, value in options.items()
]
READ = """
import sys, pathlib, numpy, harness
numpy.save("samples", harness.read_audio(harness.Audio(pathlib.Path(sys.argv[1])), 8000))
"""
ON_A_CLUSTER = """
import distributed, harness
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
    harness.run_experiment("suite.yaml", out="out", scheduler=cluster.scheduler_address)
"""


def floors():
    """A pin at the lower bound of each dependency. One that has no such bound is an error."""
    for requirement in map(Requirement, PROJECT["dependencies"] + DASK):
        (floor,) = (bound.version for bound in requirement.specifier if bound.operator == ">=")
        yield f"{requirement.name}=={floor}"


def install(folder, *requirements):
    """A function that runs a command in a new environment that has only these installed."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    # Python compiles the modules that are used, which is far quicker than pip compiling them all.
    unwanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {key: value for key, value in os.environ.items() if key not in unwanted}
    environment |= {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HARNESS_CACHE": str(folder / "cache"),
    }

    def run(*command):
        subprocess.run(command, env=environment, check=True)

    run("pip", "install", "--quiet", "--no-compile", *requirements)
    return run


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "build", "--outdir", folder, REPOSITORY]
    subprocess.run(command, cwd=folder, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def oldest(tmp_path_factory, wheel):
    return install(tmp_path_factory.mktemp("oldest"), f"{wheel}[dask]", *floors())


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    """It has the last commit, and not the working tree."""
    return install(tmp_path_factory.mktemp("newest"), f"git+{REPOSITORY.as_uri()}", *DASK)


@pytest.fixture(params=["oldest", "newest"])
def either(request):
    return request.getfixturevalue(request.param)


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    listing = ["git", "ls-files", "-co", "--exclude-standard", "harness", "plugins", "suites"]
    expected = {
        f"harness/{name}" if name.startswith("suites/") else name.removeprefix("plugins/")
        for name in subprocess.check_output(listing, cwd=REPOSITORY, text=True).splitlines()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_it_reads_an_mp3_whose_tag_is_not_utf8(either, tmp_path):
    time, path, title = np.arange(8000) / 8000, tmp_path / "a.mp3", "A title too long for ID3v1" * 2
    sound = np.sin(2 * np.pi * (200 + 600 * time) * time) / 4
    with soundfile.SoundFile(path, "w", 8000, 1) as file:
        file.title = title
        file.write(sound)
    data = path.read_bytes()
    assert b"\0" + title.encode() in data
    # The first byte declares UTF-8.
    path.write_bytes(data.replace(b"\0" + title.encode(), b"\3" + b"\xfc" * len(title)))
    either("python", "-c", READ, path)
    assert np.corrcoef(np.load("samples.npy")[:8000], sound)[0, 1] > 0.99


def test_it_reads_a_shortened_sphere_file(either):
    either("python", "-c", READ, DATA / "synth_v2.sph")
    plain, rate = soundfile.read(DATA / "synth_pcm.sph", dtype="float32")
    assert rate == 8000 and np.array_equal(np.load("samples.npy"), plain)


@pytest.mark.parametrize("recognizer", [[], ["--set=front_end.train=none"]], ids=["own", "shipped"])
def test_the_oldest_run_a_small_ogi(oldest, tmp_path, recognizer):
    oldest("harness", "run", "ogi", *SMALL, *recognizer)
    (folder,) = (tmp_path / "reports").iterdir()
    assert len(Finished(folder).results["results"]) == 8


def test_it_runs_on_a_dask_cluster(either, tmp_path):
    Project(tmp_path).write(systems=FOUR)
    either("python", "-c", ON_A_CLUSTER)
    assert all(Finished(tmp_path / "out").row(system)["eer"] < 0.3 for system in FOUR)


def test_all_four_systems_get_a_result_on_real_speech(shared, newest, tmp_path):
    newest("harness", "run", "commonvoice", "--corpus", shared / "speech" / "eval")
    (folder,) = (tmp_path / "reports").iterdir()
    finished = Finished(folder)
    rows = finished.results["results"]
    assert len(rows) == 4 and all(0 < row["eer"] < 0.36 for row in rows)
    assert finished.row("upr-lm")["utterances"] == 861 and finished.results["corpus"]["folds"] == 5
    assert finished.row("upr-subspace")["eer"] <= 0.27


def test_the_newest_run_the_whole_ogi_and_the_tutorials_package(newest, tmp_path):
    newest("harness", "run", "ogi", "--out", "whole")
    rows = Finished(tmp_path / "whole").results["results"]
    assert len(rows) == 8 and all(0 < row["eer"] < 0.2 for row in rows)

    (tutorial,) = (
        b for b in manual.blocks(REPOSITORY / "docs" / "plugins.md") if b.title == "install"
    )
    for line in tutorial.text.splitlines():
        newest(*line.split())
    finished = Finished(tmp_path / "reports" / "my-method")
    assert finished.row("my-method", "1-50s")["eer"] < 0.3 and len(finished.results["systems"]) == 5


def test_it_brings_no_torch(either):
    either("python", "-c", "import importlib.util; assert not importlib.util.find_spec('torch')")
