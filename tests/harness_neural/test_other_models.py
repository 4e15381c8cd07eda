"""Small random models of transformers, each saved by the library and compared with its own pass."""

import json
import shutil
from fractions import Fraction

import numpy as np
import pytest
import soxr
from scipy.special import log_softmax

import harness
from builders import audio_rows, cli
from harness_neural import AudioClassifier, Encoder

REASON = 'needs the extra: pip install -e ".[neural]"'
torch = pytest.importorskip("torch", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)

LAYERS = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
LAYERS |= {"intermediate_size": 16, "initializer_range": 0.2}
WAVES = LAYERS | {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 4}
WAVES |= {"num_conv_pos_embedding_groups": 2}
XLS_R = WAVES | {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
WHISPER = {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
EXTRACTORS = {
    "Wav2Vec2Bert": "SeamlessM4TFeatureExtractor",
    "Whisper": "WhisperFeatureExtractor",
    "AST": "ASTFeatureExtractor",
}
LABELS = ["cmn", "spa", "fas", "eng", "ara", "deu", "fra", "jpn", "tam", "vie", "tha", "rus"]


def save(folder, family, head, **options):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**options)
    network = getattr(transformers, family + head)(config).eval().requires_grad_(False)
    extractor = getattr(transformers, EXTRACTORS.get(family, "Wav2Vec2FeatureExtractor"))()
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)

    def forward(samples, **asked):
        return network(**extractor(samples, sampling_rate=16000, return_tensors="pt"), **asked)

    return forward


def noise(seconds, rate=16000):
    count = round(seconds * rate)
    return (np.random.default_rng(0).normal(0, 0.1, count) * np.linspace(0, 1, count)).astype("f")


@pytest.fixture(scope="module")
def mms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mms")
    labels = dict(enumerate(LABELS))
    return folder, save(folder, "Wav2Vec2", "ForSequenceClassification", id2label=labels, **XLS_R)


@pytest.mark.parametrize(
    ("family", "head", "options"),
    [
        ("Wav2Vec2", "ForCTC", WAVES),
        ("Wav2Vec2", "ForPreTraining", XLS_R),
        ("Hubert", "Model", XLS_R),
        ("WavLM", "Model", WAVES),
        ("Data2VecAudio", "Model", WAVES),
        ("Wav2Vec2Conformer", "Model", WAVES),
        ("Wav2Vec2Bert", "Model", LAYERS | {"add_adapter": True}),
    ],
)
def test_the_layers_are_those_of_the_whole_network(tmp_path, family, head, options):
    forward, samples = save(tmp_path, family, head, **options), noise(0.5, 8000)
    states = forward(soxr.resample(samples, 8000, 16000), output_hidden_states=True).hidden_states
    for layers, numbers in ((None, [2]), (0, [0]), ([3, 1], [3, 1])):
        encoder = Encoder(folder=tmp_path, layers=layers, pooling="frames")
        frames, shortest = encoder.transform([samples, samples[:3]])
        np.testing.assert_allclose(frames, np.hstack([states[n][0] for n in numbers]), atol=1e-4)
        assert len(shortest) and np.isfinite(shortest).all()


def test_later_layers_do_not_run(mms):
    ran = []
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, *_: ran.append(type(module).__name__)
    ):
        Encoder(folder=mms[0], layers=1).transform([noise(0.2)])
    assert sum("EncoderLayer" in name for name in ran) == 1


def test_a_long_recording_is_pooled_over_the_frames_of_its_parts(mms):
    (folder, forward), samples = mms, noise(31)
    states = [
        forward(half, output_hidden_states=True).hidden_states for half in np.split(samples, 2)
    ]
    frames = np.concatenate([one[2][0] for one in states])
    for pooling, expected in {
        "frames": frames,
        "mean": frames.mean(0),
        "mean-std": np.r_[frames.mean(0), frames.std(0)],
    }.items():
        (found,) = Encoder(folder=folder, sample_rate=16000, pooling=pooling).transform([samples])
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:At least one mel filter")
@pytest.mark.parametrize(
    ("family", "head", "options", "too_long"),
    [
        ("Wav2Vec2", "ForSequenceClassification", XLS_R, 31),
        ("Whisper", "ForAudioClassification", WHISPER | {"init_std": 0.2}, 31),
        ("AST", "ForAudioClassification", LAYERS | {"num_hidden_layers": 1}, 11),
    ],
)
def test_the_scores_are_the_classifiers_own(tmp_path, family, head, options, too_long):
    forward = save(tmp_path, family, head, id2label=dict(enumerate(LABELS)), **options)
    classifier, short, long = (
        AudioClassifier(folder=tmp_path, sample_rate=16000),
        noise(1),
        noise(too_long),
    )
    halves = np.mean([forward(half).logits[0] for half in np.split(long, 2)], axis=0)
    expected = log_softmax([forward(short).logits[0], halves], axis=1)
    np.testing.assert_allclose(classifier.transform([short, long]), expected, atol=1e-4)
    assert classifier.score_labels() == LABELS


