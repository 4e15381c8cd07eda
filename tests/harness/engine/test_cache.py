"""What reruns and what does not; and that no crash or damage changes a score."""

import contextlib
import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import matplotlib
import numpy as np
import psutil
import pytest
import soundfile

from builders import HARNESS, LM, VSM, Finished, audio_rows, cli, phone_rows, tones
from harness.engine.cache import Cache

PLUGIN = """
import os, pathlib, time
import numpy as np
import harness
import {helper} as helper

HERE = pathlib.Path(__file__).parent

class Shares:
    def __init__(self, power=1.0):
        self.power = power
    def fit(self, utterances, languages):
        if (HERE / "die").exists():
            (HERE / "die").unlink()
            os._exit(9)
        if (HERE / "hang").exists() and self.power == 1:
            (HERE / "hanging").touch()
            time.sleep(60)
        return self
    def transform(self, utterances):
        return np.array([u.posteriors().mean(axis=0) ** self.power * helper.GAIN for u in utterances])

@harness.hookimpl
def harness_representations():
    return {{"shares": Shares}}
"""
SHARES = {"representation": {"use": "shares", "power": {"tune": [0.5, 1]}}, "back_end": "svm"}


def with_plugin(project):
    helper = f"helper_{project.folder.name}"
    (project.folder / "mine.py").write_text(PLUGIN.format(helper=helper))
    (project.folder / f"{helper}.py").write_text("GAIN = 3")
    project.write(plugins=["mine.py"], systems={"lm": LM, "mine": SHARES})
    return project.folder / f"{helper}.py"


def start(project, name, jobs=1, cache="cache"):
    """The real command, in a process of its own and in another folder."""
    arguments = [
        "run",
        project.suite,
        "--out",
        project.folder / name,
        "--cache",
        project.folder / cache,
        "--jobs",
        jobs,
    ]
    return subprocess.Popen(
        [HARNESS, *map(str, arguments)], cwd=project.folder.parent, start_new_session=True
    )


def finish(project, name, **options):
    assert start(project, name, **options).wait() == 0
    return Finished(project.folder / name)


def test_a_repeat_does_no_work_and_a_changed_option_reruns_only_its_system(project):
    first = project.write(systems={"lm": LM, "vsm": VSM}).run()
    assert first.worked == {
        ("transcripts", "train"),
        ("transcripts", "decode"),
        ("lm", "fit"),
        ("vsm", "fit"),
    }
    again = project.run()
    assert not again.worked and again.scores("vsm") == first.scores("vsm")
    change = ("--set", "systems.vsm.back_end.C=5")
    lines = {
        line.split()[0]: line
        for line in project.command("run", "--dry-run", *change).output.splitlines()
        if line
    }
    assert "would run" not in lines["lm"] and lines["vsm"].count("would run") == 1
    assert project.run(*change).worked == {("vsm", "fit")}


def test_a_dry_run_does_no_work(project):
    output = cli("run", "ogi", "--dry-run", "--cache", project.folder / "cache").output
    assert output.count("would run") == 4 * 5 and not (project.folder / "cache").exists()


def test_editing_a_plugins_helper_reruns_only_its_system(project):
    helper = with_plugin(project)
    first = finish(project, "first")
    helper.write_text("GAIN = 11")
    second = finish(project, "second")
    assert second.worked == {("mine", "tune"), ("mine", "fit")} and second.scores(
        "mine"
    ) != first.scores("mine")
    (project.folder / "mine.py").write_text(
        (project.folder / "mine.py").read_text().replace("mean(", "max(")
    )
    assert project.run().worked == {("mine", "tune"), ("mine", "fit")}


def test_only_replaced_and_added_sound_is_decoded_again(project):
    def packs():
        cache = Cache(project.folder / "cache")
        keys = [str(path.relative_to(cache.path(""))) for path in cache.root.rglob("*.index")]
        return {key: len(cache.load(key)) for key in keys}

    rows = audio_rows(project.folder, labelled=False)
    first = project.write(rows, front_end="upr", languages=["de", "en"]).run()
    before, path = packs(), project.folder / "de-4-0.wav"
    stat = path.stat()
    soundfile.write(path, tones([1, 5] * 15, np.random.default_rng(0)), 8000)
    os.utime(
        path, ns=(stat.st_atime_ns, stat.st_mtime_ns)
    )  # the same size and date, as `cp -p` gives
    second = project.run()
    assert [id for id, row in second.scores("lm").items() if row != first.scores("lm")[id]] == [
        "de-4-0"
    ]
    (added,) = packs().keys() - before.keys()
    assert packs()[added] == 1 and ("upr", "train") not in second.worked
    assert project.write(rows, front_end="upr").run().worked == {("upr", "decode"), ("lm", "fit")}


