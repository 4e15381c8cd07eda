"""What a finished run can do later: identify new sound, and export its phones."""

import json
import pickle
import shutil

import numpy as np
import pytest
import soundfile
from praatio import textgrid
from scipy.special import softmax

from builders import FOUR, Project, audio_rows, cli, read_rows

PLUGIN = """
import pathlib
import harness
from sklearn.linear_model import LogisticRegression
from harness_classifiers import SigmoidSvms

pathlib.Path(__file__).with_name("imported").touch()

class Unsaved:
    def fit(self, x, y):
        self.model = LogisticRegression().fit(x, y)
        self.classes_ = self.model.classes_

    def decision_function(self, x):
        return self.model.decision_function(x)

@harness.hookimpl
def harness_back_ends():
    return {"logreg": Unsaved, "own-svm": SigmoidSvms}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("saved"))
    (project.folder / "mine.py").write_text(PLUGIN)
    systems = FOUR | {
        "fused": {"fuse": ["lm", "subspace"]},
        "unsaved": {"representation": "tfidf-lsi", "back_end": "logreg"},
        "own": {"representation": "tfidf-lsi", "back_end": "own-svm"},
        "by-hand": FOUR["lm"] | {"front_end": "transcripts"},
    }
    rows = audio_rows(project.folder)
    done = project.write(
        rows, plugins=["mine.py"], front_end={"use": "upr", "mixtures": 2}, systems=systems
    ).run()
    shutil.rmtree(project.folder / "cache")
    return done


@pytest.mark.parametrize("system", [*FOUR, "fused"])
def test_identify_gives_the_runs_own_scores(finished, system):
    scores = finished.scores(system)
    files = [finished.folder.parent / f"{id}.wav" for id in scores]
    found = json.loads(
        cli("identify", finished.folder, *files, "--system", system, "--json").stdout
    )
    probabilities = [list(one["probabilities"].values()) for one in found]
    np.testing.assert_allclose(probabilities, softmax(list(scores.values()), axis=1), atol=1e-4)


def test_identify_names_the_language_or_says_there_is_no_speech(finished, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(4000), 16000)
    output = cli(
        "identify",
        finished.folder,
        finished.folder.parent / "es-0-1.wav",
        tmp_path / "quiet.wav",
        "--system",
        "lm",
    ).output
    assert "es-0-1.wav: es (" in output and "quiet.wav: no speech" in output
    assert "gone.wav" in cli("identify", finished.folder, tmp_path / "gone.wav", status=2).output


@pytest.mark.parametrize(
    ("system", "said"), [("unsaved", "'logreg' has no `save`"), ("by-hand", "takes labels")]
)
def test_a_system_that_cannot_be_used_is_refused_by_name(finished, system, said):
    assert said in cli("identify", finished.folder, "x.wav", "--system", system, status=2).output


def test_a_plugin_file_that_the_run_names_is_imported_only_when_asked(finished):
    folder = finished.folder.parent
    (folder / "imported").unlink()
    (folder / "mine.py").write_text(PLUGIN + "# edited, so that it would be imported again\n")
    arguments = ("identify", finished.folder, folder / "en-4-0.wav", "--system", "own")
    assert "--plugin" in cli(*arguments, status=2).output and not (folder / "imported").exists()
    assert "en-4-0.wav: " in cli(*arguments, "--plugin", folder / "mine.py").output


def test_a_pickle_in_place_of_a_model_is_not_opened(finished, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    copy = shutil.copytree(finished.folder, tmp_path / "run")
    for write in (
        lambda f: pickle.dump(Touch(), f),
        lambda f: np.savez(f, json=np.array([Touch()])),
    ):
        with (copy / "models" / "lm.npz").open("wb") as file:
            write(file)
        assert (
            "lm.npz: not a saved system"
            in cli("identify", copy, "x.wav", "--system", "lm", status=2).output
        )
    assert not (tmp_path / "ran").exists()


def test_phones_are_exported_as_ctm_and_textgrid(finished, tmp_path):
    said = next(r for r in read_rows(finished.folder / "phones.tsv") if r["systems"] == "by-hand")
    cli("export", finished.folder, tmp_path / "phones.ctm", "--system", "by-hand")
    lines = [line.split() for line in (tmp_path / "phones.ctm").read_text().splitlines()]
    expected = [
        [said["id"], "1", f"{0.08 * n:.3f}", "0.080", s]
        for n, s in enumerate(said["phones"].split())
    ]
    assert [line for line in lines if line[0] == said["id"]] == expected
    cli("export", finished.folder, tmp_path / "phones.ctm", status=2)

    cli("export", finished.folder, tmp_path / "grids", "--format", "textgrid")
    entries = (
        textgrid.openTextgrid(tmp_path / "grids" / "de-4-0.TextGrid", False)
        .getTier("phones")
        .entries
    )
    decoded = read_rows(finished.folder / "phones.tsv")[0]["phones"]
    assert " ".join(entry.label for entry in entries) == decoded and entries[-1].end == 2.4


def test_identify_says_when_a_better_system_cannot_be_used(finished, tmp_path):
    results = finished.results
    for system in results["systems"]:
        system["balanced_dev_eer"] = 0.0 if system["name"] == "unsaved" else 0.3
    copy = shutil.copytree(finished.folder, tmp_path / "run")
    (copy / "results.json").write_text(json.dumps(results))
    output = cli("identify", copy, finished.folder.parent / "es-0-1.wav").output
    assert "unsaved did better on dev, but the stage 'logreg' has no" in " ".join(output.split())
