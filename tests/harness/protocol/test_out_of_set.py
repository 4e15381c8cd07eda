"""Open-set runs: who learns which language, what is kept apart, and what the score is worth."""

import ast

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

import harness
from builders import FOUR, LANGUAGES, LM, audio_rows, phone_rows, read_rows, write_rows
from harness.protocol.out_of_set import deal_languages
from studies import NOISY

OTHERS = ("fi", "hu", "ja", "ko", "sw", "tr")
READER = {"use": "manifest", "root": "others.tsv"}
PLUGIN = """
import numpy as np
import harness

class Centroids(harness.Saveable):
    def __init__(self, picky: bool = False):
        self.picky = picky
    def fit(self, x, y, groups):
        with open(LOG, "a") as file:
            print(sorted(set(map(str, groups))), file=file)
        self.classes_ = np.unique(y)
        if self.picky and len(self.classes_) > 3:
            raise ValueError("three languages only")
        self.means_ = np.array([x[y == name].mean(axis=0) for name in self.classes_])
        return self
    def decision_function(self, x):
        return -((x[:, None] - self.means_) ** 2).sum(axis=2)

@harness.hookimpl
def harness_back_ends():
    return {"centroids": Centroids}
"""


def others(**sizes):
    return [row | {"split": ""} for row in phone_rows(OTHERS, **{"speakers": 4} | sizes)]


def write(project, unknown=None, rows=None, picky=False, **suite):
    write_rows(project.folder / "others.tsv", unknown or others())
    (project.folder / "mine.py").write_text(
        PLUGIN.replace("LOG", repr(str(project.folder / "log")))
    )
    mine = {"representation": "tfidf-lsi", "back_end": {"use": "centroids", "picky": picky}}
    usual = {"out_of_set": READER, "plugins": ["mine.py"], "systems": {"mine": mine}}
    return project.write(rows, **usual | suite)


def trained(project):
    return [
        set(ast.literal_eval(line)) for line in (project.folder / "log").read_text().splitlines()
    ]


def separation(trials, system):
    """The area under the ROC of "out of set" against the targets."""
    ratios = trials.out_of_set[system][0] - logsumexp(trials.scores[system], axis=1)
    return roc_auc_score([id in trials.unknown for id in trials.ids], ratios)


def test_every_back_end_gets_a_useful_score_and_no_closed_figure_changes(project):
    rows, systems = phone_rows(length=200), FOUR | {"fused": {"fuse": ["lm", "subspace"]}}
    closed = project.write(rows, systems=systems).run()
    finished = write(project, others(length=200), rows, systems=systems).run()
    run = harness.load_run(finished.folder)
    assert run.results.conditions == ["all", "open"] and run.results.open_set == ["open"]
    for name in systems:
        assert finished.row(name) == closed.row(name)
        assert all(finished.scores(name)[id][:3] == row for id, row in closed.scores(name).items())
        assert finished.row(name, "open")["utterances"] == 24 + 2 * 16
        # With eight phones, every language has nearly every trigram, which is all that this SVM uses.
        assert separation(run.test, name) > (0.65 if name == "articulatory" else 0.9)
    project.suite = finished.folder / "suite.yaml"
    again = project.run()
    assert again.results["results"] == finished.results["results"] and not again.worked


@pytest.mark.parametrize("folds", [None, 3])
def test_tests_unknown_languages_neither_train_nor_calibrate(project, folds):
    run = harness.load_run(write(project, folds=folds).run().folder)
    learnt = [{name[:2] for name in some} - set(LANGUAGES) for some in trained(project)]
    count = folds or 1
    assert learnt[:count] == [set()] * count
    for k, dealt in enumerate(run.results.corpus.out_of_set):
        dev, test = (
            {
                t.unknown[id]
                for id, f in zip(t.ids, t.folds, strict=True)
                if f == k and id in t.unknown
            }
            for t in (run.dev, run.test)
        )
        assert [learnt[count + k], dev, test] == list(map(set, dealt.values()))
        assert sorted([*learnt[count + k], *dev, *test]) == list(OTHERS)
    assert len(run.test.unknown) == (96 if folds else 32)