def test_damaged_entries_are_recomputed(project):
    first = project.write(phone_rows(), systems={"vsm": VSM}).run()
    entries = sorted(path for path in (project.folder / "cache").rglob("*") if path.is_file())
    for damage in (
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + b"x" + data[-8:],
        lambda _: b"",
    ):
        for entry in entries:
            entry.write_bytes(damage(entry.read_bytes()))
        again = project.run()
        assert again.worked == first.worked and again.scores("vsm") == first.scores("vsm")


def test_a_damaged_stand_in_is_made_again(project):
    project.write(
        corpus={
            "use": "synthetic",
            "calls": [1, 1, 1],
            "languages": ["tamil", "farsi"],
            "stories_only": True,
        }
    )
    first = project.run()
    next((project.folder / "cache").rglob("*.wav")).write_bytes(b"RIFF")
    assert project.run().scores("lm") == first.scores("lm")


def test_a_full_disk_is_one_message_and_leaves_no_half_result(project, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.write()
    for step in ("replace", "write_text"):  # a cache entry, then a file of the run folder
        with monkeypatch.context() as patched:
            patched.setattr(Path, step, full)
            failed = project.run(status=2)
        assert "No space left" in failed.output and not list(failed.folder.rglob("*"))
    assert not project.run().worked


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_the_cache_is_named(project, monkeypatch):
    def opened(path, mode="r", *arguments, real=Path.open, **options):
        is_full = "w" in mode and project.folder / "cache" in path.parents
        return real(Path("/dev/full") if is_full else path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", opened)
    message = project.write().refused()
    assert "No space left" in message and str(project.folder / "cache") in message.replace("\n", "")


def test_workers_end_when_their_parent_is_killed(project):
    with_plugin(project)
    (project.folder / "hang").touch()
    parent = start(project, "killed", jobs=2)
    try:
        while not (project.folder / "hanging").exists():
            assert parent.poll() is None
            time.sleep(0.05)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        parent.wait()
        deadline = time.monotonic() + 20
        while any(map(is_alive, children)) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert len(children) >= 2 and not any(map(is_alive, children))
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_killed_run_resumes_and_two_at_once_agree(project):
    with_plugin(project)
    expected = project.run("--cache", project.folder / "apart").scores("mine")
    (project.folder / "hang").touch()
    killed = start(project, "killed")
    while not (project.folder / "hanging").exists():
        assert killed.poll() is None
        time.sleep(0.05)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()
    (project.folder / "hang").unlink()
    assert not (project.folder / "killed" / "results.json").exists()
    both = [start(project, name) for name in ("one", "two")]
    assert [process.wait() for process in both] == [0, 0]
    for resumed in (Finished(project.folder / name) for name in ("one", "two")):
        assert resumed.scores("mine") == expected and ("transcripts", "train") not in resumed.worked


def test_a_plugin_file_works_in_workers_even_if_one_dies(project):
    with_plugin(project)
    expected = project.run().scores("mine")
    (project.folder / "die").touch()
    assert finish(project, "parallel", jobs=2, cache="cold").scores("mine") == expected
    assert not (project.folder / "die").exists()


def test_the_cache_command_shows_its_size_and_clears_only_its_own_files(project):
    project.write().run()
    (project.folder / "cache" / "mine.txt").touch()
    assert " kB" in cli("cache", "--cache", project.folder / "cache").output
    cli("cache", "--cache", project.folder / "cache", "--clear")
    assert [path.name for path in (project.folder / "cache").iterdir()] == ["mine.txt"]


def test_a_repeat_has_the_same_plots_and_other_scores_or_styles_have_their_own(project):
    def plot(*arguments):
        return (project.run(*arguments).folder / "figures" / "det-all.svg").read_bytes()

    project.write(phone_rows(length=10))
    first = plot()
    assert (
        plot() == first != plot("--set", "systems.lm.representation={use: ngram-counts, order: 1}")
    )
    with matplotlib.rc_context({"axes.facecolor": "#abcdef"}):
        assert b"#abcdef" in plot()
