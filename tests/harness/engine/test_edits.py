"""A result is that of the code and files as they are now, whenever and wherever they were edited."""

import subprocess
import sys
import time

import pytest

import harness
from builders import HARNESS, Finished, Project

PLUGIN = """
import importlib, json, pathlib, pickle, sys, time
import numpy as np
import harness

HERE = pathlib.Path(__file__).parent
{top}

def power(self):
    {power}

class Shares:
    def __init__(self, model="", wait=0):
        self.model, self.wait = model, wait
    def fit(self, utterances, languages):
        return self
    def transform(self, utterances):
        return np.array([u.posteriors().mean(axis=0) for u in utterances]) ** power(self)

class Counts(Shares):
    takes = "labels"
    def fit(self, utterances):
        if self.wait:
            (HERE / "waiting").touch()
            while not (HERE / "go").exists():
                time.sleep(0.02)
    def transform(self, signals):
        counts = [[s.symbols.count(p) for p in "aiuptksn"] for s in signals]
        return list(np.array(counts, float) ** power(self))

@harness.hookimpl
def harness_representations():
    return {{"shares{name}": Shares}}

@harness.hookimpl
def harness_front_ends():
    return {{"counts{name}": Counts}}
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def plugin(top="import utils", power="return utils.POWER", name=""):
    return PLUGIN.format(top=top, power=power, name=name)


def shares(name="", **options):
    return {"representation": {"use": f"shares{name}", **options}, "back_end": "ridge"}


def counts(**options):
    return {"front_end": {"use": "counts", **options}, "back_end": "ridge"}


def scores(project, jobs=1):
    """Each system's test scores, and the stages that did any work."""
    project.runs += 1
    out = project.folder / f"run{project.runs}"
    harness.run_experiment(project.suite, out=out, cache=project.folder / "cache", jobs=jobs)
    finished = Finished(out)
    names = [system["name"] for system in finished.results["systems"]]
    return {name: finished.scores(name) for name in names}, finished.worked


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """For each power, the scores of a plugin that has it written in, from an empty cache."""
    found = {}
    for power in (1, 3):
        project = Project(tmp_path_factory.mktemp("plain"))
        write(project.folder, {"mine.py": plugin("", f"return {power}")})
        project.write(plugins=["mine.py"], systems={"shares": shares(), "counts": counts()})
        found[power], _ = scores(project)
    assert all(found[1][name] != found[3][name] for name in found[1])
    return found


@pytest.mark.parametrize(
    ("jobs", "top", "power"),
    [
        (1, "import utils", "return utils.POWER"),
        (1, "", "return importlib.import_module('uti' + 'ls').POWER"),
        (1, "import joblib, utils", "return joblib.Parallel(2)([joblib.delayed(utils.get)()])[0]"),
        (2, "", "from utils import POWER; return POWER"),
    ],
)
def test_each_plugin_folder_has_its_own_helpers(project, expected, jobs, top, power):
    for n in (1, 3):
        files = {
            "method.py": plugin(top, power, n),
            "utils.py": f"POWER = {n}\ndef get(): return POWER",
        }
        write(project.folder / f"v{n}", files)
    systems = {"old": shares(1), "new": shares(3)}
    project.write(plugins=["v1/method.py", "v3/method.py"], systems=systems)
    assert scores(project, jobs)[0] == {"old": expected[1]["shares"], "new": expected[3]["shares"]}


