import json
import subprocess
import sys
from importlib import metadata

import numpy as np
import pytest
import soxr
from click.testing import CliRunner

import harness
from builders import REPOSITORY, Finished, cli
from harness_corpora import CommonVoice
from harness_neural import (
    CtcPhones,
    WhisperChoice,
    WhisperEmbedding,
    WhisperLanguages,
    WhisperPhones,
    WhisperSummary,
)
from harness_neural.ctc import best_path
from voice_folders import first_clips

REASON = 'needs the extra: pip install -e ".[neural]"'
torch = pytest.importorskip("torch", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)
TINY, WAV2VEC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def corpus(shared):
    return CommonVoice(shared / "speech" / "eval").read().utterances


def clip(corpus, language):
    return harness.read_audio(next(u for u in corpus if u.language == language).audio, 8000)


@pytest.fixture(scope="module")
def other_whisper(tmp_path_factory):
    """A folder with a very small Whisper of random weights, which names no languages."""
    folder = tmp_path_factory.mktemp("whisper")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    options = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
    config = transformers.WhisperConfig(d_model=16, **options)
    transformers.WhisperForConditionalGeneration(config).save_pretrained(folder)
    transformers.WhisperFeatureExtractor().save_pretrained(folder)
    return folder


def test_importing_the_plugin_leaves_torch_alone():
    code = "import sys, harness_neural; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "name",
    ["whisper-embedding", "whisper-summary", "whisper-phones", "whisper-choice", "guided-ridge"],
)
def test_the_stages_keep_the_contract(name):
    harness.check_stage(name)


def test_zero_shot_is_the_detection_of_transformers(corpus):
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    network = transformers.WhisperForConditionalGeneration.from_pretrained(TINY)
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(TINY)
    tokens = network.generation_config.lang_to_id
    samples = clip(corpus, "zh-CN")
    mel = extractor(soxr.resample(samples, 8000, 16000), sampling_rate=16000, return_tensors="pt")
    logits = []
    network.proj_out.register_forward_hook(lambda _, __, out: logits.append(out[0, -1].clone()))
    detected = network.detect_language(mel.input_features).item()

    scores = np.array(WhisperLanguages().transform([samples]))
    assert tokens[f"<|{list(LANGUAGES)[scores.argmax()]}|>"] == detected
    names = {
        "English": "en",
        "de": "de",
        "farsi": "fa",
        "mandarin": "zh",
        "mine": "ja",
        "zh-CN": "zh",
    }
    choice = WhisperChoice({"mine": "ja"}).fit(scores, np.array(list(names)))
    expected = logits[0][[tokens[f"<|{code}|>"] for code in names.values()]].numpy()
    assert np.ptp(choice.decision_function(scores)[0] - expected) < 1e-3
    assert "mandarin, zh-CN" in choice.notes_[0]


def test_a_language_that_whisper_lacks_is_named():
    with pytest.raises(harness.InputError, match=r"called eo, yue\. Give its code"):
        WhisperChoice().fit(np.zeros((3, 99)), np.array(["en", "eo", "yue"]))


