"""A `fit` that asks for `validation` gets held-out training speakers, and nobody else."""

import json
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from builders import audio_rows, phone_rows
from harness.stages.validation import held_out

PLUGIN = """
import json, pathlib
import numpy as np
import harness

def log(**seen):
    with pathlib.Path(__file__).with_name("seen.jsonl").open("a") as file:
        print(json.dumps(seen), file=file)

def named(inputs):
    return [" ".join(x.symbols) if isinstance(x, harness.Phones) else str(x) for x in inputs]

class Watched:
    def __init__(self, validation_share: float = 0.25):
        self.validation_share = validation_share

    def fit(self, inputs, languages, groups, validation):
        log(stage=type(self).__name__, form=type(inputs).__name__,
            train=[*zip(named(inputs), languages, groups)],
            validation=(v := validation) and [*zip(named(v.inputs), v.languages, v.groups)])
        self.classes_ = np.unique(languages)
        self.training_curve_ = {"<training>": [3, 2, np.float32(1)], "validation": [3, 2.5, 2.75]}

    def fit_transform(self, inputs, languages):
        raise AssertionError("this would keep the validation speakers from the next stage")

    def transform(self, inputs):
        if isinstance(inputs, np.ndarray):
            return inputs
        return np.array([np.bincount(u.ids, minlength=8) / len(u.ids) for u in inputs])

class Judge(Watched):
    def decision_function(self, vectors):
        return vectors[:, :len(self.classes_)] * 1.0

class Plain(Judge):
    def fit(self, vectors, languages, groups):
        super().fit(vectors, languages, groups, None)

class Levels:
    def transform(self, signals):
        return [np.array([x.std(), x[:9].sum(), x[9:99].sum()]) for x in signals]

class Opaque:
    def fit(self, inputs, languages):
        pass

    def transform(self, inputs):
        return object()

@harness.hookimpl
def harness_front_ends():
    return {"levels": Levels}

@harness.hookimpl
def harness_representations():
    return {"watched": Watched, "opaque": Opaque}

@harness.hookimpl
def harness_back_ends():
    return {"judge": Judge, "plain": Plain}
"""


@pytest.fixture
def run(project):
    """Gives the run's results, and what each `fit` saw."""
    (project.folder / "mine.py").write_text(PLUGIN)
    log = project.folder / "seen.jsonl"

    def run(rows, system=None, out=None, **suite):
        system = {"representation": "watched", "back_end": "plain"} | (system or {})
        log.write_text("")
        project.write(rows, plugins=["mine.py"], systems={"mine": system}, **suite)
        results = harness.run_experiment(
            project.suite, cache=tempfile.mkdtemp(dir=project.folder), jobs=1, out=out
        ).results
        return results, [json.loads(line) for line in log.read_text().splitlines()]

    return run


def speakers(seen):
    return {speaker for *_, speaker in seen}


def test_validation_is_whole_training_speakers_and_the_next_stage_gets_them_back(run):
    rows = phone_rows(speakers=20)
    _, (first, second) = run(rows)
    training = [[r["phones"], r["language"], r["speaker"]] for r in rows if r["split"] == "train"]
    assert sorted(first["train"] + first["validation"]) == sorted(training)
    assert not speakers(first["train"]) & speakers(first["validation"])
    assert sorted(s[:2] for s in speakers(first["validation"])) == sorted(["de", "en", "es"] * 3)
    assert first["form"] == "LazySequence" and len(second["train"]) == len(training)


def test_augmented_copies_go_with_their_speaker(run, project):
    system = {"front_end": "levels", "augment": [["noise"], ["speed"]]}
    _, (first, _) = run(audio_rows(project.folder, labelled=False), system)
    assert not speakers(first["train"]) & speakers(first["validation"])
    assert (len(first["train"]), len(first["validation"]), first["form"]) == (54, 27, "ndarray")


def test_with_no_speakers_a_recording_and_all_its_copies_stay_together(run, project):
    rows = [r | {"speaker": ""} for r in audio_rows(project.folder, labelled=False)]
    results, (first, _) = run(rows, {"front_end": "levels", "augment": [["noise"]]})
    assert not speakers(first["train"]) & speakers(first["validation"])
    assert len(first["validation"]) == 2 * len(speakers(first["validation"])) > 0
    assert "SPEAKERS UNKNOWN" in results.audit.marks


def test_the_seed_chooses_the_speakers(run):
    def chosen(seeds):
        _, seen = run(phone_rows(speakers=20), seeds=seeds)
        return [speakers(fit["validation"]) for fit in seen if fit["stage"] == "Watched"]

    first, second = chosen([1, 2])
    assert first != second and chosen([2, 1]) == [second, first]


def test_a_back_end_that_validates_is_fitted_once_for_each_point(run):
    back_end = {"use": "judge", "validation_share": {"tune": [0.2, 0.4]}}
    _, seen = run(phone_rows(), {"back_end": back_end})
    assert [fit["stage"] for fit in seen] == ["Watched", "Judge", "Judge"]
    assert all(not speakers(fit["train"]) & speakers(fit["validation"]) for fit in seen)


def test_a_language_with_one_training_speaker_keeps_them_and_is_named(run):
    def alone_in(languages):
        rows = phone_rows()
        for row in rows:
            if row["language"] in languages and row["split"] == "train":
                row["speaker"] = row["language"]
        results, (first, _) = run(rows)
        return first["validation"], " ".join(results.systems[0].notes)

    validation, notes = alone_in(["es"])
    assert {language for _, language, _ in validation} == {"de", "en"}
    assert "watched was not validated on es" in notes
    validation, notes = alone_in(["de", "en", "es"])
    assert validation is None and "watched had no validation set" in notes


@pytest.mark.parametrize(
    ("representation", "cause"),
    [
        ({"use": "watched", "validation_share": 0.8}, "must be from 0 to 0.5, not 0.8"),
        (["opaque", "watched"], "must give a sequence or a matrix"),
    ],
)
def test_what_cannot_be_split_is_explained(run, representation, cause):
    with pytest.warns(UserWarning, match=cause):
        run(phone_rows(), {"representation": representation})


def test_the_training_curve_is_in_the_report(run, tmp_path):
    results, _ = run(phone_rows(), out=tmp_path / "run")
    (curve, _) = results.systems[0].exhibits
    assert curve.series["<training>"] == [(1, 3), (2, 2), (3, 1)]
    page = (tmp_path / "run" / "report.html").read_text()
    assert "Training curve: mine" in page and "&lt;training&gt;" in page


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12).map(str)), min_size=1),
    st.floats(0.01, 0.5),
    st.integers(0, 9),
)
def test_speakers_stay_whole_and_each_language_keeps_half(rows, share, seed):
    languages, names = map(np.array, zip(*rows, strict=True))
    is_held = held_out(languages, names, share, seed)
    assert not set(names[is_held]) & set(names[~is_held])
    assert all(is_held[languages == language].mean() <= 0.5 for language in languages)
    assert (held_out(languages[::-1], names[::-1], share, seed) == is_held[::-1]).all()


def test_a_speaker_who_says_most_of_a_language_is_left_to_train():
    names = ["talker"] * 45 + ["second"] * 40 + ["third"] * 15
    for seed in range(10):
        assert set(np.array(names)[held_out(["en"] * 100, names, 0.1, seed)]) == {"third"}
