"""A result is that of the code and files as they are now, whenever and wherever they were edited."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from joblib.externals.loky import get_reusable_executor

import harness
from builders import Finished, Project

PLUGIN = """
import importlib, json, os, pathlib, pickle, sys, time
import numpy as np
import harness

HERE = pathlib.Path(__file__).parent
{top}

def power(self):
    {power}

class Shares:
    def __init__(self, model="", k=0):
        self.model, self.k = model, k
    def fit(self, utterances, languages):
        return self
    def transform(self, utterances):
        return np.array([u.posteriors().mean(axis=0) for u in utterances]) ** power(self)

class Counts(Shares):
    takes = "labels"
    def fit(self, utterances):
        os.system(os.environ.get("EDIT", ""))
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


@pytest.fixture(scope="module", autouse=True)
def _no_report():
    """Drawing it is most of a small run, and no test here looks at it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("harness.api.html_files", lambda *_: {"report.html": b""})
        yield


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


LOOKS = {
    "settings": ("(HERE / 'config.json').exists()", "config.json"),
    "exists": ("(HERE / 'stop.txt').exists()", "stop.txt"),
    "nested": ("os.path.isfile(os.path.join('lists', 'STOP'))", "lists/STOP"),
    "Path.glob": ("list(HERE.glob('*.txt'))", "stop.txt"),
    "rglob": ("list(HERE.rglob('*.txt'))", "lists/more/stop.txt"),
    "glob": ("glob.glob('*/*.txt', root_dir=HERE)", "new/stop.txt"),
    "listdir": ("os.listdir('lists')[1:]", "lists/stop.txt"),
    "walk": ("list(os.walk(HERE / 'lists'))[1:]", "lists/more/stop.txt"),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_file_that_a_plugin_looks_for_may_appear_later(project, expected, monkeypatch, look):
    found, file = LOOKS[look]
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(project.folder)
    source = plugin("import glob", f"return 3 if {found} else 1")
    write(project.folder, {"mine.py": source, "lists/first": ""})
    project.write(plugins=["mine.py"], systems={"shares": shares()})
    assert scores(project)[0]["shares"] == expected[1]["shares"]
    write(project.folder, {file: ""})
    assert scores(project)[0]["shares"] == expected[3]["shares"]
    assert not scores(project)[1]


def test_a_plugin_may_list_the_folder_in_which_reports_grow(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    files = {
        "mine.py": plugin("", "return len(list(HERE.iterdir()))"),
        "reports/a": "",
        "cache/a": "",
    }
    write(project.folder, files)
    project.write(plugins=["mine.py"], systems={"shares": shares()})
    for _ in range(2):
        project.command("run")
    first, second = sorted((project.folder / "reports").glob("suite-*"))
    assert Finished(first).worked and not Finished(second).worked


@pytest.mark.parametrize(
    ("journal", "name"), [("delete", "HERE / 'lex.db'"), ("wal", "f'file:{HERE}/lex.db?mode=ro'")]
)
def test_an_edit_to_a_database_gives_the_new_result(project, expected, journal, name):
    power = f"return sqlite3.connect({name}, uri=True).execute('pragma user_version').fetchone()[0]"
    write(project.folder, {"mine.py": plugin("import sqlite3", power)})
    project.write(plugins=["mine.py"], systems={"shares": shares()})
    with closing(sqlite3.connect(project.folder / "lex.db")) as database:
        for n in (1, 3):
            database.executescript(f"pragma journal_mode = {journal}; pragma user_version = {n}")
            assert scores(project)[0]["shares"] == expected[n]["shares"]
        assert not scores(project)[1]


def saving(top, save, power="return 1"):
    return plugin(top, power).replace("        return self\n", f"        {save}; return self\n")


@pytest.mark.parametrize(
    ("library", "save", "jobs"),
    [
        ("numpy", "np.save('best.npy', time.time())", 1),
        ("numpy", "np.save('best.npy', time.time())", 2),
        ("numpy", "np.save(f'{self.model}/{self.k}.npy', time.time())", 2),
        ("torch", "torch.save(time.time(), 'best.pt')", 1),
        ("torch", "torch.save(time.time(), f'{self.model}/{self.k}.pt')", 1),
    ],
)
def test_a_checkpoint_causes_no_note_and_no_rerun(project, monkeypatch, library, save, jobs):
    pytest.importorskip(library)
    monkeypatch.chdir(project.folder)
    (project.folder / "ckpt").mkdir()
    write(project.folder, {"mine.py": saving(f"import {library}", save)})
    system = shares(model="./ckpt", k={"tune": [1, 2, 3]})
    project.write(plugins=["mine.py"], systems={"a": system, "b": system | {"back_end": "svm"}})
    assert "changed during" not in str(project.run("--jobs", jobs).results)
    assert not project.run("--jobs", jobs).worked


def test_a_folder_that_a_stage_writes_to_may_hold_its_input_too(project, expected):
    source = saving(
        "", "np.save(f'{self.model}/best', 0)", "return int(np.loadtxt(f'{self.model}/w'))"
    )
    write(project.folder, {"mine.py": source})
    project.write(plugins=["mine.py"], systems={"s": shares(model=str(project.folder / "ckpt"))})
    for n in (1, 3):
        write(project.folder, {"ckpt/w": str(n)})
        assert scores(project)[0]["s"] == expected[n]["shares"]
    assert not scores(project)[1]


def test_a_checkpoint_that_is_read_stays_an_input_though_it_changes_in_mid_run(project, expected):
    torch = pytest.importorskip("torch")
    save = "self.power = torch.load(HERE / 'w.pt'); torch.save(3, HERE / 'w.pt')"
    write(project.folder, {"mine.py": saving("import torch", save, "return self.power")})
    project.write(plugins=["mine.py"], systems={"s": shares()})
    torch.save(1, project.folder / "w.pt")
    assert [scores(project)[0]["s"] for _ in range(2)] == [expected[n]["shares"] for n in (1, 3)]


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
        "os.system(",
        f"self.power_ = list(harness.parallel_map(lambda _: {CONFIG}, [0, 1], 'Reading'))[0]; os.system(",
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


def run_with_edit(project, folder, edits, status=0):
    """Another program edits as the front-end learns, before the workers start. Then it is undone."""
    get_reusable_executor().shutdown()
    before = {name: (folder / name).read_text() for name in edits}
    write(project.folder / "edits", edits)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDIT", f"cp '{project.folder}'/edits/* '{folder}'")
        finished = project.run("--jobs", 2, status=status)
    assert {name: (folder / name).read_text() for name in edits} == edits
    write(folder, before)
    assert "Traceback" not in finished.output
    return finished


MID_RUN = {"counts": counts(), "shares": shares()}


def test_a_run_keeps_to_the_code_that_it_began_with(project, expected):
    edits = {"utils.py": "POWER = 3", "mine.py": "def half written"}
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
    project.write(systems=MID_RUN)
    edited = run_with_edit(project, helper.parent, {"utils.py": "POWER = 3"}, status=2)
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
