"""What a run leaves behind when it overwrites, cannot write, is interrupted or is not listened to."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import harness
from builders import HARNESS, LM, VSM, Finished, Project, cli

PLUGIN = """
import sys, time
from pathlib import Path

import numpy as np

import harness


class Moody:
    def __init__(self, mood: str = "calm", weights: Path | None = None):
        self.mood, self.weights = mood, weights

    def fit(self, X, y):
        Path(__file__).parents[1].joinpath("started").touch()
        if self.mood == "broken":
            raise ValueError("it is broken")
        if self.mood == "talkative":
            for stream in (sys.stdout, sys.stderr):
                print("fitting\\n" * 5000, file=stream)
        if self.mood == "slow":
            time.sleep(60)
        if self.mood == "compiled":
            try:
                raise KeyboardInterrupt
            except KeyboardInterrupt as error:
                raise SystemError("returned a result with an exception set") from error
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return np.array([np.bincount(x.ids, minlength=8)[:3] for x in X], float)


@harness.hookimpl
def harness_back_ends():
    return {"moody": Moody}
"""


def moody(mood="calm", **options):
    return {"back_end": {"use": "moody", "mood": mood, **options}}


def with_systems(project, **systems):
    (project.folder / "plugin").mkdir(exist_ok=True)
    (project.folder / "plugin" / "moody.py").write_text(PLUGIN)
    return project.write(plugins=["plugin/moody.py"], systems=systems)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def holds(folder, files):
    return files.items() <= contents(folder).items()


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first")).write(systems={"lm": LM, "vsm": VSM})
    return project, project.run().folder


@pytest.fixture
def out(first, project):
    """A finished run of `lm` and `vsm`, whose cache the project shares."""
    project.shared_options = first[0].shared_options
    subprocess.run(["cp", "-Rp", first[1], project.folder / "out"], check=True)
    return project.write(systems={"lm": LM, "vsm": VSM}).folder / "out"


def overwrite(project, out, *arguments, status=0):
    return project.command("run", "--out", out, "--overwrite", *arguments, status=status).output


def test_overwrite_replaces_results_that_all_have_successors(project, out):
    before = contents(out)
    project.suite = out / "suite.yaml"
    overwrite(project, out, "--set", "seed=7")
    assert contents(out).keys() == before.keys() and Finished(out).results["seed"] == 7


@pytest.mark.parametrize("lm", [moody("broken"), LM], ids=["every system", "one system"])
def test_overwrite_leaves_the_earlier_run_in_place_when_a_system_fails(project, out, lm):
    before = contents(out)
    said = overwrite(with_systems(project, lm=lm, vsm=moody("broken")), out, status=1)
    assert holds(out, before) and Path("models/vsm.npz") in before
    (failed,) = out.glob("failed-*")
    assert f"Report: {failed}" in said and "stay as they were" in said
    assert "it is broken" in harness.load_run(failed).results.systems[1].failure


def test_a_new_system_that_fails_does_not_hold_up_the_others(project, out):
    overwrite(with_systems(project, lm=LM, vsm=VSM, new=moody("broken")), out, status=1)
    assert len(Finished(out).results["systems"]) == 3 and len(list(out.rglob("results.json"))) == 1


def test_run_experiment_says_where_a_failed_run_went(project, out):
    with_systems(project, lm=moody("broken"))
    with pytest.warns(UserWarning) as caught:
        run = harness.run_experiment(project.suite, out=out, overwrite=True, jobs=1)
    assert run.folder.parent == out and "stay as they were" in str(caught[0].message)


@pytest.mark.parametrize(
    "option", ["--only=lm", "--dev-only", "--limit=2", "--set=systems.vsm=null"]
)
def test_overwrite_by_a_lesser_run_keeps_the_earlier_one_whole(project, out, option):
    before = contents(out)
    said = overwrite(project, out, option)
    (earlier,) = out.glob("earlier-*")
    assert contents(earlier) == before and str(earlier) in said
    assert harness.load_run(out).results != harness.load_run(earlier).results


def test_a_smoke_run_replaces_a_smoke_run(project, out):
    for _ in range(2):
        overwrite(project, out, "--limit=2")
    assert len(list(out.glob("earlier-*"))) == 1


def test_overwrite_keeps_a_suite_that_was_edited_in_the_folder(project, out):
    project.suite = out / "suite.yaml"
    project.suite.write_text(edited := project.suite.read_text() + "# why I chose these\n")
    overwrite(project, out)
    assert edited in [path.read_text() for path in out.rglob("suite.yaml")]


@pytest.mark.parametrize("reads", ["scores", "link", "model", "folder", "base"])
def test_overwrite_spares_what_the_suite_reads(project, out, reads):
    (project.folder / "link").symlink_to(out)
    other, named = {
        "scores": ({"scores": "out/scores/vsm.tsv"}, "vsm.tsv"),
        "link": ({"scores": "link/scores/lm.tsv"}, "lm.tsv"),
        "model": (moody(weights="out/models/vsm.npz"), "vsm.npz"),
        "folder": (moody(weights="out/models"), "models"),
        "base": (moody(), "suite.yaml"),
    }[reads]
    with_systems(project, lm=LM, other=other)
    if reads == "base":
        project.suite.write_text("extends: out/suite.yaml\nseed: 7\n")
    before = contents(out)
    for arguments in ([], ["--only", "lm"]):
        assert f"{named}: the suite reads it" in overwrite(project, out, *arguments, status=2)
    assert contents(out) == before and not (project.folder / "started").exists()


def test_the_users_own_suite_plugin_and_corpus_may_lie_in_the_folder(out):
    inside = Project(out)
    inside.suite = out / "mine.yaml"
    with_systems(inside, lm=moody())
    mine = {
        path: contents(out)[path]
        for path in map(Path, ["mine.yaml", "manifest.tsv", "plugin/moody.py"])
    }
    overwrite(inside, out)
    assert holds(out, mine) and len(Finished(out).results["systems"]) == 1


def test_a_failed_sweep_leaves_the_earlier_one_in_place(project):
    out = project.folder / "sweep"
    arguments = "--out", out, "--overwrite"
    with_systems(project, mine=moody()).command("sweep", "mine", "mood=calm", *arguments)
    before = contents(out)
    project.command("sweep", "mine", "mood=broken", *arguments, status=1)
    assert holds(out, before)


@pytest.mark.parametrize("name", ["results.json", "lm.tsv", "report.html"])
def test_an_interrupted_overwrite_leaves_the_earlier_run_whole(project, out, monkeypatch, name):
    def interrupted(path, target):
        if target in (out / name, out / "scores" / name):
            raise KeyboardInterrupt
        return rename(path, target)

    before, rename = contents(out), Path.rename
    with monkeypatch.context() as patched:
        patched.setattr(Path, "rename", interrupted)
        overwrite(project, out, status=130)
    (whole,) = out.rglob("results.json")
    assert contents(whole.parent) == before
    overwrite(project, out)
    assert holds(whole.parent, before) and len(Finished(out).results["results"]) == 2


@pytest.mark.parametrize("command", [["run"], ["sweep", "mine", "seed=1"]], ids=["run", "sweep"])
@pytest.mark.parametrize(
    "place", ["reports/run", "new/" + "n" * 300, None], ids=["in a file", "long", "default"]
)
def test_a_folder_that_cannot_be_written_is_found_before_the_work(
    project, monkeypatch, command, place
):
    monkeypatch.chdir(project.folder)
    Path("reports").touch()
    arguments = [*command, "--out", place] if place else command
    said = with_systems(project, mine=moody()).command(*arguments, status=2).output
    assert not Path("started").exists() and not Path("new").exists()
    assert f"{place or 'reports'}: results cannot be written there: " in said


@contextmanager
def no_file_larger_than(size):
    """A write then fails as on a full disk: with a cause, and with no file's name."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_names_the_file_and_costs_no_earlier_result(project, out):
    project.run()
    before = contents(out)
    with no_file_larger_than(len(before[Path("report.html")]) - 2000):
        said = overwrite(project, out, status=2)
        rebuilt = cli("report", out, "--out", out, "--overwrite", status=2).output
    assert f"Error: {out}" in said and said.endswith(": File too large\n")
    assert rebuilt == f"Error: {out / 'report.html'}: File too large\n"
    assert contents(out) == before


