"""`--scheduler`, on a real Dask scheduler and two workers that run in another folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import harness
from builders import FOUR, LM, Project, audio_rows
from pitches import write, write_pitch_corpus

PLUGIN = """
import os, pathlib, signal
import numpy as np
import harness
import cluster_helper

HERE = pathlib.Path(__file__).parent

class Shares:
    def __init__(self, power=1.0):
        self.power = power
    def fit(self, utterances, languages):
        (HERE / f"ran-{os.getpid()}").touch()
        if self.power == 0.5 and (HERE / "kill").exists():
            (HERE / "kill").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return self
    def transform(self, utterances):
        return np.array([u.posteriors().mean(axis=0) ** self.power * cluster_helper.GAIN for u in utterances])

@harness.hookimpl
def harness_representations():
    return {"shares": Shares}
"""


@pytest.fixture
def cluster(tmp_path_factory):
    from distributed import Client

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    dask = [sys.executable, "-m", "dask"]
    scheduler = subprocess.Popen([*dask, "scheduler", "--port", "0", *common], cwd=elsewhere)
    workers = [
        subprocess.Popen(
            [*dask, "worker", "--nthreads", "1", "--no-nanny", *common, *own], cwd=elsewhere
        )
        for own in ([], ["--resources", "GPU=1"])
    ]
    try:
        while not (
            (elsewhere / "at.json").exists()
            and (text := (elsewhere / "at.json").read_text()).endswith("}")
        ):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(text)["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers, scheduler
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_scores_though_a_worker_is_killed(project, cluster):
    address, workers, _ = cluster
    (project.folder / "mine.py").write_text(PLUGIN)
    (project.folder / "cluster_helper.py").write_text("GAIN = 3")
    mine = {
        "representation": {"use": "shares", "power": {"tune": [1, 0.5, 0.3]}},
        "back_end": "svm",
    }
    systems = FOUR | {"mine": mine}
    project.write(
        audio_rows(project.folder),
        plugins=["mine.py"],
        front_end={"use": "upr", "mixtures": 2},
        systems=systems,
    )
    (project.folder / "kill").touch()
    remote = project.run("--scheduler", address)
    assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]
    assert not (project.folder / f"ran-{os.getpid()}").exists()
    local = project.run("--cache", project.folder / "local")
    assert all(remote.scores(system) == local.scores(system) for system in systems)

    # The surviving worker has loaded the old helper, and a second folder has one of that name.
    (project.folder / "cluster_helper.py").write_text("GAIN = 44")
    (project.folder / "other").mkdir()
    (project.folder / "other" / "mine.py").write_text(PLUGIN.replace('"shares"', '"other"'))
    (project.folder / "other" / "cluster_helper.py").write_text("GAIN = 9")
    systems = {name: {"representation": name, "back_end": "svm"} for name in ("shares", "other")}
    project.write(plugins=["mine.py", "other/mine.py"], systems=systems)
    remote = project.run("--scheduler", address)
    local = project.run("--cache", project.folder / "local")
    assert all(remote.scores(system) == local.scores(system) for system in systems)
    assert remote.scores("shares") != remote.scores("other")

    (project.folder / "pitches").mkdir()
    pitches = write_pitch_corpus(Project(project.folder / "pitches"))
    write(pitches.folder / "12.wav", (None, 9), ("de", 2))
    remote = pitches.run("--scheduler", address)
    local = pitches.run("--cache", project.folder / "local")
    assert remote.results["audit"]["speech"]["shortened"] == 1
    assert remote.scores("ridge") == local.scores("ridge")


@pytest.mark.parametrize(
    ("victims", "cause"),
    [("scheduler", "scheduler has stopped"), ("workers", "workers are all gone")],
)
def test_a_cluster_that_dies_is_one_message(project, cluster, monkeypatch, caplog, victims, cause):
    address, workers, scheduler = cluster
    monkeypatch.setattr("harness.engine.cluster.RESTART_SECONDS", 1)
    pids = [process.pid for process in ([scheduler] if victims == "scheduler" else workers)]
    killing = f"[os.kill(pid, 9) for pid in sorted({pids}, key=lambda pid: pid == os.getpid())]"
    source = PLUGIN.replace(
        "        return self", f"        {killing}; __import__('time').sleep(60)"
    )
    (project.folder / "mine.py").write_text(source.replace("import cluster_helper", ""))
    project.write(
        plugins=["mine.py"], systems={"s": {"representation": "shares", "back_end": "svm"}}
    )
    assert cause in " ".join(project.refused("--scheduler", address).split())
    assert not [record for record in caplog.records if record.exc_info]


@pytest.mark.skipif(
    not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes"
)
def test_files_that_the_workers_cannot_see_are_refused(project, cluster, monkeypatch):
    monkeypatch.chdir(project.folder)
    rows = [row | {"path": f"/proc/self/cwd/{row['path']}"} for row in audio_rows(project.folder)]
    message = project.write(rows).refused("--scheduler", cluster[0])
    assert (
        "file system that the workers share" in message and "cannot see /proc/self/cwd/" in message
    )


def test_tasks_that_want_a_gpu_go_to_the_worker_that_declares_one(tmp_path, cluster):
    address, workers, _ = cluster

    def process(_):
        time.sleep(0.05)
        return os.getpid()

    with harness.Workers(scratch=tmp_path, scheduler=address).active():
        found = harness.parallel_map(process, range(8), "", resources=harness.Resources(gpu=True))
        assert set(found) == {workers[1].pid}


def test_a_scheduler_that_is_not_there_is_one_message(project):
    assert "--scheduler nonsense://: cannot connect" in project.write().refused(
        "--scheduler", "nonsense://"
    )


def test_effects_that_read_other_files_give_the_local_scores(project, cluster):
    rows, rng = audio_rows(project.folder, speakers=5, each=1), np.random.default_rng(0)
    (project.folder / "music").mkdir()
    for name, seconds in {"short.flac": 1, "long.wav": 9}.items():
        soundfile.write(project.folder / "music" / name, rng.normal(0, 0.1, 8000 * seconds), 8000)
    chains = {
        "babble": ["reverb", {"use": "noise", "kind": "babble", "snr": [0, 9]}],
        "music": [{"use": "noise", "sounds": "music"}],
    }
    project.write(
        rows,
        front_end={"use": "upr", "mixtures": 1},
        systems={"lm": LM},
        conditions={name: {"effects": chain} for name, chain in chains.items()},
    )
    remote = project.run("--scheduler", cluster[0]).scores("lm")
    assert remote == project.run("--cache", project.folder / "local").scores("lm")
    assert (
        len({str(remote[f"de-4-0{end}"]) for end in ("", "@effects=babble", "@effects=music")}) == 3
    )
