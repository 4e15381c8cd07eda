"""A small random ECAPA in the layout of the VoxLingua107 one, against SpeechBrain's own loader."""

import shutil
import sys
import warnings
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest
import soxr

import harness
from builders import audio_rows, cli
from harness_neural import SpeechBrainClassifier

REASON = 'needs the extra: pip install -e ".[speechbrain]"'
torch = pytest.importorskip("torch", reason=REASON)
pytestmark = pytest.mark.skipif(not find_spec("speechbrain"), reason=REASON)

LABELS = ["de: German", "en: English", "iw: Hebrew", "jw: Javanese", "th: Thai", "zh: Chinese"]
HYPERPARAMS = """
pretrained_path: lab/elsewhere
n_mels: 20
out_n_neurons: 6
compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: !ref <n_mels>
    deltas: False
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: False
embedding_model: &network !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: !ref <n_mels>
    channels: [16, 16, 16, 16, 48]
    kernel_sizes: [5, 3, 3, 3, 1]
    dilations: [1, 2, 3, 4, 1]
    attention_channels: 8
    lin_neurons: 12
classifier: !new:speechbrain.lobes.models.Xvector.Classifier
    input_shape: [null, null, 12]
    activation: !name:torch.nn.LeakyReLU
    lin_blocks: 1
    lin_neurons: 16
    out_neurons: !ref <out_n_neurons>
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: *network
    classifier: !ref <classifier>
label_encoder: !new:speechbrain.dataio.encoder.CategoricalEncoder
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables:
        embedding_model: !ref <embedding_model>
        classifier: !ref <classifier>
        label_encoder: !ref <label_encoder>
    paths:
        embedding_model: !ref <pretrained_path>/embedding_model.ckpt
        classifier: !ref <pretrained_path>/classifier.ckpt
        label_encoder: !ref <pretrained_path>/label_encoder.txt
"""
GLOBAL = (
    HYPERPARAMS.replace("sentence", "global")
    .replace("loadables:", "loadables:\n        normalizer: !ref <mean_var_norm>")
    .replace("paths:", "paths:\n        normalizer: !ref <pretrained_path>/normalizer.ckpt")
)
SAMPLES = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


def save(folder, text):
    from hyperpyyaml import load_hyperpyyaml
    from speechbrain.utils.checkpoints import Checkpointer

    torch.manual_seed(0)
    made = load_hyperpyyaml(text)
    # One pass in training mode, so that each normalisation has statistics of its own.
    torch.nn.Sequential(*made["modules"].values())(torch.randn(4, 4000) * torch.rand(4, 4000))
    loadables = dict(made["pretrainer"].loadables)
    labels = loadables.pop("label_encoder")
    shutil.copytree(Checkpointer(folder / "saved", loadables).save_checkpoint().path, folder / "m")
    labels.update_from_iterable(LABELS)
    labels.save(folder / "m" / "label_encoder.txt")
    (folder / "m" / "hyperparams.yaml").write_text(text)
    return folder / "m"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save(tmp_path_factory.mktemp("ecapa"), HYPERPARAMS)


