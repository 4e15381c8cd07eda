"""Training the baselines, and a user's own module."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import harness
from builders import LANGUAGES, SYMBOLS, audio_rows, speak
from harness_classifiers import RidgeClassifier
from harness_networks import Classifier, Ecapa, XVector, stages

torch = pytest.importorskip("torch")

from harness_networks import training, validation  # noqa: E402

PLUGIN = """
from torch import nn
import harness
from harness_networks import Classifier

class Net(nn.Module):
    def __init__(self, dimensions, languages):
        super().__init__()
        self.frames = nn.Sequential(nn.Conv1d(dimensions, 8, 9), nn.BatchNorm1d(8), nn.Dropout(0.2))
        self.scores = nn.Linear(8, languages)

    def forward(self, frames):
        return self.scores(self.frames(frames.transpose(1, 2)).mean(dim=2))

class Mine(Classifier):
    def network(self, dimensions, languages):
        return Net(dimensions, languages)

@harness.hookimpl
def harness_back_ends():
    return {"mine": Mine}
"""


def corpus(count, seed):
    """Only the order of the frames tells the languages apart well."""
    rng, languages = np.random.default_rng(seed), np.array(LANGUAGES * count)
    return [np.eye(len(SYMBOLS))[speak(name, rng, 120)] for name in languages], languages


class Small(Classifier):
    def network(self, dimensions, languages):
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(dimensions * 120, languages))


@pytest.fixture(scope="module", params=[XVector, Ecapa])
def fitted(request):
    stage = request.param(
        channels=16, epochs=5, crop=40, batch_size=16, learning_rate=0.02, masking=0
    )
    with harness.Workers(jobs=1).active():
        return clone(make_pipeline(stage, RidgeClassifier())).fit(*corpus(16, seed=0))


def test_a_baseline_learns_the_languages(fitted):
    assert fitted.score(*corpus(10, seed=1)) > 0.8


def test_a_vector_is_the_same_in_any_batch_and_of_any_length_finite(fitted, monkeypatch):
    monkeypatch.setattr(stages, "LONGEST", 120)
    stage, (utterances, _) = fitted[0], corpus(1, seed=2)
    unusual = [utterances[0][:1], np.zeros((50, len(SYMBOLS))), np.concatenate(utterances)]
    together = stage.transform(utterances + unusual)
    assert np.isfinite(together).all()
    assert np.array_equal(
        together[::-1], [stage.transform([u])[0] for u in (utterances + unusual)[::-1]]
    )
    np.testing.assert_allclose(together[-1], together[:3].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("name", ["x-vector", "ecapa"])
def test_a_baseline_keeps_the_contract(name):
    harness.check_stage({"use": name, "channels": 8, "epochs": 1, "crop": 10})


@pytest.mark.parametrize(("frames", "size"), [(200_000, 64), (5_000_000, 256), (10**8, 512)])
def test_the_default_width_suits_the_corpus_and_a_narrow_one_is_noted(frames, size):
    stage = XVector()
    stage.frames_ = frames
    assert stage.network(4)[-1].out_features == size and bool(stage.notes_) == (size < 512)


def test_a_few_minutes_of_speech_are_called_too_little_at_any_width():
    stage = XVector(channels=512)
    stage.frames_ = 20_000
    assert "too little speech" in stage.notes_[0]


def test_the_epoch_with_the_least_validation_loss_is_kept(monkeypatch):
    losses, seen = iter([0.9, 0.5, 0.7, 0.6]), []

    def judge(scores, truth):
        seen.append(scores)
        return next(losses), 0.0

    monkeypatch.setattr(validation, "loss_and_error", judge)
    held = harness.Validation(*corpus(1, seed=1), np.arange(3))
    stage = Small(epochs=4).fit(*corpus(2, seed=0), held)
    assert stage.best_epoch_ == 2 and stage.training_curve_["validation"] == [0.9, 0.5, 0.7, 0.6]
    kept = stage.decision_function(held.inputs)
    assert [np.array_equal(kept, scores) for scores in seen] == [False, True, False, False]


def test_training_leaves_torch_as_it_was_and_follows_the_seed():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (
        Small(epochs=1, seed=seed, threads=3).fit(*corpus(1, 0)).weights_["1.bias"]
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        ({}, lambda frames: frames[0], r"takes a \(frames, dimensions\) matrix"),
        ({}, lambda frames: frames * np.nan, "NaN or infinite"),
        ({"learning_rate": 1e30}, np.array, "Try a lower learning_rate"),
        ({"device": "cuda"}, np.array, "torch finds no GPU"),
    ],
)
def test_bad_input_is_explained(monkeypatch, options, change, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    utterances, languages = corpus(1, seed=0)
    with pytest.raises(harness.InputError, match=cause):
        Small(**options).fit(list(map(change, utterances)), languages)


def test_a_network_stopped_in_mid_epoch_resumes_to_the_same_scores_and_identifies(
    project, monkeypatch
):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    steps, step = [], training.Trainer._step

    def counted(*arguments):
        steps.append(None)
        if len(steps) == 9:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(training.Trainer, "_step", counted)
    (project.folder / "mine.py").write_text(PLUGIN)
    system = {"front_end": "filterbank", "back_end": {"use": "mine", "epochs": 3, "batch_size": 3}}
    rows = audio_rows(project.folder, labelled=False)
    project.write(rows, plugins=["mine.py"], systems={"mine": system})

    def run(**options):
        return harness.run_experiment(project.suite, jobs=1, **options)

    with pytest.raises(KeyboardInterrupt):
        run()
    resumed = run(out=project.folder / "run")
    assert len(steps) == 3 * 6 + 1
    whole = run(cache=project.folder / "new")
    assert np.array_equal(resumed.trials.scores["mine"], whole.trials.scores["mine"])
    assert resumed.results.systems[0].exhibits == whole.results.systems[0].exhibits != []
    (answer,) = harness.identify(
        project.folder / "run",
        [project.folder / rows[0]["path"]],
        plugins=[project.folder / "mine.py"],
        jobs=1,
    )
    assert answer.language in LANGUAGES