CONFIG = "json.loads((HERE / 'config.json').read_text())"
EDITS = {
    "helper": ("import utils", "return utils.POWER", "utils.py", "POWER = {}"),
    "package": ("import lib.feat", "return lib.POWER", "lib/__init__.py", "POWER = {}"),
    "relative import": ("from lib.feat import get", "return get()", "lib/__init__.py", "POWER = {}"),
    "import_module": ("u = importlib.import_module('utils')", "return u.POWER", "utils.py", "POWER = {}"),
    "computed name": ("", "return __import__('uti' + 'ls').POWER", "utils.py", "POWER = {}"),
    "added folder": (
        "sys.path.insert(0, str(HERE / 'more'))", "import far; return far.POWER", "more/far.py", "POWER = {}",
    ),
    "unpickled": ("", "return pickle.loads(b'cutils\\nPOWER\\n.')", "utils.py", "POWER = {}"),
    "read at import": (f"POWER = {CONFIG}", "return POWER", "config.json", "{}"),
    "read at work": ("", f"return {CONFIG}", "config.json", "{}"),
    "read once": (
        f"import functools; get = functools.cache(lambda: {CONFIG})", "return get()", "config.json", "{}",
    ),
    "read by compiled code": (
        "import subprocess", "return int(subprocess.check_output(['cat', HERE / 'w.onnx']))", "w.onnx", "{}",
    ),
    "option": (
        "import subprocess", "return int(subprocess.getoutput(f'cat {self.model}/w'))", "ckpt/w", "{}",
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("edit", "jobs"), [*((edit, 1) for edit in EDITS), ("helper", 2), ("read once", 2)]
)
def test_an_edit_between_two_calls_gives_the_new_result(project, expected, monkeypatch, edit, jobs):
    top, power, file, text = EDITS[edit]
    monkeypatch.chdir(project.folder)
    feat = "from . import POWER\ndef get(): return POWER" if edit == "relative import" else ""
    write(project.folder, {"mine.py": plugin(top, power), "lib/feat.py": feat})
    options = {"model": "./ckpt"} if edit == "option" else {}
    systems = {"shares": shares(**options), "counts": counts(**options)}
    project.write(plugins=["mine.py"], systems=systems)
    for n in (1, 3):
        write(project.folder, {file: text.format(n)})
        assert scores(project, jobs)[0] == expected[n]
    assert scores(project, jobs) == (expected[3], set())
    assert not {"utils", "lib", "far"} & sys.modules.keys()


def test_a_file_that_a_plugin_looks_for_may_appear_later(project, expected):
    power = f"return {CONFIG} if (HERE / 'config.json').exists() else 1"
    write(project.folder, {"mine.py": plugin("", power)})
    project.write(plugins=["mine.py"], systems={"shares": shares()})
    assert scores(project)[0]["shares"] == expected[1]["shares"]
    write(project.folder, {"config.json": "3"})
    assert scores(project)[0]["shares"] == expected[3]["shares"]


def test_a_copy_of_a_plugin_reads_its_own_files(project, expected):
    for n in (1, 3):
        files = {"mine.py": plugin("", f"return {CONFIG}"), "config.json": str(n)}
        write(project.folder / f"v{n}", files)
        project.write(plugins=[f"v{n}/mine.py"], systems={"shares": shares()})
        assert scores(project)[0]["shares"] == expected[n]["shares"]


def test_files_that_a_stage_writes_cause_no_rerun(project):
    power = (
        "print(1, file=open(self.model, 'a')); open(self.model).read()\n"
        "    with tempfile.TemporaryDirectory() as d:\n"
        "        subprocess.run(f'echo 1 > {d}/out', shell=True); return int(open(f'{d}/out').read())"
    )
    write(project.folder, {"mine.py": plugin("import subprocess, tempfile", power)})
    project.write(plugins=["mine.py"], systems={"s": shares(model=str(project.folder / "log.txt"))})
    assert project.run().worked and not project.run().worked


def installed(project, monkeypatch):
    """The plugin as an editable install gives it. Returns its helper's path."""
    name = f"lab_{project.folder.name}"
    files = {
        f"{name}/__init__.py": plugin("", "from . import utils; return utils.POWER"),
        f"{name}.egg-info/PKG-INFO": f"Name: {name}\nVersion: 1",
        f"{name}.egg-info/entry_points.txt": f"[harness]\nlab = {name}",
    }
    write(project.folder / "src", files)
    monkeypatch.syspath_prepend(project.folder / "src")
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "src"), prepend=":")
    return project.folder / "src" / name / "utils.py"


def test_what_a_front_ends_own_tasks_read_is_watched(project, expected):
    source = plugin("", "return getattr(self, 'power_', 1)").replace(
        "        if self.wait:",
        f"        self.power_ = list(harness.parallel_map(lambda _: {CONFIG}, [0, 1], 'Reading'))[0]\n"
        "        if self.wait:",
    )
    write(project.folder, {"mine.py": source})
    project.write(plugins=["mine.py"], systems={"counts": counts()})
    for n in (1, 3):
        write(project.folder, {"config.json": str(n)})
        assert scores(project, jobs=2)[0]["counts"] == expected[n]["counts"]