@pytest.fixture
def model(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


@pytest.mark.parametrize("text", [HYPERPARAMS, GLOBAL], ids=["sentence", "global"])
def test_the_scores_and_the_embedding_are_speechbrains_own(tmp_path, text):
    from speechbrain.inference.classifiers import EncoderClassifier

    folder = save(tmp_path, text)
    real = EncoderClassifier.from_hparams(str(folder), overrides={"pretrained_path": str(folder)})
    sound = torch.from_numpy(soxr.resample(SAMPLES, 8000, 16000))
    expected, _, _, (label,) = real.classify_batch(sound)
    classifier = SpeechBrainClassifier(folder=folder)
    (scores,) = classifier.transform([SAMPLES])
    np.testing.assert_allclose(scores, expected[0], atol=1e-4)
    assert classifier.score_labels() == LABELS and LABELS[scores.argmax()] == label
    long = np.resize(SAMPLES, 32 * 16000) * np.linspace(0, 1, 32 * 16000, dtype=np.float32)
    embedder = SpeechBrainClassifier(folder=folder, output="embedding", sample_rate=16000)
    halves = real.encode_batch(torch.from_numpy(long).reshape(2, -1))
    np.testing.assert_allclose(embedder.transform([long]), halves.mean(0), atol=1e-3)


def test_it_keeps_the_contract(saved):
    harness.check_stage({"use": "speechbrain", "folder": str(saved)})


def test_by_its_name_it_runs_and_identifies_and_refuses_before_the_weights(
    project, saved, monkeypatch
):
    commit, asked = "a" * 40, []
    shutil.copytree(saved, project.folder / commit)

    def download(model, name, revision):
        asked.append(name)
        assert model == "speechbrain/lang-id-voxlingua107-ecapa" and revision in ("main", commit)
        return str(project.folder / commit / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    rows = audio_rows(
        project.folder, labelled=False, languages=("he", "thai", "x"), each=1, length=4
    )
    systems = {"s": {"front_end": "speechbrain", "back_end": {"use": "zero-shot"}}}
    project.write(rows, systems=systems, speech_detection=False)
    assert "no language called x" in project.refused()
    assert set(asked) == {"hyperparams.yaml", "label_encoder.txt"}
    run = project.run("--set", "systems.s.back_end.codes={x: jv}")
    assert commit in (run.folder / "suite.yaml").read_text()
    assert "jw: Javanese" in str(run.results)
    said = cli("identify", run.folder, project.folder / "he-0-0.wav", "--json", "--jobs", 1).stdout
    assert '"status": "language"' in said


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("!name:torch.nn.LeakyReLU", "!apply:os.mkdir [RAN]", "asks for !apply:os.mkdir"),
        ("!name:torch.nn.LeakyReLU", "!name:os.mkdir [RAN]", "asks for !name:os.mkdir"),
        ("!name:torch.nn.LeakyReLU", "!!python/object/apply:os.mkdir [RAN]", "constructor"),
        ("n_mels: 20", "n_mels: !include:other.yaml", "asks for !include"),
        ("n_mels: 20", "n_mels: !ref <n_mels>", "no value for <n_mels>"),
        ("speechbrain.lobes.features.Fbank", "custom.Features", "asks for !new:custom.Features"),
        ("    classifier: !ref <classifier>\nlabel", "label", "has no classifier"),
        ("        classifier: !ref <classifier>\n", "", "no weights for its classifier"),
        ("lin_neurons: 16", "lin_neurons: 17", "classifier.ckpt does not fit"),
        ("lin_blocks: 1", "lin_blocks: 2", "classifier.ckpt lacks"),
    ],
)
def test_a_checkpoint_that_is_not_a_plain_network_is_refused(model, old, new, cause):
    new = new.replace("RAN", str(model / "ran"))
    (model / "hyperparams.yaml").write_text(HYPERPARAMS.replace(old, new))
    with pytest.raises(harness.InputError, match=cause):
        SpeechBrainClassifier(folder=model).transform([SAMPLES])
    assert not (model / "ran").exists()


def test_code_that_no_module_needs_is_passed_over(model, saved):
    (model / "hyperparams.yaml").write_text(f"seed: !apply:os.mkdir [{model}/ran]{HYPERPARAMS}")
    (model / "label_encoder.txt").rename(
        model / "label_encoder.ckpt"
    )  # as SpeechBrain downloads it
    first, second = (SpeechBrainClassifier(folder=folder) for folder in (model, saved))
    np.testing.assert_array_equal(first.transform([SAMPLES]), second.transform([SAMPLES]))
    assert first.score_labels() == LABELS and not (model / "ran").exists()


def test_loading_leaves_the_process_as_it_was(model):
    state = torch.get_rng_state()
    SpeechBrainClassifier(folder=model).transform([SAMPLES])
    assert torch.equal(state, torch.get_rng_state())
    theirs = [module for name, module in sys.modules.items() if name.startswith("speechbrain.")]
    with warnings.catch_warnings(action="ignore"):  # pickle looks for a function like this
        assert not any(hasattr(module, "a_function") for module in theirs)


def test_only_weights_are_unpickled(model):
    torch.save({"more": Fraction(1, 2)}, model / "classifier.ckpt")
    with pytest.raises(harness.InputError, match="holds more than weights"):
        SpeechBrainClassifier(folder=model).transform([SAMPLES])
