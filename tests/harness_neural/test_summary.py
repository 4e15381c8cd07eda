"""`whisper-summary` and `guided-ridge`, beside transformers and their plain definitions."""

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness_classifiers import RidgeClassifier
from harness_corpora import CommonVoice
from harness_neural import GuidedRidge, WhisperSummary
from harness_neural.pauses import without_pauses

TINY = "openai/whisper-tiny"


def bursts(*levels, seconds=0.5, rate=8000):
    noise = np.random.default_rng(0).normal(size=(len(levels), round(seconds * rate)))
    return (noise * np.array(levels)[:, None]).ravel().astype(np.float32)


@pytest.mark.parametrize("pause", [0, 1e-4, 3e-3])
def test_pauses_go_and_60_ms_stay_on_each_side_of_the_sound(pause):
    samples = bursts(pause, 0.1, pause, pause, 0.05, pause)
    expected = np.r_[samples[3520:8480], samples[15520:20480]]
    assert np.array_equal(without_pauses(samples, 8000), expected)


def test_hum_does_not_keep_a_pause_and_digital_silence_does_not_keep_a_hiss():
    samples = bursts(1e-4, 0.1, 1e-4, 1e-4)
    hum = 0.1 * np.sin(np.arange(len(samples)) * 2 * np.pi * 50 / 8000)
    assert len(without_pauses(samples + hum, 8000)) == 4960
    assert len(without_pauses(bursts(0, 0, 1e-3, 0.1, 1e-3), 8000)) == 4960


def test_nothing_goes_where_noise_would_hide_weak_speech():
    assert len(without_pauses(bursts(0.04, 0.1, 0.04, 0.04), 8000)) == 16000
    assert len(without_pauses(bursts(0.02, 0.1, 0.02, 0.02), 8000)) == 4960


@given(st.lists(st.sampled_from([0, 1e-3, 0.1]), min_size=1, max_size=9), st.integers(1, 900))
def test_the_loudest_frame_stays_at_any_level(levels, size):
    samples = bursts(*levels, seconds=size / 8000)
    kept = without_pauses(samples, 8000)
    assert 0 < len(kept) <= len(samples) and np.isin(kept, samples).all()
    assert np.array_equal(without_pauses(samples / 64, 8000), kept / 64)


def test_the_summary_is_what_transformers_gives_on_quicker_speech(shared):
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    first = CommonVoice(shared / "speech" / "eval").read().utterances[0]
    clip = harness.read_audio(first.audio, 8000)
    samples = soxr.resample(without_pauses(clip, 8000), 8000, 16000)
    count = -(-len(samples) // 384)
    assert count < 0.8 * len(clip) / 192

    network = transformers.WhisperForConditionalGeneration.from_pretrained(TINY)
    encoder, decoder = network.requires_grad_(False).model.encoder, network.model.decoder
    extractor = transformers.WhisperFeatureExtractor(hop_length=192)
    padded = np.pad(samples, (0, (count + 24) * 384 - len(samples)))
    mel = extractor(padded, sampling_rate=16000, padding="longest", return_tensors="pt")
    stride = (1492 - count - 8) / 8
    between = [int(count + 8 + stride * (n + 0.5)) for n in range(8)]
    places, bias = [*range(count + 8), *between, *range(1492, 1500)], torch.zeros(count + 24)
    bias[-16:-8] = np.log(stride) / 2

    gelu, frames = torch.nn.functional.gelu, []
    hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features)))).mT
    hidden = hidden + encoder.embed_positions.weight[places]
    for layer in encoder.layers:
        hidden = layer(hidden, bias[None, None, None])
        frames.append(torch.nn.functional.layer_norm(hidden[0, :count], [384]))
    state = decoder.embed_tokens.weight[network.config.decoder_start_token_id]
    state = (state + decoder.embed_positions.weight[0])[None, None]
    for layer in decoder.layers:
        mask = bias[None, None, None]
        state = layer(state, None, encoder.layer_norm(hidden), encoder_attention_mask=mask)
    last, front_end = (
        decoder.layer_norm(state[0, 0]),
        WhisperSummary(precision="float32", tempo=1.2),
    )
    tokens = [network.generation_config.lang_to_id[f"<|{c}|>"] for c in front_end.score_labels()]
    expected = [
        *(some.mean(0) for some in frames[1:]),
        *(some.std(0, correction=0) for some in frames[2:]),
        last,
        network.proj_out(last)[tokens].log_softmax(0),
    ]
    assert front_end.transform([clip])[0] == pytest.approx(torch.cat(expected).numpy(), abs=3e-3)


def opinions(labels):
    """Vectors of noise, and then log-posteriors that are 0.9 for each one's label."""
    noise = np.random.default_rng(len(labels)).normal(size=(len(labels), 300))
    return np.c_[noise, np.log(np.eye(5)[labels] * 0.875 + 0.025)]


def test_guided_ridge_finds_each_languages_labels_without_their_names():
    train, languages = opinions([3, 3, 0, 0, 1, 4]), np.array(list("aabbcc"))
    guided = GuidedRidge(guidance=0.5, labels=list("vwxyz")).fit(train, languages)
    test = opinions([0, 1, 2, 3, 4])
    added = guided.decision_function(test)
    added -= RidgeClassifier().fit(train, languages).decision_function(test)
    lead = 0.5 * np.log(0.9 / 0.025)
    # Its own label adds nothing to a language. Label 2 is no language's, and so counts against all.
    against = [[1, 0, 0.5], [1, 1, 0], [1, 1, 0.5], [0, 1, 0.5], [1, 1, 0]]
    assert added == pytest.approx(-lead * np.array(against), abs=1e-6)


def test_guided_ridge_needs_a_front_end_that_scores_languages():
    with pytest.raises(harness.InputError, match="For other vectors, use `ridge`"):
        GuidedRidge().check_before_run(["de", "en"])
