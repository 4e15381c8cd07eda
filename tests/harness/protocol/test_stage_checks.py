"""Stages that refuse a run before any work, name their scores, or give what an option says."""

import json

import pytest
from scipy.special import softmax

from builders import audio_rows, cli

PLUGIN = """
import numpy as np
import harness

class Scores:
    def __init__(self, kind="vectors", names=("es", "de", "en")):
        self.kind, self.names = kind, names

    @property
    def gives(self):
        return self.kind

    def score_labels(self):
        if not self.names:
            raise harness.InputError("it cannot be loaded")
        return list(self.names)

    def transform(self, signals):
        return [np.array([one.std(), one.max(), one.min()]) for one in signals]

class Pick(harness.Saveable):
    takes = "vectors"

    def __init__(self, labels=None):
        self.labels = labels

    def check_before_run(self, languages):
        if unknown := sorted(set(languages) - set(self.labels)):
            raise harness.InputError(f"it lacks {unknown}")

    def fit(self, x, y):
        self.classes_, self.notes_ = np.unique(y), [f"Given {'+'.join(self.labels)}."]

    def decision_function(self, x):
        return x[:, [self.labels.index(name) for name in self.classes_]]

@harness.hookimpl
def harness_front_ends():
    return {"scores": Scores}

@harness.hookimpl
def harness_back_ends():
    return {"pick": Pick}
"""


def write(project, back_end="pick", **options):
    (project.folder / "mine.py").write_text(PLUGIN)
    rows = audio_rows(project.folder, labelled=False, each=1, length=8)
    system = {"front_end": {"use": "scores", **options}, "back_end": back_end}
    return project.write(rows, plugins=["mine.py"], systems={"s": system}, speech_detection=False)


def test_the_back_end_gets_the_front_ends_labels_unless_it_has_its_own(project):
    assert "Given es+de+en." in str(write(project).run().results)
    own = {"use": "pick", "labels": ["de", "en", "es"]}
    assert "Given de+en+es." in str(write(project, own).run().results)


@pytest.mark.parametrize("back_end", ["pick", "guided-ridge"])
def test_a_saved_back_end_keeps_the_front_ends_labels(project, back_end):
    run, plugin = write(project, back_end).run(), project.folder / "mine.py"
    sound = project.folder / "de-4-0.wav"
    said = cli("identify", run.folder, sound, "--plugin", plugin, "--json", "--jobs", 1).stdout
    (answer,), scores = json.loads(said), run.scores("s")["de-4-0"]
    assert list(answer["probabilities"].values()) == pytest.approx(softmax(scores), abs=1e-4)


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_stage_refuses_before_any_file_is_opened(project, options):
    write(project, names={"tune": [["es", "de", "en"], ["es", "fr", "en"]]})
    for sound in project.folder.glob("*.wav"):
        sound.write_text("not sound")
    assert "systems.s: pick: it lacks ['de']" in project.refused(*options)


def test_a_front_end_that_cannot_name_its_scores_fails_only_its_system(project):
    assert "scores: it cannot be loaded" in write(project, names=[]).run(status=1).text


@pytest.mark.parametrize(
    ("kind", "said"), [("frames", "frames"), ({"tune": ["vectors", "frames"]}, "frames or vectors")]
)
def test_pairings_are_checked_where_an_option_says_what_a_stage_gives(project, kind, said):
    message = " ".join(write(project, kind=kind).refused().split())
    assert f"'scores' gives {said}, but 'pick' takes vectors" in message
