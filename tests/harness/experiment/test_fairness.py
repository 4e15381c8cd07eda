"""No figure depends on what else the suite holds, and none is measured where it was fitted."""

import numpy as np
import pytest

from builders import LANGUAGES, LM, VSM, audio_rows, cli, phone_rows, read_rows, write_rows

TUNED = LM | {"representation": {"use": "ngram-counts", "order": {"tune": [1, 2, 3]}}}
STAGES = """
from dataclasses import dataclass
import numpy as np
import harness

LANGUAGES = ["de", "en", "es"]

@dataclass
class Memory:
    '''Gives the language of every utterance that it was fitted on, or else an honest guess.'''
    takes = "labels"
    memorise: bool = False
    train_on: harness.Corpus | None = None

    def fit(self, utterances):
        utterances = self.train_on.utterances if self.train_on else utterances
        self.known = {u.labels.symbols: u.language for u in utterances} if self.memorise else {}

    def transform(self, signals):
        return [self.vector(labels.symbols) for labels in signals]

    def vector(self, symbols):
        if self.memorise:
            return np.array([self.known.get(symbols) == name for name in LANGUAGES], float)
        return np.array([symbols.count(s) / len(symbols) for s in "aiuptksn"])

class Read:
    def transform(self, signals):
        return signals
    takes = "features"

@dataclass
class Pick:
    '''Scores are columns of the vector: point n reads the nth three.'''
    point: int = 0

    def fit(self, vectors, languages):
        self.classes_ = np.unique(languages)

    def decision_function(self, vectors):
        return vectors[:, 3 * self.point : 3 * self.point + 3]

@harness.hookimpl
def harness_front_ends():
    return {"memory": Memory, "read": Read}

@harness.hookimpl
def harness_back_ends():
    return {"pick": Pick}
"""


@pytest.fixture
def staged(project):
    (project.folder / "stages.py").write_text(STAGES)
    return project


def given_scores(project, points, dev=(40, 40, 40), **suite):
    """A suite whose point n gives the scores `points[n](is_target, rng)`."""
    rng, rows = np.random.default_rng(0), []
    for k, language in enumerate(LANGUAGES):
        for n, split in enumerate(["train"] * 2 + ["test"] * 40 + ["dev"] * dev[k]):
            id, is_target = f"{language}{n}", np.eye(3)[k]
            np.save(
                project.folder / f"{id}.npy", np.concatenate([p(is_target, rng) for p in points])
            )
            rows.append(
                {
                    "id": id,
                    "language": language,
                    "speaker": f"{language}-person-{n}",
                    "split": split,
                    "features": f"{id}.npy",
                }
            )
    back_end = {"use": "pick", "point": {"tune": list(range(len(points)))}}
    defaults = {
        "plugins": ["stages.py"],
        "front_end": "read",
        "systems": {"s": {"back_end": back_end}},
    }
    return project.write(rows, **defaults | suite)


def noisy(gap, bias=0):
    return lambda is_target, rng: gap * is_target + rng.normal(size=3) + bias


def chosen(finished):
    return finished.system("s")["tuning"][0]["chosen"]


def test_adding_a_condition_changes_no_other_figure(project):
    rows, systems = audio_rows(project.folder, speakers=10, length=26), {"lm": TUNED, "vsm": VSM}
    conditions = {"all": {}, "1s": {"cut_seconds": 1}, "half": {"cut_seconds": 0.5}}
    runs = [
        project.write(
            rows, systems=systems, conditions=dict(list(conditions.items())[:count])
        ).run()
        for count in (1, 2, 3)
    ]
    for fewer, more in [runs[:2], runs[1:]]:
        assert all(row in more.results["results"] for row in fewer.results["results"])
        assert all(pair in more.results["differences"] for pair in fewer.results["differences"])
        assert fewer.scores("lm").items() <= more.scores("lm").items()
        for key in ("tuning", "dev_eer", "calibrations"):
            assert fewer.system("lm")[key] == more.system("lm")[key]
        assert fewer.results["corpus"] == more.results["corpus"]


def test_segments_are_calibrated_on_whole_utterances_where_dev_is_too_short_to_cut(project):
    rows = audio_rows(project.folder, speakers=10)
    rows = [r for r in rows if r["split"] != "dev" or r["id"].endswith("-0")]  # of 2.4 s
    finished = project.write(rows, conditions={"long": {"cut_seconds": 2.5}}).run()
    row = finished.row("lm", "long")
    assert row["utterances"] == 12 and row["eer"] < 0.3 and "UNCALIBRATED" not in finished.output


def test_running_one_system_alone_changes_none_of_its_figures(project):
    project.write(systems={"vsm": VSM, "lm": TUNED}, folds=3)
    assert project.run("--only", "lm").row("lm") == project.run().row("lm")


@pytest.mark.parametrize("train_on", [None, {"use": "manifest", "root": "manifest.tsv"}])
def test_a_front_end_never_learns_from_the_inner_fold_that_scores_it(staged, train_on):
    front_end = {"use": "memory", "memorise": {"tune": [True, False]}, "train_on": train_on}
    systems = {"s": {"front_end": front_end, "back_end": "svm"}}
    finished = staged.write(
        phone_rows(length=100), plugins=["stages.py"], systems=systems, tune_folds=3
    ).run()
    memorised, _ = finished.system("s")["tuning"][0]["points"]
    assert memorised["eer"] > 0.4 and chosen(finished) == 1 and finished.row("s")["eer"] < 0.3


def test_tuning_judges_scores_after_calibration(staged):
    assert chosen(given_scores(staged, [noisy(1), noisy(3, bias=np.array([30, 0, 0]))]).run()) == 1


