"""The front-end `cnn-frames`, with the shipped network."""

import subprocess
import sys

import numpy as np
import pytest

import harness
from harness_cnn import CnnFrames, network
from harness_cnn.features import spectrogram
from harness_corpora import CommonVoice
from harness_hybrid import MlpFrames


@pytest.fixture(scope="module")
def front_end():
    return CnnFrames().fit([])


@pytest.fixture(scope="module")
def speech(shared):
    utterance = CommonVoice(shared / "speech" / "eval").read().utterances[0]
    return harness.read_audio(utterance.audio, 8000)


def test_it_keeps_the_contract():
    harness.check_stage("cnn-frames")


def test_it_runs_without_torch():
    code = (
        "import sys, numpy, harness_cnn;"
        "harness_cnn.CnnFrames().fit([]).transform([numpy.sin(numpy.arange(8000.))]);"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("steps", [299, 300, 301, 303])
def test_a_long_recording_goes_in_parts_that_change_no_frame(front_end, monkeypatch, steps):
    inputs = np.random.default_rng(0).normal(size=(steps, 40)).astype(np.float32)
    whole = network.hidden_frames(front_end.model_.weights, inputs)
    monkeypatch.setattr(network, "FRAMES_A_PART", 20)
    assert len(whole) == steps // 3
    assert network.hidden_frames(front_end.model_.weights, inputs) == pytest.approx(whole, abs=1e-4)


def test_silence_and_a_sound_shorter_than_a_frame_give_nothing(front_end):
    signals = [np.zeros(0, np.float32), np.zeros(8000, np.float32), np.sin(np.arange(200.0))]
    assert [frames.shape for frames in front_end.transform(signals)] == [(0, 191)] * 3


def test_the_recording_level_changes_nothing(speech):
    assert spectrogram(speech / 100) == pytest.approx(spectrogram(speech), abs=1e-3)


def test_pauses_give_no_frames(front_end, speech):
    plain, padded = front_end.transform([speech, np.pad(speech, 24_000)])
    assert len(plain) > 50 and len(padded) == pytest.approx(len(plain), rel=0.1)


def test_the_shipped_network_names_its_speakers_and_none_is_in_eval(shared):
    training, scored = (
        {
            harness.speaker_hash(u.speaker)
            for u in CommonVoice(shared / "speech" / name, single_words=True).read().utterances
        }
        for name in ("recognizer-training", "eval")
    )
    heard = CnnFrames().heard_speakers([])
    assert len(heard) > 800 and heard <= training - scored


def test_another_kind_of_model_is_refused():
    with pytest.raises(harness.InputError, match="not a saved convolutional network"):
        CnnFrames(MlpFrames.shipped).fit([])