@pytest.mark.parametrize(
    "stage", [{"use": "audio-classifier"}, {"use": "encoder", "pooling": "frames"}]
)
def test_the_stages_keep_the_contract(mms, stage):
    harness.check_stage(stage | {"folder": str(mms[0])})


def test_a_bin_file_gives_its_weights_and_no_other_object(mms, tmp_path):
    from safetensors.torch import load_file

    shutil.copytree(mms[0], tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    weights, file = load_file(mms[0] / "model.safetensors"), tmp_path / "model/pytorch_model.bin"
    torch.save(weights, file)
    for stage in (Encoder, AudioClassifier):
        first, second = (stage(folder=f).transform([noise(0.2)]) for f in (mms[0], file.parent))
        np.testing.assert_allclose(first, second, atol=1e-6)
    torch.save(weights | {"more": Fraction(1, 2)}, file)
    with pytest.raises(harness.InputError, match="more than weights"):
        Encoder(folder=file.parent).transform([noise(0.2)])


def write(project, front_end, back_end="zero-shot", languages=("de", "en", "zh-CN"), **suite):
    rows = audio_rows(project.folder, labelled=False, languages=languages, each=1, length=4)
    systems = {"s": {"front_end": front_end, "back_end": back_end}}
    return project.write(rows, systems=systems, speech_detection=False, **suite)


def test_zero_shot_runs_in_an_open_set_and_identifies(project, mms):
    unknown = ["eo", "kab", "mine"]
    write(
        project,
        {"use": "audio-classifier", "model": str(mms[0])},
        languages=("de", "en", "zh-CN", *unknown),
        out_of_set=unknown,
        conditions={"open": {"open_set": True}},
    )
    run = project.run()
    assert run.row("s", "open")["unknown_rejected"] is not None
    assert '["zh-CN", "cmn"]' in json.dumps(run.results)
    said = cli("identify", run.folder, project.folder / "de-0-0.wav", "--json", "--jobs", 1).stdout
    assert json.loads(said)[0]["status"] in ("language", "unknown")
    assert not project.run().worked


@pytest.mark.parametrize(
    ("front_end", "back_end", "cause"),
    [
        ({"use": "audio-classifier"}, "zero-shot", "called eo, kab. Give its code"),
        ({"use": "encoder"}, "zero-shot", "after a front-end that scores languages"),
        ({"use": "encoder", "layers": [1, 4]}, "ridge", "has 3, so there is no layer 4"),
        ({"use": "encoder", "pooling": "frames"}, "ridge", "'encoder' gives frames, but 'ridge'"),
    ],
)
def test_a_mistake_is_refused_with_no_weights_and_no_sound(
    project, mms, front_end, back_end, cause
):
    (project.folder / "model").mkdir()
    shutil.copy(mms[0] / "config.json", project.folder / "model")
    write(project, front_end | {"folder": "model"}, back_end, ("en", "eo", "kab"))
    for sound in project.folder.glob("*.wav"):
        sound.write_text("not sound")
    for options in ([], ["--dry-run"]):
        assert cause in " ".join(project.refused(*options).split())


@pytest.mark.parametrize(
    ("stage", "config", "cause"),
    [
        (Encoder, {"model_type": "whisper"}, "whisper-embedding"),
        (Encoder, {"model_type": "bert", "num_hidden_layers": 2}, "no speech encoder"),
        (AudioClassifier, {"architectures": ["Wav2Vec2ForCTC"]}, "not a classifier"),
    ],
)
def test_a_model_of_another_kind_is_refused(tmp_path, stage, config, cause):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(harness.InputError, match=cause):
        stage(folder=tmp_path).check_before_run(["de", "en"])