@pytest.mark.parametrize("name", ["key.tsv", "phones.tsv", "results.json"])
def test_a_full_disk_names_whichever_file_it_stops(project, out, name):
    project.run()
    with no_file_larger_than((out / name).stat().st_size - 200):
        said = overwrite(project, out, status=2)
    named = Path(said.split("Error: ")[1].removesuffix(": File too large\n"))
    assert named.is_file() and named.stat().st_size > (out / name).stat().st_size - 200


def start(project, jobs, **streams):
    options = [
        "--cache",
        project.folder / "cache",
        "--out",
        project.folder / "out",
        f"--jobs={jobs}",
    ]
    return subprocess.Popen(
        [HARNESS, "run", project.suite, *options],
        start_new_session=True,
        # A shell makes its background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_ends_with_status_130_and_no_traceback(project, jobs):
    with_systems(project, slow=moody("slow"), lm=LM)
    with start(project, jobs, stderr=subprocess.PIPE, text=True) as process:
        while not (project.folder / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        _, said = process.communicate(timeout=50)
    assert process.returncode == 130 and "Traceback" not in said, said
    assert not (project.folder / "out").exists()


def test_ctrl_c_inside_compiled_code_is_no_failure_of_the_system(project):
    finished = with_systems(project, mine=moody("compiled")).run(status=130)
    assert "Traceback" not in finished.output and not finished.folder.exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_reader_that_leaves_early_fails_no_system(project, jobs):
    with_systems(project, talkative=moody("talkative"), lm=LM)
    with start(project, jobs, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    finished = Finished(project.folder / "out")
    assert [system["failure"] for system in finished.results["systems"]] == [None, None]
    assert process.returncode == 0 and (finished.folder / "report.html").exists()


def test_an_export_that_nobody_reads_is_still_written(out):
    command = [HARNESS, "report", out, "--format", "csv", "--out", out / "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        said = process.stderr.read()
    assert process.returncode == 0 and b"Error" not in said and b"results.csv" in said
