import numpy as np
import pytest
from scipy import fft, signal

import harness
from builders import audio_rows
from harness_acoustics.mfcc import mfcc
from harness_spectral import Filterbank, Mfcc

RAW = {"normalise": "none", "drop_below": None}


def sound(rate=8000, seconds=0.6):
    """Noise whose loudness and colour change."""
    rng, times = np.random.default_rng(0), np.arange(round(rate * seconds)) / rate
    sweep = signal.chirp(times, 200, seconds, rate / 3) / 4
    return (sweep + rng.normal(0, 0.1, len(times)) * (1.2 + np.sin(20 * times))).astype(np.float32)


def frames(front_end, samples):
    return front_end.transform([samples])[0]


def plain_log_mel(samples, rate, size, count, low, high):
    step, width = round(rate / 100), round(rate / 40)
    mels = np.linspace(*(2595 * np.log10(1 + np.array([low, high]) / 700)), count + 2)
    edges, hertz = 700 * (10 ** (mels / 2595) - 1), np.arange(size // 2 + 1) * rate / size
    energies = np.zeros((len(samples) // step, count))
    for t in range(len(energies)):
        places = t * step - (width - step) // 2 + np.arange(width)
        now, before = samples.take(places, mode="clip"), samples.take(places - 1, mode="clip")
        power = abs(np.fft.rfft((now - 0.97 * before) * np.hamming(width), size)) ** 2
        for k in range(count):
            left, middle, right = edges[k : k + 3]
            slopes = (hertz - left) / (middle - left), (right - hertz) / (right - middle)
            energies[t, k] = power @ np.minimum(*slopes).clip(0)
    return np.log(energies + 1e-6 * energies.mean())


@pytest.mark.parametrize(
    ("options", "definition"),
    [
        ({}, (8000, 256, 40, 100, 3800)),
        ({"sample_rate": 16000, "filters": 80, "lowest_hertz": 20}, (16000, 512, 80, 20, 7600)),
        ({"sample_rate": 22050, "highest_hertz": 5000}, (22050, 1024, 40, 100, 5000)),
    ],
)
def test_the_filterbank_follows_its_definition(options, definition):
    samples = sound(definition[0])
    expected = plain_log_mel(samples, *definition)
    assert frames(Filterbank(**options, **RAW), samples) == pytest.approx(expected, abs=1e-3)
    centred = expected - expected.mean(axis=0)
    assert frames(Filterbank(**options), samples) == pytest.approx(centred, abs=1e-3)


def test_cepstra_and_their_deltas_follow_their_definitions():
    def deltas(c):
        at = np.pad(c, ((2, 2), (0, 0)), "edge")
        return (at[3:-1] - at[1:-3] + 2 * (at[4:] - at[:-4])) / 10

    c = fft.dct(plain_log_mel(sound(), 8000, 256, 23, 100, 3800), norm="ortho")[:, :20]
    expected = np.hstack([c, deltas(c), deltas(deltas(c))])
    assert frames(Mfcc(cepstra=20, **RAW), sound()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("numbers", [(7, 1, 3, 7), (4, 2, 5, 3)])
def test_shifted_deltas_follow_their_definition(numbers):
    N, d, P, k = numbers
    c = frames(Mfcc(cepstra=N, deltas=0, **RAW), sound())

    def at(t):
        return c[min(max(t, 0), len(c) - 1)]

    expected = [
        np.concatenate([c[t], *(at(t + i * P + d) - at(t + i * P - d) for i in range(k))])
        for t in range(len(c))
    ]
    found = frames(Mfcc(shifted_deltas="-".join(map(str, numbers)), **RAW), sound())
    np.testing.assert_array_equal(found, expected)


def test_with_every_frame_kept_they_are_the_recognizers_features():
    np.testing.assert_array_equal(frames(Mfcc(drop_below=None), sound()), mfcc(sound()))


def test_quiet_frames_are_dropped_before_normalising_and_a_click_sets_no_level():
    samples = np.r_[sound(), sound() / 300, sound()]
    samples[1000] = 1000
    found = frames(Mfcc(), samples)
    assert 120 <= len(found) <= 123
    assert found.mean(axis=0) == pytest.approx(0, abs=1e-4)
    assert found.std(axis=0) == pytest.approx(1, abs=1e-2)


@pytest.mark.parametrize("samples", [np.zeros(8000), sound()[:50], np.zeros(0)])
def test_silence_and_a_few_samples_have_no_frames(samples):
    assert frames(Filterbank(), samples).shape == (0, 40)
    assert frames(Mfcc(shifted_deltas="7-1-3-7"), samples).shape == (0, 56)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shifted_deltas": "7-1-3"}, "such as 7-1-3-7"),
        ({"shifted_deltas": "7-1-3-7", "cepstra": 5}, "needs 7 `cepstra`"),
        ({"cepstra": 30}, "30 cepstra need as many `filters`"),
        ({"highest_hertz": 7000}, "half the `sample_rate` of 8000"),
        ({"filters": 200}, "too narrow"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_run(project, options, message):
    system = {
        "front_end": {"use": "mfcc", **options},
        "representation": "i-vector",
        "back_end": "gaussian",
    }
    assert message in " ".join(
        project.write(audio_rows(project.folder, each=1), systems={"s": system}).refused().split()
    )


@pytest.mark.parametrize("stage", ["filterbank", {"use": "mfcc", "shifted_deltas": "7-1-3-7"}])
def test_the_checks_pass(stage):
    harness.check_stage(stage)
