"""A slow stage gets its threads or the GPU, shows its progress, and resumes after a kill."""

import itertools
import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from rich.progress import Progress

import harness
from builders import HARNESS
from harness.engine import parallel

PLUGIN = """
import json, os, pathlib, signal, time
import numpy as np
import threadpoolctl
import harness

HERE = pathlib.Path(__file__).parent

def log(**seen):
    with (HERE / "log.jsonl").open("a") as file:
        print(json.dumps(seen), file=file)

def threads():
    return [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]]

class Slow:
    def __init__(self, threads: int = 1, gpu: bool = False, seconds: float = 0):
        self.threads, self.gpu, self.seconds = threads, gpu, seconds

    def wanted_resources(self):
        return harness.Resources(self.threads, self.gpu)

    def fit(self, utterances, languages):
        gain, start = float((HERE / "gain.txt").read_text()), time.time()
        self.first_, self.second_ = self.train("first", gain), self.train("second", gain)
        time.sleep(self.seconds)
        log(span=[start, time.time()], threads=threads(), process=os.getpid())

    def train(self, name, gain):
        checkpoint = harness.checkpoint()
        done, weights = checkpoint.load() or (0, np.arange(8.0) + len(name))
        for step in range(done, 3):
            if os.environ.get("KILL_AT") == f"{name} {step}":
                os.kill(os.getpid(), signal.SIGKILL)
            log(step=f"{name} {step}")
            weights = np.cos(gain * weights + step)
            checkpoint.save((step + 1, weights))
        return weights

    def transform(self, utterances):
        log(threads=threads())
        shares = np.array([np.bincount(u.ids, minlength=8) / len(u.ids) for u in utterances])
        return np.sin(shares * self.first_ + self.second_) + float(os.environ.get("ROUNDING", 0))

@harness.hookimpl
def harness_representations():
    return {"slow": Slow}
"""
STEPS = [f"{name} {step}" for name in ("first", "second") for step in range(3)]


@pytest.fixture
def write(project):
    (project.folder / "mine.py").write_text(PLUGIN)
    (project.folder / "gain.txt").write_text("2")

    def write(back_end="ridge", folds=None, **options):
        (project.folder / "log.jsonl").write_text("")
        system = {"representation": {"use": "slow", **options}, "back_end": back_end}
        return project.write(plugins=["mine.py"], systems={"mine": system}, folds=folds)

    return write


def scores(project, cache="cache", jobs=1):
    run = harness.run_experiment(project.suite, cache=project.folder / cache, jobs=jobs)
    return run.trials.scores["mine"].tolist()


def logged(project, key):
    lines = map(json.loads, (project.folder / "log.jsonl").read_text().splitlines())
    return [line[key] for line in lines if key in line]


def kill(project, step):
    arguments = "run", project.suite, "--out", project.folder / "killed", *project.shared_options
    killed = subprocess.run([HARNESS, *map(str, arguments)], env=os.environ | {"KILL_AT": step})
    assert killed.returncode == -signal.SIGKILL


def checkpoints(project):
    return list((project.folder / "cache").glob("*/checkpoints/*"))


def test_a_killed_fit_goes_on_from_its_checkpoint_and_no_other_fit_does(write):
    project = write()
    kill(project, "second 1")
    assert logged(project, "step") == STEPS[:4] and len(checkpoints(project)) == 1
    shutil.copytree(project.folder / "cache", project.folder / "spare")
    resumed = scores(project)
    assert scores(project) == resumed
    assert logged(project, "step") == STEPS and not checkpoints(project)
    assert resumed == scores(project, "new")

    scores(write(seconds=0.001), "spare")
    assert logged(project, "step") == STEPS
    (project.folder / "gain.txt").write_text("30")
    scores(write(), "spare")
    assert logged(project, "step") == STEPS


def test_outside_a_run_there_is_no_checkpoint_and_no_bar():
    checkpoint = harness.checkpoint()
    checkpoint.save(1)
    with harness.progress("Training", 2) as show:
        show(1, "going well")
    assert checkpoint.load() is None


def most_at_once(project):
    spans = logged(project, "span")
    return max(sum(start <= time < end for start, end in spans) for time, _ in spans)


def test_a_stage_gets_its_threads_whatever_the_jobs_and_fewer_run_at_once(write):
    found = []
    for jobs, at_once in ((1, 1), (3, 1), (4, 2)):
        project = write(folds=3, threads=2, seconds=0.1)
        found.append(scores(project, f"cache{jobs}", jobs))
        assert set(itertools.chain(*logged(project, "threads"))) == {2}
        assert most_at_once(project) <= at_once
        assert (os.getpid() in logged(project, "process")) == (at_once == 1)
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("has_gpu", [True, False])
def test_one_process_uses_the_gpu_and_with_none_all_work(write, monkeypatch, has_gpu):
    monkeypatch.setattr(parallel, "has_gpu", lambda: has_gpu)
    project = write(folds=3, gpu=True)
    scores(project, jobs=2)
    assert (set(logged(project, "process")) == {os.getpid()}) == has_gpu


@pytest.mark.parametrize(("rounding", "fits"), [("1e-6", 0), ("0.1", 1)])
def test_a_fit_from_another_device_is_kept_if_it_only_rounds_otherwise(
    write, monkeypatch, rounding, fits
):
    scores(write(gpu=True))
    monkeypatch.setenv("ROUNDING", rounding)
    project = write("svm", gpu=True)
    scores(project)
    assert len(logged(project, "span")) == fits


def test_no_threads_is_an_error_of_that_system(write):
    with pytest.warns(UserWarning, match="threads must be a whole number from 1 up, not 0"):
        harness.run_experiment(write(threads=0).suite, jobs=1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_tasks_progress_reaches_the_bars_from_any_process(tmp_path, jobs):
    class Watched(Progress):
        def update(self, bar, **changes):
            super().update(bar, **changes)
            (tmp_path / f"{changes['description']} {changes['completed']}").touch()

    def work(name):
        import time

        with harness.progress(name, 9) as show:
            for _ in range(600):
                show(np.int64(4), "going well")
                if (tmp_path / f"{name}: going well 4").exists():
                    return True
                time.sleep(0.05)

    bars = Watched(disable=True)
    with harness.Workers(jobs, scratch=tmp_path / "scratch", progress=bars).active():
        assert list(harness.parallel_map(work, ["a", "b"], "All")) == [True, True]
    assert not bars.tasks and not list(tmp_path.glob("scratch/*"))