def test_a_helper_elsewhere_on_the_path_is_reloaded_after_an_edit(project, expected, monkeypatch):
    write(
        project.folder, {"mine.py": plugin("import lab_wide", "return lab_wide.POWER"), "far/x": ""}
    )
    monkeypatch.syspath_prepend(project.folder / "far")
    project.write(plugins=["mine.py"], systems={"shares": shares()})
    for n in (1, 3):
        write(project.folder, {"far/lab_wide.py": f"POWER = {n}"})
        assert scores(project)[0]["shares"] == expected[n]["shares"]
    assert not scores(project)[1]


def test_an_installed_plugin_is_reloaded_after_an_edit(project, expected, monkeypatch):
    helper = installed(project, monkeypatch)
    project.write(systems={"shares": shares(), "counts": counts()})
    for n in (1, 3):
        helper.write_text(f"POWER = {n}")
        assert scores(project)[0] == expected[n]


def run_with_edit(project, folder, edits):
    """Two jobs, whose workers start after the edits. The files are restored afterwards."""
    out, cache = project.folder / "edited", project.folder / "cache"
    command = [HARNESS, "run", project.suite, "--out", out, "--cache", cache, "--jobs", "2"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    while not (folder / "waiting").exists():
        assert process.poll() is None
        time.sleep(0.02)
    before = {name: (folder / name).read_text() for name in edits}
    write(folder, edits | {"go": ""})
    output = process.communicate()[0]
    write(folder, before)
    assert "Traceback" not in output
    return Finished(out, output)


MID_RUN = {"counts": counts(wait=1), "shares": shares()}


@pytest.mark.parametrize("edits", [{"utils.py": "POWER = 3"}, {"mine.py": "def half written"}])
def test_a_run_keeps_to_the_code_that_it_began_with(project, expected, edits):
    source = plugin("", "import utils; return utils.POWER")
    write(project.folder, {"mine.py": source, "utils.py": "POWER = 1"})
    project.write(plugins=["mine.py"], systems=MID_RUN)
    edited = run_with_edit(project, project.folder, edits)
    assert {name: edited.scores(name) for name in MID_RUN} == expected[1]
    assert scores(project) == (expected[1], set())


def test_a_file_edited_in_mid_run_leaves_no_wrong_entry(project, expected):
    write(project.folder, {"mine.py": plugin(f"P = {CONFIG}", "return P"), "config.json": "1"})
    project.write(plugins=["mine.py"], systems=MID_RUN)
    edited = run_with_edit(project, project.folder, {"config.json": "3"})
    assert "config.json changed during the run" in " ".join(edited.system("counts")["notes"])
    assert scores(project)[0] == expected[1]


def test_an_installed_plugin_edited_in_mid_run_is_named(project, expected, monkeypatch):
    helper = installed(project, monkeypatch)
    helper.write_text("POWER = 1")
    edited = run_with_edit(project.write(systems=MID_RUN), helper.parent, {"utils.py": "POWER = 3"})
    assert "utils.py was edited after the run began" in edited.text
    assert scores(project)[0] == expected[1]


def test_a_run_leaves_its_callers_state_alone(project):
    meddling = (
        "import logging, os, random, warnings; random.seed(0); os.environ['MEDDLED'] = '1'\n"
        "    warnings.simplefilter('ignore'); logging.basicConfig(level=1); return utils.POWER"
    )
    write(project.folder / "own", {"mine.py": plugin(power=meddling), "utils.py": "POWER = 1"})
    project.write(plugins=["own/mine.py"], systems={"shares": shares(), "counts": counts()})
    write(project.folder, {"notebook.py": NOTEBOOK, "utils.py": "MINE = True"})
    subprocess.run([sys.executable, "notebook.py"], cwd=project.folder, check=True)


NOTEBOOK = """
import logging, os, random, sys, warnings
import numpy as np, scipy.linalg, threadpoolctl
from harness import run_experiment
import utils

def state():
    root = logging.getLogger()
    return {
        "numpy": str(np.random.get_state()), "random": random.getstate(), "path": list(sys.path),
        "warnings": list(warnings.filters), "logging": (root.level, list(root.handlers)),
        "environment": dict(os.environ), "utils": sys.modules["utils"],
        "threads": {p["num_threads"] for p in threadpoolctl.threadpool_info()},
    }

before = state()
run = run_experiment("suite.yaml", jobs=1, cache="cache", out="out")
assert not any(system.failure for system in run.results.systems)
assert not (changed := [name for name, value in state().items() if value != before[name]]), changed
"""