def test_the_short_pass_is_the_real_one_when_it_skips_no_padding(corpus):
    network = transformers.WhisperModel.from_pretrained(TINY)
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(TINY)
    samples = np.resize(soxr.resample(clip(corpus, "de"), 8000, 16000), (1500 - 48) * 320)
    mel = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.no_grad():
        real = network(
            mel, decoder_input_ids=torch.tensor([[network.config.decoder_start_token_id]])
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("harness_neural.whisper.LONGEST_PART", 30)
        (embedding,) = WhisperEmbedding(sample_rate=16000).transform([samples])
    assert embedding[-384:] == pytest.approx(real.last_hidden_state[0, 0].numpy(), abs=1e-2)


def test_the_embedding_is_what_the_layers_of_transformers_give_on_the_kept_frames(corpus):
    network = transformers.WhisperModel.from_pretrained(TINY).requires_grad_(False)
    encoder, decoder = network.encoder, network.decoder
    samples = soxr.resample(clip(corpus, "de"), 8000, 16000)[: 100 * 320]
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(TINY)
    padded = np.pad(samples, (0, 48 * 320))
    mel = extractor(padded, sampling_rate=16000, padding="longest", return_tensors="pt")
    places = [*range(116), *(int(116 + 85.5 * (n + 0.5)) for n in range(16)), *range(1484, 1500)]
    bias = torch.zeros(1, 1, 1, 148)
    bias[..., 116:132] = np.log(85.5) / 2

    gelu, expected = torch.nn.functional.gelu, []
    hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features)))).mT
    hidden = hidden + encoder.embed_positions.weight[places]
    for layer in encoder.layers:
        hidden = layer(hidden, bias)
        frames = torch.nn.functional.layer_norm(hidden[0, :100], [384])
        expected.append(frames.mean(0))
    state = decoder.embed_tokens.weight[network.config.decoder_start_token_id]
    state = (state + decoder.embed_positions.weight[0])[None, None]
    for layer in decoder.layers:
        state = layer(state, None, encoder.layer_norm(hidden), encoder_attention_mask=bias)
        expected.append(state[0, 0])
    expected[-1] = decoder.layer_norm(expected[-1])
    (found,) = WhisperEmbedding(sample_rate=16000).transform([samples])
    assert found == pytest.approx(torch.cat(expected).numpy(), abs=2e-3)


def test_int8_moves_an_embedding_little_and_other_clips_do_not_move_it(corpus):
    signals = [harness.read_audio(u.audio, 8000)[:16000] for u in corpus[::48]]
    exact = np.array(WhisperEmbedding().transform(signals))
    rounded = np.array(WhisperEmbedding(precision="int8").transform(signals))
    assert 0.01 < np.sqrt(np.mean(((rounded - exact) / exact.std(axis=0)) ** 2)) < 0.2
    for index in (3, 17):
        (alone,) = WhisperEmbedding(precision="int8").transform([signals[index]])
        assert alone == pytest.approx(rounded[index], abs=1e-4)


def test_a_long_recording_gets_the_mean_of_its_parts(other_whisper):
    first, second = np.random.default_rng(0).normal(size=(2, 15 * 16000)).astype(np.float32)
    second[:100_000] = 0
    signals = [*[first[:1600]] * 15, np.concatenate([first, second]), first, second]
    *_, whole, one, two = WhisperEmbedding(folder=other_whisper, sample_rate=16000).transform(
        signals
    )
    assert whole == pytest.approx((one + two) / 2, abs=1e-6) and whole != pytest.approx(
        one, abs=1e-5
    )


def test_any_length_gives_finite_outputs(other_whisper):
    signals = [np.zeros(n, np.float32) for n in (0, 1, 28 * 8000, 61 * 8000)]
    vectors = np.array(WhisperEmbedding(folder=other_whisper).transform(signals))
    assert vectors.shape == (4, 32) and np.isfinite(vectors).all()
    assert np.isfinite(WhisperLanguages().transform(signals[::3])).all()
    assert np.isfinite(WhisperSummary().transform([*signals[:3], signals[2][:161]])).all()


