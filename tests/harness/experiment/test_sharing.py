"""A representation is fitted once for all that follow it, and outputs are read only when needed."""

import numpy as np
import pytest

from builders import VSM, phone_rows
from harness.experiment import decoding, outputs

PLUGIN = """
import os, pathlib, tempfile, threading
import numpy as np
import harness

FITS = pathlib.Path(__file__).with_name("fits.txt")

class Shares:
    def __init__(self, name: str = "shares", power: float = 1):
        self.name, self.power = name, power

    def fit(self, utterances, languages):
        with FITS.open("a") as file:
            print(self.name, self.power, file=file)
        self.noise_ = np.random.normal(0, 0.01, 8)

    def transform(self, utterances):
        return np.array([np.bincount(u.ids, minlength=8) / len(u.ids) for u in utterances]) + self.noise_

class Power(Shares):
    def fit_transform(self, vectors, languages):
        self.fit(vectors, languages)
        return self.transform(vectors) + np.random.normal(0, 0.01, vectors.shape)

    def transform(self, vectors):
        return np.abs(vectors) ** self.power

class Locked(Shares):
    def fit(self, utterances, languages):
        super().fit(utterances, languages)
        self.lock = threading.Lock()

class Neighbours(harness.Saveable):
    '''Keeps what it is given, and uses it as a list would be used.'''
    def fit(self, utterances, languages):
        assert isinstance(utterances[:2], list) and utterances[-1] is utterances[len(utterances) - 1]
        assert len([1] + utterances + utterances) == 2 * len(languages) + 1
        self.kept = utterances

    def transform(self, utterances):
        first = [set(zip(u.ids, u.ids[1:])) for u in self.kept[:20]]
        return np.array([[len(set(zip(u.ids, u.ids[1:])) & f) for f in first] for u in utterances]) / 20

ORDER = {}

class InGlobal(Shares):
    def fit(self, utterances, languages):
        super().fit(utterances, languages)
        ORDER["columns"] = np.random.permutation(8)

    def transform(self, utterances):
        return super().transform(utterances)[:, ORDER.get("columns", [0] * 8)]

class ByProcess(Shares):
    '''As with hash(), its columns are in another order in each process.'''
    def fit_transform(self, utterances, languages):
        self.fit(utterances, languages)
        return self.transform(utterances)

    def transform(self, utterances):
        return super().transform(utterances)[:, np.random.default_rng(os.getpid()).permutation(8)]

class InFile(Shares):
    def fit(self, utterances, languages):
        super().fit(utterances, languages)
        self.folder = tempfile.TemporaryDirectory()
        np.save(self.folder.name + "/zero.npy", np.zeros(8))

    def transform(self, utterances):
        return super().transform(utterances) + np.load(self.folder.name + "/zero.npy")

@harness.hookimpl
def harness_representations():
    return {"shares": Shares, "power": Power, "locked": Locked, "neighbours": Neighbours,
            "in-global": InGlobal, "by-process": ByProcess, "in-file": InFile}
"""


def two_back_ends(representation):
    return {
        "svm": {
            "representation": representation,
            "back_end": {"use": "svm", "C": {"tune": [1, 10]}},
        },
        "wide": {
            "representation": representation,
            "back_end": {"use": "svm", "gamma": {"tune": [1, 9]}},
        },
    }


@pytest.fixture
def write(project):
    (project.folder / "mine.py").write_text(PLUGIN)
    return lambda systems, **suite: project.write(plugins=["mine.py"], systems=systems, **suite)


def fits(project):
    return sorted((project.folder / "fits.txt").read_text().splitlines())


@pytest.mark.parametrize("jobs", [1, 2])
def test_back_ends_tuning_points_and_the_final_fit_share_one_fit(write, jobs):
    chain = ["shares", {"use": "power", "name": "power", "power": {"tune": [0.5, 2]}}]
    project = write(two_back_ends(chain))
    project.run("--jobs", jobs)
    assert fits(project) == ["power 0.5", "power 2.0", "shares 1"]


def test_a_shared_fit_gives_the_scores_of_a_fit_of_ones_own(write):
    chain = ["shares", {"use": "power", "name": "power"}]
    project = write({"svm": {"representation": chain, "back_end": "svm"}})
    alone = project.run("--cache", project.folder / "other")
    write(two_back_ends(chain)).run()
    later = write({"svm": {"representation": chain, "back_end": "svm"}}).run()
    assert later.scores("svm") == alone.scores("svm") and len(fits(project)) == 4


def test_each_fold_has_a_fit_of_its_own(write):
    project = write(two_back_ends("shares"), folds=3)
    project.run()
    assert len(fits(project)) == 3


def test_a_representation_that_cannot_be_pickled_still_works(write):
    locked, plain = (write(two_back_ends(name)).run() for name in ("locked", "shares"))
    assert locked.scores("wide") == plain.scores("wide")


@pytest.mark.parametrize("name", ["in-global", "by-process", "in-file"])
def test_one_that_a_pickle_does_not_carry_to_another_process_is_fitted_again(write, name):
    def run(representation, cost, jobs):
        system = {"representation": representation, "back_end": {"use": "svm", "C": cost}}
        project = write({"a": system, "b": system | {"back_end": "ridge"}})
        return list(project.run("--jobs", jobs).scores("a").values())

    run(name, 1, jobs=1)
    np.testing.assert_allclose(run(name, 2, jobs=2), run("shares", 2, jobs=1), atol=0.01)


def test_a_representation_may_keep_its_input(write):
    assert write(two_back_ends("neighbours")).run().row("svm")["eer"] < 0.45


def test_a_task_streams_packs_that_it_cannot_all_keep(project, monkeypatch):
    project.write(phone_rows(), systems={"vsm": VSM})
    whole, loads, most = project.run("--cache", project.folder / "whole"), [], [0]
    read = outputs.PackReader.read

    def counting(reader, pack):
        loads.extend({pack} - reader._kept.keys())
        found = read(reader, pack)
        most[0] = max(most[0], len(reader._kept))
        return found

    monkeypatch.setattr(decoding, "SECONDS_A_PACK", 10)
    monkeypatch.setattr(outputs, "BYTES_KEPT", 1)
    monkeypatch.setattr(outputs.PackReader, "read", counting)
    assert project.run().scores("vsm") == whole.scores("vsm")
    assert most == [1] and len(set(loads)) == 13 and len(loads) < 6 * 13


FRONT_END = """
import pathlib
from dataclasses import replace
import harness
from harness_imported import Transcripts

class Shortened(Transcripts):
    def transform(self, signals):
        count = int(pathlib.Path(__file__).with_name("count.txt").read_text())
        return super().transform([replace(s, symbols=s.symbols[:count]) for s in signals])

@harness.hookimpl
def harness_front_ends():
    return {"shortened": Shortened}
"""


def test_a_representation_that_keeps_its_input_follows_the_front_ends_files(project):
    (project.folder / "mine.py").write_text(PLUGIN)
    (folder := project.folder / "front").mkdir()
    (folder / "front.py").write_text(FRONT_END)
    systems = {"knn": {"representation": "neighbours", "back_end": "ridge"}}
    project.write(plugins=["mine.py", "front/front.py"], front_end="shortened", systems=systems)
    found = []
    for count in (10, 30):
        (folder / "count.txt").write_text(str(count))
        found.append(project.run().scores("knn"))
    assert found[0] != found[1] == project.run("--cache", project.folder / "new").scores("knn")
