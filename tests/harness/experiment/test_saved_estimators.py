"""`identify` with the tutorial's plugin, with another scikit-learn, and with a forged state."""

import json
import shutil

import numpy as np
import pytest
import sklearn
from scipy.special import softmax
from sklearn.preprocessing import FunctionTransformer

import manual
from builders import REPOSITORY, Project, audio_rows, cli
from harness.data import saved_estimators
from harness.data.saving import from_npz, to_npz

(TUTORIAL,) = (
    b.text for b in manual.blocks(REPOSITORY / "docs" / "plugins.md") if b.title == "shares.py"
)
CHAIN = """
import harness
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline

class Shift(TransformerMixin, BaseEstimator):
    def fit(self, x, y):
        self.mean_ = x.mean(axis=0)
        return self
    def transform(self, x):
        return x - self.mean_

class Chain(Pipeline):
    def __init__(self):
        super().__init__([("shift", Shift()), ("forest", RandomForestClassifier(5))])

@harness.hookimpl
def harness_back_ends():
    return {"chain": Chain}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("estimators"))
    (project.folder / "shares.py").write_text(TUTORIAL)
    (project.folder / "chain.py").write_text(CHAIN)
    logreg = {"use": "logreg", "alpha": 0.001}
    systems = {
        "shares": {"representation": "shares", "back_end": logreg},
        "chain": {"representation": "shares", "back_end": "chain"},
    }
    return project.write(
        audio_rows(project.folder),
        plugins=["shares.py", "chain.py"],
        front_end={"use": "upr", "mixtures": 1},
        speech_detection=False,
        systems=systems,
    ).run()


@pytest.fixture
def copy(finished, tmp_path):
    """The run, with its plugins in another folder, as someone else would have them."""
    for name in ("shares.py", "chain.py"):
        shutil.copy(finished.folder.parent / name, tmp_path)
    return shutil.copytree(finished.folder, tmp_path / "run")


def identify(finished, run, system, status=0):
    files = [finished.folder.parent / f"{id}.wav" for id in finished.scores(system)]
    plugins = [f"--plugin={run.parent / name}" for name in ("shares.py", "chain.py")]
    options = "--system", system, "--json", "--jobs", 1
    return cli("identify", run, *files, *plugins, *options, status=status)


def edit_back_end(run, system, edit):
    path = run / "models" / f"{system}.npz"
    entries = from_npz(path.read_bytes())
    edit(entries[-1])
    path.write_bytes(to_npz(entries))


@pytest.mark.parametrize("system", ["shares", "chain"])
def test_identify_gives_the_runs_own_scores(finished, copy, system):
    done = identify(finished, copy, system)
    found = [list(one["probabilities"].values()) for one in json.loads(done.stdout)]
    expected = softmax(list(finished.scores(system).values()), axis=1)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert np.ptp(expected) > 0.1 and "scikit-learn" not in done.stderr


def test_another_version_of_scikit_learn_is_named(finished, copy, monkeypatch):
    def as_if_older(entry):
        with monkeypatch.context() as patch:
            patch.setattr(sklearn, "__version__", "1.2.0")
            state = to_npz(from_npz(entry["state"].tobytes()), uses_scikit_learn=True)
        entry["state"] = np.frombuffer(state, np.uint8)

    edit_back_end(copy, "shares", as_if_older)
    assert "install scikit-learn==1.2.0" in " ".join(
        identify(finished, copy, "shares").stderr.split()
    )
    edit_back_end(copy, "shares", lambda entry: entry["stage"].update(multi_class="auto"))
    said = " ".join(identify(finished, copy, "shares", status=2).stderr.split())
    assert "no such option" in said and "install scikit-learn==1.2.0" in said


@pytest.mark.parametrize("function", [shutil.rmtree, np.load], ids=["rmtree", "load"])
def test_an_estimator_that_holds_any_other_function_is_refused(
    finished, copy, monkeypatch, function
):
    with monkeypatch.context() as patch:
        patch.setattr(saved_estimators, "from_skops", lambda *_: None)
        state = to_npz({"$attributes": {"steps": [["only", FunctionTransformer(function)]]}})
    edit_back_end(copy, "chain", lambda entry: entry.update(state=np.frombuffer(state, np.uint8)))
    said = " ".join(identify(finished, copy, "chain", status=1).stderr.split())
    assert "may not hold" in said and function.__name__ in said and "Traceback" not in said


def test_a_module_from_a_file_beside_the_plugin_is_not_imported(finished, copy):
    pytest.importorskip("torch")
    (copy.parent / "beside.py").write_text("open(__file__ + '.imported', 'w').close()")
    state = to_npz({"net_": {"$module": ["plugin", "plugin.beside", "Net", {}]}})
    edit_back_end(copy, "chain", lambda entry: entry.update(state=np.frombuffer(state, np.uint8)))
    assert "the module Net is neither" in identify(finished, copy, "chain", status=1).stderr
    assert not (copy.parent / "beside.py.imported").exists()


def test_a_built_in_stage_opens_no_estimator(finished, copy):
    path = copy / "models" / "chain.npz"
    entries = from_npz(path.read_bytes())
    entries[0]["state"] = entries[-1]["state"]
    path.write_bytes(to_npz(entries))
    said = " ".join(identify(finished, copy, "chain", status=1).stderr.split())
    assert "upr: its saved state was not opened, since a built-in stage" in said