def test_wrong_checkpoints_are_named(other_whisper, tmp_path):
    signals = [np.ones(800, np.float32)]
    with pytest.raises(harness.InputError, match="multilingual"):
        WhisperLanguages(folder=other_whisper).transform(signals)
    with pytest.raises(harness.InputError, match="not a Whisper one"):
        WhisperEmbedding(WAV2VEC).transform(signals)
    with pytest.raises(harness.InputError, match=r"python -m harness_neural\.build"):
        WhisperPhones(folder=other_whisper).fit([])

    network = transformers.WhisperForConditionalGeneration.from_pretrained(other_whisper)
    network.config.save_pretrained(tmp_path)
    torch.save(network.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(harness.InputError, match=r"cannot load.*safetensors"):
        WhisperEmbedding(folder=tmp_path).transform(signals)


def test_build_gives_a_classifier_for_another_checkpoint(other_whisper, shared, corpus, tmp_path):
    from harness_neural import build

    training = first_clips(shared / "speech" / "recognizer-training", tmp_path / "cv", ["fi"], 8)
    arguments = [training, tmp_path / "mine.npz", "--model", other_whisper]
    result = CliRunner().invoke(build.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    front_end = WhisperPhones(folder=other_whisper, classifier=tmp_path / "mine.npz").fit([])
    samples = clip(corpus, "de")
    (found,) = front_end.transform([samples])
    assert found.times[-1, 1] == pytest.approx(len(samples) / 8000, abs=0.03)


def test_the_shipped_classifier_heard_no_speaker_of_eval(corpus):
    heard = WhisperPhones().heard_speakers([])
    assert len(heard) > 800 and not heard & {harness.speaker_hash(u.speaker) for u in corpus}


def test_the_best_path_joins_repeats_unless_a_blank_parts_them():
    inventory = harness.Inventory(("a", "b"), harness.Alphabet("other"))
    frames = np.log(np.eye(3)[[1, 0, 0, 1, 0, 2]] * 0.7 + 0.1)
    found = best_path(frames, 1, inventory, 6.0)
    assert found.symbols == ["a", "a", "b"] and found.times.tolist() == [[1, 3], [4, 5], [5, 6]]
    assert found.posteriors()[0] == pytest.approx([8 / 9, 1 / 9])
    assert not len(best_path(frames[:1], 1, inventory, 1.0))


def test_ctc_spells_what_the_pipeline_of_transformers_does(corpus):
    samples = clip(corpus, "en")
    recognise = transformers.pipeline("automatic-speech-recognition", WAV2VEC)
    words = recognise(soxr.resample(samples, 8000, 16000))["text"].split()
    found, short = CtcPhones().transform([samples, samples[:5]])
    assert len(words) > 2 and "".join(found.symbols).replace("|", " ").split() == words
    assert (
        "".join(found.speech().symbols) == "".join(words) and np.isfinite(short.posteriors()).all()
    )


def test_ctc_takes_a_phone_model_from_a_folder(tmp_path):
    vocabulary = ["<pad>", "<s>", "</s>", "<unk>", "a", "tʃ", "ŋ"]
    (tmp_path / "vocab.json").write_text(json.dumps({s: n for n, s in enumerate(vocabulary)}))
    tokenizer = {"tokenizer_class": "Wav2Vec2PhonemeCTCTokenizer", "do_phonemize": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(tokenizer))
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "intermediate_size": 8, "conv_dim": [8] * 7}
    config = transformers.Wav2Vec2Config(vocab_size=7, **sizes)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    harness.check_stage({"use": "ctc", "folder": str(tmp_path)})
    (found,) = CtcPhones(folder=tmp_path, ipa=True).transform([np.ones(800, np.float32)])
    assert list(found.inventory.alphabet.ipa) == ["a", "tʃ", "ŋ"]


def test_the_neural_suite_runs_on_real_speech(tmp_path, shared):
    corpus = first_clips(shared / "speech" / "eval", tmp_path / "cv", ["de", "zh-CN"], 9)
    options = ["--corpus", corpus, "--out", tmp_path / "out", "--cache", tmp_path / "cache"]
    cli("run", REPOSITORY / "suites" / "neural.yaml", *options, "--jobs", 1, "--set", "folds=3")
    finished = Finished(tmp_path / "out")
    for system in ("whisper-zero-shot", "whisper-embedding", "fast", "best"):
        assert finished.row(system)["eer"] < 0.2
    assert finished.results["versions"]["transformers"] == transformers.__version__
    assert finished.results["versions"]["torch"] == metadata.version("torch")
    assert "onnxruntime" in finished.results["versions"]
    clips = [min((corpus / locale / "clips").iterdir()) for locale in ("de", "zh-CN")]
    answers = cli("identify", finished.folder, *clips, "--system", "fast", "--json", "--jobs", 1)
    assert [answer["language"] for answer in json.loads(answers.stdout)] == ["de", "zh-CN"]