def test_of_points_with_one_eer_the_least_cllr_wins(staged):
    def apart(spread):
        return lambda is_target, rng: is_target * rng.uniform(1, spread)

    for points, best in [([apart(20), apart(1.1)], 1), ([apart(1.1), apart(20)], 0)]:
        finished = given_scores(staged, points).run()
        first, second = finished.system("s")["tuning"][0]["points"]
        assert first["eer"] == second["eer"] == 0 and chosen(finished) == best


def test_the_language_with_most_of_dev_does_not_choose_the_options(staged):
    def knows_only_german(is_target, rng):
        return noisy(9 * is_target[0])(is_target, rng) - [4.5, 0, 0]

    finished = given_scores(staged, [knows_only_german, noisy(2.3)], dev=(600, 30, 30)).run()
    assert chosen(finished) == 1


def test_a_dev_speakers_scores_do_not_depend_on_that_speakers_own_label(staged):
    project = given_scores(staged, [noisy(1)], dev=(8, 8, 8))

    def dev_scores():
        rows = read_rows(project.run("--dev-only").folder / "dev" / "scores" / "s.tsv")
        return {row.pop("id"): row for row in rows}

    before = dev_scores()
    # It is the last German speaker by name, and then the first English one: it keeps its turn.
    rows = read_rows(project.folder / "manifest.tsv")
    write_rows(
        project.folder / "manifest.tsv",
        [row | {"language": "en"} if row["id"] == "de49" else row for row in rows],
    )
    after = dev_scores()
    assert after["de49"] == before["de49"] and after != before


def test_dev_figures_do_not_flatter_scores_that_are_noise(project):
    """Thirty languages with two dev speakers each give a calibration much to overfit."""
    rng, languages = np.random.default_rng(0), [f"l{k}" for k in range(30)]
    rows = [
        {
            "id": f"{name}-{n}",
            "language": name,
            "speaker": f"{name}-{n}",
            "split": split,
            "phones": "a",
        }
        for name in languages
        for n, split in enumerate(["train", "dev", "dev", "test"])
    ]
    members = {}
    for n in range(20):
        table = [{"id": r["id"], **{name: rng.normal() for name in languages}} for r in rows]
        members[f"m{n}"] = {"scores": str(write_rows(project.folder / f"{n}.tsv", table))}
    project.write(rows, systems=members | {"fused": {"fuse": list(members)}})
    assert project.run("--dev-only").row("fused")["cllr"] > 1


def test_a_weak_system_is_not_turned_round_by_an_unlucky_dev_set(staged):
    project = given_scores(staged, [noisy(2)], dev=(3, 3, 3))
    for row in read_rows(project.folder / "manifest.tsv"):
        if row["split"] == "dev":
            is_target = np.array(LANGUAGES) == row["language"]
            rng = np.random.default_rng(list(row["id"].encode()))
            np.save(project.folder / row["features"], noisy(-0.7)(is_target, rng))
    assert project.run().row("s")["eer"] < 0.35


def test_scores_that_clearly_run_the_wrong_way_are_turned_round_and_said_to_be(staged):
    finished = given_scores(staged, [noisy(-3)]).run()
    assert finished.row("s")["eer"] < 0.1 and "turned them round" in finished.text


@pytest.fixture
def biased(project):
    """A system's own scores, with 8 added to one language's: dev's rows, then test's."""
    rows = phone_rows(speakers=40, length=12)
    own = project.write(rows).run().folder
    dev, test = (
        [row | {"de": float(row["de"]) + 8} for row in read_rows(folder / "scores" / "lm.tsv")]
        for folder in (own / "dev", own)
    )

    def run(dev_rows):
        write_rows(project.folder / "theirs.tsv", dev[dev_rows] + test)
        return project.write(rows, systems={"lm": LM, "theirs": {"scores": "theirs.tsv"}}).run()

    return run


@pytest.mark.parametrize("dev_rows", [slice(None), slice(1, None)])
def test_outside_scores_are_calibrated_on_dev_like_the_rest(biased, dev_rows):
    finished = biased(dev_rows)
    (pair,) = finished.results["differences"]
    assert pair["difference"] < 0.01 and pair["p_value"] > 0.2
    assert "UNCALIBRATED" not in finished.output


@pytest.mark.parametrize("dev_rows", [slice(0), slice(5)])
def test_outside_scores_without_dev_rows_are_marked_in_the_verdict_too(biased, dev_rows, tmp_path):
    finished = biased(dev_rows)
    assert "lm beats theirs (UNCALIBRATED) by" in finished.text
    assert "UNCALIBRATED" in finished.results["marks"]
    assert (
        "UNCALIBRATED"
        in cli("report", finished.folder, "--format", "csv", "--out", tmp_path / "o").stdout
    )


def test_a_suite_can_give_the_scale_of_a_score_file(project):
    own = project.write().run()
    table = [
        {"id": id, **dict(zip(LANGUAGES, np.exp(np.subtract(row, max(row))) / 7, strict=True))}
        for id, row in own.scores("lm").items()
    ]
    write_rows(project.folder / "theirs.tsv", table)
    systems = {"theirs": {"scores": "theirs.tsv", "scale": "probability"}}
    finished = project.write(systems=systems).run()
    assert finished.row("theirs")["cllr"] == pytest.approx(own.row("lm")["cllr"])
    assert "taken as probabilities" in finished.text


def test_a_score_file_without_a_conditions_segments_is_refused_for_that_cause(project):
    rows = audio_rows(project.folder)
    theirs = project.write(rows).run().folder / "scores" / "lm.tsv"
    conditions = {"all": {}, "1s": {"cut_seconds": 1}}
    project.write(rows, systems={"theirs": {"scores": str(theirs)}}, conditions=conditions)
    assert "no scores for the segments of `cut_seconds: 1`" in project.refused()