def test_nothing_of_tests_unknown_utterances_changes_another_score(project):
    first = harness.load_run(write(project).run().folder)
    tested = set(first.test.unknown.values())
    changed = [
        new if old["language"] in tested and old["id"].endswith("0") else old
        for old, new in zip(others(), others(seed=7), strict=True)
    ]
    second = harness.load_run(
        write(project, changed).run("--cache", project.folder / "cold").folder
    )
    same = np.array([not id.endswith("0@out-of-set") for id in first.test.ids])
    before, after = (run.test.out_of_set["mine"][0] for run in (first, second))
    assert np.allclose(before[same], after[same]) and not np.isclose(before, after)[~same].any()


def test_a_list_takes_the_languages_out_of_the_corpus(project):
    from_reader = write(project).run()
    listed = write(project, rows=phone_rows() + others(), out_of_set=list(OTHERS)).run()
    assert listed.scores("mine") == from_reader.scores("mine")
    assert listed.results["corpus"]["languages"] == list(LANGUAGES)


def test_a_target_language_in_the_other_corpus_is_left_out(project):
    finished = write(project, others() + phone_rows(("en",), 2, seed=3)).run()
    assert "Left out, as they are target languages: en" in finished.text
    assert "en" not in harness.load_run(finished.folder).dev.unknown.values()


def test_a_speaker_of_both_corpora_is_never_learnt_from_and_scored(project):
    roles = {"0": "de-0", "1": "de-2", "2": "de-4"}  # train, dev and test
    unknown = [row | {"speaker": roles.get(row["speaker"][-1], row["speaker"])} for row in others()]
    finished = write(project, unknown).run()
    run = harness.load_run(finished.folder)
    learnt, dev, test = (
        set().union(*trained(project)),
        set(run.dev.speakers),
        set(run.test.speakers),
    )
    assert not (learnt & dev or learnt & test or dev & test)
    assert len(run.test.unknown) == 16 and "16 out-of-set utterances" in finished.text


def test_a_back_end_that_cannot_learn_more_languages_still_gets_a_score(project):
    finished = write(project, others(length=200), phone_rows(length=200), picky=True).run(
        "--set", "seeds=[1, 2]"
    )
    (note,) = (note for note in finished.system("mine")["notes"] if "out-of-set" in note)
    assert note.startswith("mine could not learn the out-of-set languages, so")
    assert note.endswith("three languages only") and note in finished.text
    assert separation(harness.load_run(finished.folder).test, "mine") > 0.9


def test_an_open_condition_cuts_and_alters_the_unknown_trials_too(study):
    rows = audio_rows(study.folder, False, languages=OTHERS[:3], speakers=2, seed=5)
    write_rows(study.folder / "others.tsv", rows)
    study.run({"all": {}}, out_of_set=READER, augment="reverb")
    assert len(study.heard()) == 45 + 27 + 6 + 6 + 6  # and no test trial of an unknown language
    rough = NOISY | {"open_set": True, "cut_seconds": 1}
    finished = study.run(
        {"rough": rough}, out_of_set=READER, augment="reverb", seeds=[1, 2], refit=True
    )
    trials = harness.load_run(finished.folder).test
    assert finished.row("ridge", "rough")["utterances"] == 18 + 12
    assert all(id.endswith("@effects=rough") for id in trials.unknown)
    assert np.isfinite(trials.out_of_set["ridge"]).all() and len(trials.out_of_set["ridge"]) == 2


def test_a_score_file_may_have_all_the_unknown_trials_or_none(project):
    first = write(project, systems={"lm": LM}).run()
    rows = [r for part in ("", "dev") for r in read_rows(first.folder / part / "scores/lm.tsv")]
    write_rows(project.folder / "open.tsv", rows)
    write_rows(project.folder / "closed.tsv", [row for row in rows if "@" not in row["id"]])
    systems = {name: {"scores": f"{name}.tsv"} for name in ("open", "closed")}
    finished = write(project, systems=systems).run()
    assert [finished.row(name, "open")["utterances"] for name in systems] == [56, 0]
    assert finished.row("open")["eer"] == finished.row("closed")["eer"]
    assert separation(harness.load_run(finished.folder).test, "open") > 0.7


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        (
            {"out_of_set": None, "conditions": {"o": {"open_set": True}}},
            "needs the suite's `out_of_set`",
        ),
        ({"out_of_set": ["fi", "hu"]}, "it needs 3 languages or more"),
        ({"out_of_set": ["fi", "hu", "jaa"]}, "the corpus has no 'jaa'. Did you mean 'ja'?"),
        ({"out_of_set": ["de"], "languages": ["de", "en"]}, "'de' is also in `languages`"),
        ({"out_of_set": "manifest"}, "pass --set out_of_set.root=PATH"),
        ({"out_of_set": [READER]}, "expected one reader, or a list"),
        ({"conditions": {"o": {"open_set": True, "corpus": READER}}}, "either corpus or open_set"),
    ],
)
def test_a_bad_open_set_is_refused(project, suite, said):
    assert said in " ".join(write(project, rows=phone_rows() + others(), **suite).refused().split())


