"""Plugins written in the many ways that Python allows."""

import shutil
import subprocess

import pytest

import harness
from builders import HARNESS, LM, Finished, Project

STYLES = """
from __future__ import annotations
import os
from pathlib import Path
from typing import TYPE_CHECKING
import numpy as np
import harness
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler
if TYPE_CHECKING:
    from collections.abc import Sequence

class Words(TransformerMixin, BaseEstimator):
    def __init__(self, files: tuple[Path, ...] = (), own: Path = Path(__file__).with_name("own.txt"),
                 unknown: Sequence[int] = (), wrong: np.array | None = None):
        self.files, self.own = files, own
    def fit(self, utterances, languages, groups=None):
        assert len(groups) == len(utterances)
        return self
    def transform(self, utterances):
        length = sum(int(path.read_text()) for path in (*self.files, self.own))
        return [" ".join(symbol * 2 for symbol in u.symbols[:length]) for u in utterances]

class Lengths:
    takes = "labels"
    def transform(self, signals):
        return [np.array([s.symbols.count(p) for p in "aiuptksn"], float) for s in signals]

@harness.hookimpl
def harness_front_ends():
    return {"counts": Lengths}

@harness.hookimpl
def harness_representations():
    return {"words": Words, "tfidf": TfidfVectorizer, "scale": StandardScaler}

@harness.hookimpl
def harness_back_ends():
    from sklearn.linear_model import LogisticRegression

    class Wrapped(harness.Saveable):
        def __init__(self, crash=False, **options):
            self.crash, self.model_, self.where_ = crash, LogisticRegression(**options), os.getcwd
        def fit(self, x, y):
            if self.crash:
                os._exit(9)
            self.classes_ = self.model_.fit(x, y).classes_
            return self
        def decision_function(self, x):
            return self.model_.decision_function(x)

    return {"wrapped": Wrapped}
"""
WORDS = {
    "representation": [
        {"use": "words", "files": ["given.txt"]},
        {"use": "tfidf", "ngram_range": [1, 2]},
    ],
    "back_end": "svm",
}
WRAPPED = {"front_end": "counts", "back_end": {"use": "wrapped", "alpha": 0.1}}


@pytest.fixture
def styled(tmp_path):
    (tmp_path / "project").mkdir()
    for name, text in {"styles.py": STYLES, "own.txt": "20", "given.txt": "10"}.items():
        (tmp_path / "project" / name).write_text(text)
    return Project(tmp_path / "project")


@pytest.mark.parametrize("file", ["own.txt", "given.txt"])
def test_a_file_that_an_option_or_its_default_names_is_in_the_key(styled, file):
    first = styled.write(plugins=["styles.py"], systems={"words": WORDS}).run()
    (styled.folder / file).write_text("1")
    assert first.row("words")["eer"] < 0.2 and styled.run().scores("words") != first.scores("words")


def test_a_stage_that_cannot_be_saved_is_still_scored(styled):
    finished = styled.write(plugins=["styles.py"], systems={"wrapped": WRAPPED}).run()
    assert (
        finished.row("wrapped")["eer"] < 0.4
        and "Wrapped could not be saved: a saved system may not hold os.getcwd"
        in finished.text.replace("posix.", "os.")
    )


@pytest.mark.parametrize("name", ["words", "scale"])
def test_the_checks_take_text_and_scikit_learns_transformers(styled, name):
    harness.check_stage(name, [styled.folder / "styles.py"])


def test_in_workers_a_local_class_works_a_crash_fails_one_system_and_the_project_may_move(styled):
    crashing = {"front_end": "counts", "back_end": {"use": "wrapped", "crash": True}}
    styled.write(
        plugins=["styles.py"], systems={"crashing": crashing, "wrapped": WRAPPED, "lm": LM}
    )
    top = styled.folder.parent
    command = [HARNESS, "run", "suite.yaml", "--cache", top / "cache", "--jobs", "2", "--out"]
    assert subprocess.run([*command, top / "first"], cwd=styled.folder).returncode == 1
    first = Finished(top / "first")
    assert "killed its worker" in first.system("crashing")["failure"]
    assert [row["system"] for row in first.results["results"]] == ["wrapped", "lm"]

    moved = shutil.move(styled.folder, top / "moved")
    subprocess.run([*command, top / "second", "--only", "wrapped"], cwd=moved, check=True)
    assert Finished(top / "second").scores("wrapped") == first.scores("wrapped")


def test_unquoted_annotations_may_name_what_only_type_checkers_import(styled):
    source = STYLES.replace("from __future__ import annotations\n", "")
    (styled.folder / "styles.py").write_text(source.replace("languages, g", "y: Sequence[str], g"))
    assert (
        styled.write(plugins=["styles.py"], systems={"words": WORDS}).run().row("words")["eer"]
        < 0.2
    )
