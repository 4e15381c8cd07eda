import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from scipy.special import log_softmax

import harness
from builders import REPOSITORY, Finished, audio_rows, cli
from harness_corpora import CommonVoice
from harness_hybrid import MlpFrames, MlpPhones, build, features, network
from harness_hybrid.augment import perturb
from harness_hybrid.classifier import StateClassifier
from harness_upr import UniversalPhoneRecognizer
from voice_folders import first_clips


def speakers(folder):
    utterances = CommonVoice(folder, single_words=True).read().utterances
    return {harness.speaker_hash(u.speaker) for u in utterances}


@pytest.fixture(scope="module")
def speech(shared):
    utterances = CommonVoice(shared / "speech" / "eval").read().utterances
    return [harness.read_audio(u.audio, 8000) for u in utterances[::100]]


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((4, 5), (6, 4), (5, 3))]
    inputs, classes = rng.normal(size=(7, 3)), rng.integers(3, size=7)

    def loss():
        values = inputs
        for layer in layers:
            logits = values @ layer[:-1] + layer[-1]
            values = logits.clip(0)
        return -log_softmax(logits, axis=1)[range(7), classes].mean()

    for layer, gradient in zip(layers, network.gradients(layers, inputs, classes), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-7
            assert gradient[place] == pytest.approx((loss() - before) / 1e-7, abs=1e-4)
            layer[place] -= 1e-7


def test_training_learns_exclusive_or():
    inputs = np.random.default_rng(0).normal(size=(20_000, 2))
    classes = (inputs.prod(axis=1) > 0).astype(int)
    layers = network.train([2, 32, 2], [(inputs, classes)] * 15, 15)
    assert np.mean(network.activations(layers, inputs)[-1].argmax(axis=1) == classes) > 0.95


def test_the_speed_that_perturb_reports_is_the_one_that_moves_the_sound():
    click = np.zeros(16_000, np.float32)
    click[12_000] = 1
    for seed in range(10):
        samples, speed = perturb(click, np.random.default_rng(seed))
        assert samples.argmax() * speed == pytest.approx(12_000, abs=2)


def test_decoding_recovers_planted_phones_and_their_times_across_parts():
    inventory = harness.Inventory(("sil", "a", "s"), harness.Alphabet("ipa"))
    layer = 20 * np.eye(10, 9, dtype=np.float32)
    classifier = StateClassifier(inventory, [layer], np.zeros(9, np.float32), None, None, "", ())
    parts = [np.eye(9, dtype=np.float32)[c] for c in ([6, 7, 7, 8, 3, 4, 5], [0, 1, 2])]
    found = classifier.recognise(parts, repeat=2)
    assert found.symbols == ["s", "a", "sil"] and found.posteriors().argmax(1).tolist() == [2, 1, 0]
    assert found.times == pytest.approx(np.array([[0, 0.08], [0.08, 0.14], [0.14, 0.2]]))


def test_a_long_recording_is_cut_into_parts_that_change_no_frame(speech, monkeypatch):
    (whole,) = features.stacked_mfcc(speech[0])
    monkeypatch.setattr(features, "LONGEST_SEARCH", 50)
    parts = list(features.stacked_mfcc(speech[0]))
    assert max(map(len, parts)) <= 50 and np.array_equal(np.concatenate(parts), whole)


def test_the_shipped_network_often_hears_the_phone_that_the_gmm_hears(speech):
    gmm, mlp = (cls().fit([]).transform(speech) for cls in (UniversalPhoneRecognizer, MlpPhones))
    agreed = [
        b.symbols[np.searchsorted(b.times[:, 1], middle)] == symbol
        for a, b in zip(gmm, mlp, strict=True)
        for symbol, middle in zip(a.speech().symbols, a.speech().times.mean(axis=1), strict=True)
    ]
    assert np.mean(agreed) > 0.25  # of 68 phones


@pytest.mark.parametrize("front_end", [MlpPhones, MlpFrames])
def test_silence_and_nothing_give_nothing(front_end):
    outputs = front_end().fit([]).transform([np.zeros(n, np.float32) for n in (0, 8000)])
    assert list(map(len, outputs)) == [0, 0]


def test_the_shipped_network_names_its_speakers_and_none_is_in_eval(shared):
    heard = MlpPhones().heard_speakers([])
    assert len(heard) > 800 and not heard & speakers(shared / "speech" / "eval")
    assert heard <= speakers(shared / "speech" / "recognizer-training")


def test_a_file_that_is_no_classifier_is_named(project):
    (project.folder / "bad.npz").write_text("not one")
    rows = audio_rows(project.folder, labelled=False, each=1)
    project.write(rows, front_end={"use": "mlp-phones", "classifier": "bad.npz"})
    assert "not a saved phone classifier" in " ".join(project.refused().split())


def test_build_leaves_out_excluded_speakers_and_its_file_decodes(tmp_path, shared, speech):
    source, out = shared / "speech" / "recognizer-training", tmp_path / "mine.npz"
    training = first_clips(source, tmp_path / "training", ["fi"], 12)
    other = first_clips(source, tmp_path / "other", ["fi"], 2)
    arguments = [training, out, "--exclude", other, "--epochs", 2]
    result = CliRunner().invoke(build.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert MlpPhones(out).heard_speakers([]) == speakers(training) - speakers(other)
    assert np.isfinite(MlpPhones(out).fit([]).transform(speech[:1])[0].posteriors()).all()


@pytest.mark.parametrize("name", ["extended", "neural"])
def test_the_suites_keep_the_protocol_and_the_baseline_of_commonvoice(name):
    base, suite = (
        yaml.safe_load((REPOSITORY / "suites" / f"{n}.yaml").read_text())
        for n in ("commonvoice", name)
    )
    assert (suite["corpus"], suite["folds"]) == (base["corpus"], base["folds"])
    assert name == "neural" or suite["systems"]["upr-vsm"] == base["systems"]["upr-vsm"]


def test_the_extended_suite_runs_on_real_speech(tmp_path, shared):
    corpus = first_clips(shared / "speech" / "eval", tmp_path / "cv", ["de", "es", "zh-CN"], 25)
    options = ["--corpus", corpus, "--out", tmp_path / "out", "--cache", tmp_path / "cache"]
    cli("run", REPOSITORY / "suites" / "extended.yaml", *options, "--jobs", 1, "--set", "folds=3")
    finished = Finished(tmp_path / "out")
    assert finished.row("best")["eer"] < min(0.25, finished.row("upr-vsm")["eer"])