@given(st.integers(3, 40), st.sampled_from([1, 3, 5, 10]))
def test_each_fold_calibrates_on_some_language_and_each_language_is_tested_once(count, folds):
    names = [f"l{n}" for n in range(count)]
    dealt = [deal_languages(names, k, folds) for k in range(folds)]
    assert all(
        sorted(fold) == sorted(names) and {"train", "dev"} <= {*fold.values()} for fold in dealt
    )
    tested = [name for fold in dealt for name, split in fold.items() if split == "test"]
    assert tested and len(set(tested)) == len(tested) and (folds == 1 or len(tested) == count)


@pytest.mark.parametrize(
    ("speaker", "where"), [({}, {"where": {"native": True}}), ({"speaker": "de-0"}, {})]
)
def test_an_open_condition_with_no_unknown_trial_is_refused(project, speaker, where):
    rows = [row | {"native": "True"} for row in phone_rows()]
    unknown = [row | speaker if row["language"] in ("sw", "tr") else row for row in others()]
    write(project, unknown, rows, conditions={"o": {"open_set": True} | where})
    assert "conditions.o: it is open, but has no out-of-set trial" in project.refused()


def test_a_condition_with_its_own_corpus_changes_no_open_figure(project):
    theirs = [
        row | {"speaker": f"{name}-0"}
        for row, name in zip(phone_rows(speakers=1, each=2, seed=9), OTHERS, strict=True)
    ]
    write_rows(project.folder / "theirs.tsv", theirs)
    conditions = {"open": {"open_set": True}}
    before = write(project, conditions=conditions).run()
    conditions["theirs"] = {"corpus": {"use": "manifest", "root": "theirs.tsv"}}
    after = write(project, conditions=conditions).run()
    assert before.scores("mine").items() < after.scores("mine").items()


def test_the_report_names_unknown_languages_that_a_front_end_could_learn_from(project):
    extra = [
        row | {"split": "recognizer", "speaker": "someone"}
        for row in phone_rows(("sw",), 1, seed=3)
    ]
    write(project, rows=phone_rows() + extra)
    assert "may have learnt from other speakers of: sw." in project.run().text
    assert "Test has" not in project.run("--set", "conditions={all: {}}").text


def test_unknown_languages_too_short_to_cut_are_calibrated_whole_with_the_same_effects(study):
    rows = audio_rows(study.folder, False, languages=OTHERS[:3], speakers=2, seed=5)
    for row in rows:
        if row["language"] != "fi":  # the one that is tested
            samples, rate = soundfile.read(study.folder / row["path"])
            soundfile.write(study.folder / row["path"], samples[:rate], rate)
    write_rows(study.folder / "others.tsv", rows)
    rough = NOISY | {"open_set": True, "cut_seconds": 2}
    dev = harness.load_run(study.run({"rough": rough}, out_of_set=READER).folder).dev
    whole = [id for id in dev.ids if id.endswith("@effects=rough") and "@2s" not in id]
    assert sum(id in dev.unknown for id in whole) == 6 and len(whole) == 6 + 9


def test_every_folds_unknown_training_languages_need_the_front_ends_signal(study):
    rows = audio_rows(study.folder, False, languages=("hu", "ja", "sw"), speakers=1, seed=5)
    # The first fold tests fi, and both others train on it.
    write_rows(study.folder / "others.tsv", rows + phone_rows(("fi",), 1))
    study.write({"all": {}}, out_of_set=READER, folds=3)
    assert "takes audio, which" in study.project.refused()
