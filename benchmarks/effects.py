"""Each effect's speed on a folder of speech, in CPU time: `python benchmarks/effects.py FOLDER`.

The clips are in memory. Those of the folder also stand for the training speakers, and two minutes of
them for a file of noise.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import harness
from harness_effects import Codec, Noise, Reverb, Speed

CLIPS = 200
RATES = (8_000, 16_000, 48_000)


def one_sound(path: Path, samples: np.ndarray) -> harness.Sounds:
    soundfile.write(path, samples, 16_000)
    return harness.Sounds((harness.Audio(path, end=len(samples) / 16_000),), ())


def chains(clips: list[harness.Audio], folder: Path) -> dict[str, list[harness.Effect]]:
    speech = np.concatenate([harness.read_audio(clip, 16_000) for clip in clips])
    sounds = one_sound(folder / "noise.wav", speech[: 120 * 16_000])
    decay = np.random.default_rng(0).normal(0, 0.1, 16_000) * np.geomspace(1, 1e-3, 16_000)
    babble = Noise(5, "babble")
    babble.fit([harness.Utterance(str(n), "", clip, str(n)) for n, clip in enumerate(clips)])
    return {
        "white": [Noise(5)],
        "pink": [Noise(5, "pink")],
        "babble": [babble],
        "sounds": [Noise(5, sounds=sounds)],
        "reverb": [Reverb()],
        "responses": [Reverb(responses=one_sound(folder / "room.wav", decay))],
        "speed": [Speed((0.9, 1.1))],
        "speed, reverb and white": [Speed((0.9, 1.1)), Reverb(), Noise(5)],
        "speed, reverb and babble": [Speed((0.9, 1.1)), Reverb(), babble],
        **{name: [Codec(name)] for name in ("telephone", "mu-law", "gsm", "mp3", "opus")},
    }


def times_real_time(chain: list[harness.Effect], signals: list[np.ndarray], rate: int) -> float:
    start = time.process_time()
    for number, samples in enumerate(signals):
        for effect in chain:
            samples = effect.apply(samples, rate, np.random.default_rng(number))
    return sum(map(len, signals)) / rate / (time.process_time() - start)


def main(root: Path) -> None:
    files = [file for file in harness.walk(root) if file.suffix in harness.SOUND_SUFFIXES]
    clips = [harness.Audio(file) for file in files[:: max(len(files) // CLIPS, 1)][:CLIPS]]
    signals = {rate: [harness.read_audio(clip, rate) for clip in clips] for rate in RATES}
    print(f"{len(clips)} clips; times real time at {RATES}")
    with tempfile.TemporaryDirectory() as folder, harness.Workers(jobs=1).active():
        for name, chain in chains(clips, Path(folder)).items():
            times_real_time(chain, signals[RATES[0]][:1], RATES[0])  # imports
            speeds = [times_real_time(chain, signals[rate], rate) for rate in RATES]
            print(f"{name:26}", *(f"{speed:8,.0f}" for speed in speeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
