"""Plugins as their authors meet them."""

import subprocess
import sys

import pytest

import harness
from builders import LM, cli
from sample_plugins import back_end

SCIKIT_LEARN = """
import harness
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

@harness.hookimpl
def harness_representations():
    return {"pca": PCA}

@harness.hookimpl
def harness_back_ends():
    return {"logreg": LogisticRegression, "knn": KNeighborsClassifier}
"""
MINE = {"representation": "tfidf-lsi", "back_end": "mine"}


def test_scikit_learn_classes_are_stages_as_they_are(project):
    (project.folder / "sk.py").write_text(SCIKIT_LEARN)
    chain = ["tfidf-lsi", {"use": "pca", "n_components": {"tune": [2, 5]}}]
    systems = {name: {"representation": chain, "back_end": name} for name in ("logreg", "knn")}
    for languages in (["de", "en", "es"], ["de", "en"]):
        finished = project.write(plugins=["sk.py"], systems=systems, languages=languages).run()
        assert all(finished.row(name)["eer"] < 0.2 for name in systems)


def test_columns_follow_the_back_ends_own_classes(project):
    back_end(project.folder)
    assert project.write(plugins=["mine.py"], systems={"mine": MINE}).run().row("mine")["eer"] < 0.2


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("scores[1, 2, 3]", 'mine.py", line 15, in decision_function'),
        ("__import__('sys').exit(3)", "SystemExit"),
        ("scores * np.nan", "NaN or infinite score to 24 utterances; the first is '"),
        ("scores[:, :2]", "expected scores of shape (24, 3)"),
    ],
)
def test_a_faulty_plugin_fails_only_its_own_system(project, result, said):
    back_end(project.folder, result)
    systems = {"mine": MINE, "lm": LM, "fused": {"fuse": ["mine", "lm"]}}
    finished = project.write(plugins=["mine.py"], systems=systems).run(status=1)
    assert said in finished.output and "fitting.py" not in finished.output
    assert [row["system"] for row in finished.results["results"]] == ["lm"]
    assert "fuses 'mine'" in finished.system("fused")["failure"]
    assert str(project.folder) not in (finished.folder / "report.html").read_text()


def test_a_plugin_file_that_does_not_load_points_at_its_line(project):
    (project.folder / "mine.py").write_text("import harness\nimport no_such_module\n")
    assert 'mine.py", line 2' in project.write(plugins=["mine.py"]).run(status=2).output


def test_two_plugins_that_give_one_name_are_both_named(project):
    back_end(project.folder, name="backoff-lm")
    message = project.write(plugins=["mine.py"]).refused()
    assert "lid-harness" in message and "mine.py both give a back-end named 'backoff-lm'" in message


def test_a_broken_entry_point_is_named_and_everything_else_works(project, monkeypatch):
    info = project.folder / "site" / "broken-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[harness]\nshaky = no_such_module\n")
    monkeypatch.syspath_prepend(info.parent)
    for output in (cli("plugins").output, project.write().run().output):
        assert (
            "'shaky' of broken 1.0 did not load: ModuleNotFoundError" in output and "lm" in output
        )


def test_a_missing_extra_gives_the_install_command(project):
    path = back_end(project.folder)
    path.write_text(
        path.read_text() + "Centroids.requires, Centroids.extra = ('no_such_module',), 'neural'"
    )
    assert (
        'pip install -e ".[neural]"'
        in project.write(plugins=["mine.py"], systems={"mine": MINE}).refused()
    )


def test_listing_shows_kinds_options_and_origins_and_imports_nothing_heavy():
    heavy = {"scipy", "sklearn", "numba", "matplotlib", "hmmlearn", "torch", "av", "pydantic"}
    code = (
        "import sys; from harness.cli import main; main(['plugins'], standalone_mode=False);"
        f"assert not (found := {heavy} & set(sys.modules)), found"
    )
    listed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert listed.returncode == 0, listed.stderr
    assert (
        "klda  (lid-harness 0.1.0, takes subspaces)" in listed.stdout
        and "ridge=1.0" in listed.stdout
    )


def test_new_plugin_writes_a_method_that_passes_its_checks_and_overwrites_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cli("new-plugin", "my-method")
    harness.check_stage("my-method", ["my-method/harness_my_method.py"])
    for name in ("my-method", "../up", "svm"):
        cli("new-plugin", name, status=2)


def test_listing_pins_nothing_and_so_asks_no_hub(tmp_path):
    source = (
        "import harness\nclass Pinned:\n    @staticmethod\n    def pin(options): raise OSError\n"
    )
    hook = "@harness.hookimpl\ndef harness_front_ends(): return {'pinned': Pinned}\n"
    (tmp_path / "pinned.py").write_text(source + hook)
    assert "pinned  (pinned.py" in cli("plugins", "--plugin", tmp_path / "pinned.py").output
