"""Building the network of `cnn-frames`."""

import numpy as np
import pytest
from click.testing import CliRunner

import harness
from harness_cnn import CnnFrames, network
from harness_cnn.examples import Clip, altered, taught_clips
from harness_cnn.features import spectrogram
from harness_corpora import CommonVoice
from harness_upr import Alignments
from voice_folders import first_clips

torch = pytest.importorskip("torch")


def test_the_numpy_pass_equals_torchs_own_layers():
    from harness_cnn.trainable import Network

    torch.manual_seed(0)
    trainable, inputs = Network(9), torch.randn(1, 120, 40)
    found = network.hidden_frames(trainable.weights(), inputs[0].numpy())
    assert found == pytest.approx(trainable(inputs)[0].detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("shape", [(20, 60), (60, 20)])
def test_muon_keeps_the_singular_vectors_and_evens_the_values(shape):
    from harness_cnn.muon import orthogonalised

    matrix = 50 * np.random.default_rng(0).normal(size=shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalised(torch.tensor(matrix)).numpy() @ right.T
    assert values == pytest.approx(np.diag(values.diagonal()), abs=1e-9)
    assert values.diagonal() == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize("seed", range(8))
def test_altered_sound_stays_in_time_with_its_states_and_targets(seed):
    """A hiss starts at 3 s, and so do the state 3 and the target 1."""
    time = np.arange(32_000, dtype=np.float32) / 8000
    samples = np.random.default_rng(0).normal(size=len(time)) * (time >= 3)
    clip = Clip(samples, 3 * (time[::80] >= 3), (time[::160, None] >= 3).astype(np.float32))
    found = altered(clip, np.random.default_rng(seed))
    levels = found.spectrogram[:, 1].mean(axis=1)
    onset = np.argmax(levels > (np.median(levels[:50]) + np.median(levels[-10:])) / 2)
    assert np.argmax(found.states == 3) == pytest.approx(onset, abs=1)
    assert np.argmax(found.targets > 0.5) == pytest.approx(onset, abs=1)


def test_targets_hold_what_is_said_and_neither_the_clips_mean_nor_the_place():
    random = np.random.default_rng(0)
    said = random.normal(size=(400, 50, 1))
    place = np.arange(50)[:, None] / 25
    frames = iter(said + place + 10 * random.normal(size=(400, 1, 1)))
    clips = taught_clips([(np.zeros(8000), np.full(100, 3))] * 400, lambda _: next(frames))
    targets = np.concatenate([clip.targets for clip in clips])
    assert abs(np.corrcoef(targets.ravel(), said.ravel())[0, 1]) > 0.98


def test_build_learns_without_the_excluded_speakers(tmp_path, shared, monkeypatch):
    """The teacher gives the spectrogram itself, and the first and last half seconds are pauses."""
    pytest.importorskip("transformers")
    from harness_cnn import build

    def align(utterances):
        signals = [harness.read_audio(u.audio, 8000) for u in utterances]
        clips = [(x, np.pad(np.full(len(x) // 80 - 100, 3), 50)) for x in signals]
        speakers = tuple({harness.speaker_hash(u.speaker) for u in utterances})
        return Alignments(harness.Inventory(("sil", "a"), harness.Alphabet("ipa")), clips, speakers)

    monkeypatch.setattr(build, "align", align)
    monkeypatch.setattr(build, "whisper_teacher", lambda _: lambda x: spectrogram(x)[::2])
    source, out = shared / "speech" / "recognizer-training", tmp_path / "mine.npz"
    training, other = (first_clips(source, tmp_path / str(n), ["fi"], n) for n in (6, 2))
    arguments = [training, out, "--exclude", other, "--epochs", 12]
    result = CliRunner().invoke(build.main, list(map(str, arguments)), catch_exceptions=False)
    losses = [float(line.split()[-1]) for line in result.output.splitlines() if "loss" in line]
    assert len(losses) == 12 and losses[-1] < losses[0] / 2

    offered, excluded = (CommonVoice(folder).read().utterances for folder in (training, other))
    kept = [u for u in offered if u.speaker not in {e.speaker for e in excluded}]
    assert CnnFrames(out).heard_speakers([]) == {harness.speaker_hash(u.speaker) for u in kept}
    frames = CnnFrames(out).fit([]).transform([harness.read_audio(kept[0].audio, 8000)])[0]
    assert len(frames) > 30 and np.isfinite(frames).all()
