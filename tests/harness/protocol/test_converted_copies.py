"""A converted copy of a dev or test recording never reaches training."""

import numpy as np
import pytest
import soundfile
import soxr

from builders import audio_rows

LOUDNESS = """
import numpy as np
import harness

class Loudness:
    def transform(self, signals):
        return [np.array([signal.std(), len(signal) / 1e4]) for signal in signals]

@harness.hookimpl
def harness_front_ends():
    return {"loudness": Loudness}
"""


def write(project, rows, **suite):
    (project.folder / "loudness.py").write_text(LOUDNESS)
    systems = {"svm": {"front_end": "loudness", "back_end": "svm"}}
    return project.write(rows, plugins=["loudness.py"], systems=systems, **suite)


def converted(folder, row, change=lambda samples: samples, **options):
    """The row's sound as a new WAV file, under a speaker of its own."""
    samples, rate = soundfile.read(folder / row["path"])
    name = f"copy-{row['id']}"
    soundfile.write(folder / f"{name}.wav", change(samples), rate, **options)
    return row | {"id": name, "path": f"{name}.wav", "speaker": name}


def test_wav_conversions_of_the_dev_and_test_mp3s_in_train_stop_the_run(project, shared):
    splits = ("train", "train", "dev", "test")
    rows = [
        {"id": f"{code}{n}", "path": clip, "language": code, "split": splits[n % 4]}
        | {"speaker": f"{code}{n}"}
        for code in ("de", "es")
        for n, clip in enumerate(sorted(shared.glob(f"speech/eval/{code}/clips/*.mp3"))[:60:5])
    ]
    held_out = [row for row in rows if row["split"] != "train"]
    copies = [converted(project.folder, row) | {"split": "train"} for row in held_out]
    assert "are one recording" in write(project, rows + copies).refused()

    dropped = write(project, rows + copies, overlap="drop").run()
    assert dropped.results["audit"]["dropped"] == {
        f"copy-{id}": f"'copy-{id}' in train and '{id}' in {split} are one recording"
        for id, split in ((row["id"], row["split"]) for row in held_out)
    }
    assert dropped.scores("svm") == write(project, rows).run().scores("svm")


@pytest.mark.parametrize(
    ("change", "options"),
    [
        pytest.param(lambda x: np.column_stack([x, x]), {}, id="two channels"),
        pytest.param(lambda x: x / 3, {"subtype": "ULAW"}, id="quieter mu-law"),
        pytest.param(lambda x: soxr.resample(x, 1.1, 1), {}, id="faster"),
    ],
)
def test_an_altered_test_recording_in_train_stops_the_run(project, change, options):
    rows = audio_rows(project.folder, labelled=False)
    (row,) = (row for row in rows if row["id"] == "en-4-1")
    copy = converted(project.folder, row, change, **options) | {"split": "train"}
    message = write(project, [*rows, copy]).refused()
    assert "'copy-en-4-1' in train and 'en-4-1' in test are one recording" in message


def test_splits_that_the_harness_deals_keep_copies_together(project):
    rows = [row | {"split": ""} for row in audio_rows(project.folder, False, speakers=10, each=1)]
    copies = [converted(project.folder, row, subtype="ULAW") for row in rows]
    tested = set(write(project, rows + copies).run().scores("svm"))
    originals = {id.removeprefix("copy-") for id in tested}
    assert tested and tested == originals | {f"copy-{id}" for id in originals}
