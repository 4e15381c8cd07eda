"""Speakers whom a ready-made recognizer was trained on are never scored."""

import pytest

from builders import LM, phone_rows

PLUGIN = """
from dataclasses import dataclass, field
import harness
from harness_imported import Transcripts

@dataclass
class Ready(Transcripts):
    heard: list[str] = field(default_factory=list)

    def heard_speakers(self, utterances):
        return {harness.speaker_hash(speaker) for speaker in self.heard}

@harness.hookimpl
def harness_front_ends():
    return {"ready": Ready}
"""


@pytest.fixture
def write(project):
    def write(heard, rows=None, system=LM, **suite):
        (project.folder / "ready.py").write_text(PLUGIN)
        systems = {"lm": LM, "ready": system | {"front_end": {"use": "ready", "heard": heard}}}
        rows = rows or phone_rows(speakers=20)
        return project.write(rows, plugins=["ready.py"], systems=systems, **suite)

    return write


def test_the_run_goes_on_without_them_and_counts_them_by_language(write):
    long = "f" * 128
    rows = [r | {"speaker": long} if r["speaker"] == "de-4" else r for r in phone_rows(speakers=20)]
    finished = write([long, "en-2", "es-0"], rows).run()
    assert "trained on their speakers: 8 utterances (de 4, en 4)" in finished.text
    assert finished.results["corpus"]["utterances"] == {"train": 144, "dev": 44, "test": 44}
    assert "THIN" not in finished.output and "overlap" not in finished.output
    assert long not in (finished.folder / "results.json").read_text()


def test_a_language_that_is_left_thin_marks_the_run(write):
    finished = write(["de-4", "de-9"]).run()
    assert "THIN" in finished.results["marks"] and "too little to test on in de." in finished.text


def test_the_test_set_is_the_suites_whichever_systems_run(write):
    project = write(["de-4"], overlap="drop")
    whole, alone = project.run(), project.run("--only", "lm")
    assert alone.scores("lm") == whole.scores("lm") and alone.row("lm") == whole.row("lm")
    project.suite = alone.folder / "suite.yaml"
    assert project.run().scores("lm") == whole.scores("lm")


def test_they_do_not_choose_options_inside_train_either(write):
    """Their labels are swapped, so they would raise the EER of any fold that scored them."""
    rows = phone_rows(speakers=20, length=200)
    heard = ["de-0", "en-0"]
    swap = {"de": "en", "en": "de"}
    rows = [r | {"language": swap[r["language"]]} if r["speaker"] in heard else r for r in rows]
    tuned = LM | {"representation": {"use": "ngram-counts", "order": {"tune": [1, 2]}}}
    finished = write(heard, rows, tuned, tune_folds=3, overlap="drop").run()
    assert finished.system("ready")["tuning"][0]["points"][1]["eer"] < 0.01
