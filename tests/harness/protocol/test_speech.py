"""Speech detection in a run. Most tests use a plugin's detector, for which a loud pitch is speech."""

import numpy as np
import pytest
import soundfile
import yaml

import harness
from builders import LM, cli, read_rows, write_rows
from pitches import PLUGIN, RATE, sound, write, write_pitch_corpus
from voice_folders import first_clips

TEST, OTHER_TEST = "12.wav", "25.wav"
PHONES = """
class Steps:
    '''A phone for each half second of what it hears.'''
    gives, sample_rate = "phones", 8000
    def transform(self, signals):
        inventory = harness.Inventory(("a",), harness.Alphabet("ipa", {"a": "a"}))
        times = [np.arange(len(samples) // 4000)[:, None] / 2 + [0, 0.5] for samples in signals]
        return [harness.Phones(inventory, np.zeros(len(t), np.int32), t) for t in times]

def harness_front_ends():
    return {"steps": Steps}
harness.hookimpl(harness_front_ends)
"""


@pytest.fixture
def pitches(project, monkeypatch):
    monkeypatch.setenv("LENGTHS_LOG", str(project.folder / "heard"))
    return write_pitch_corpus(project)


def heard(project):
    """The seconds of each signal that was decoded since the last call."""
    log = project.folder / "heard"
    counts = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return [int(count) / RATE for count in counts]


def change(project, **keys):
    project.suite.write_text(yaml.safe_dump(yaml.safe_load(project.suite.read_text()) | keys))


def pad(path, before=0, after=0):
    samples = soundfile.read(path)[0]
    soundfile.write(path, np.pad(samples, (before * RATE, after * RATE)), RATE)


def test_a_padded_trial_gets_the_scores_of_the_plain_one_but_keeps_its_length(pitches):
    change(pitches, conditions={"all": {}, "long": {"min_seconds": 20}})
    for name in (TEST, OTHER_TEST):
        write(
            pitches.folder / name,
            (None, 0.5),
            ("de", 1),
            (None, 2),
            ("en", 0.5),
            seed=name[0] > "1",
        )
    plain = pitches.run("--set", "conditions={all: {}}")
    pad(pitches.folder / TEST, before=40)
    pad(pitches.folder / OTHER_TEST, after=26)
    padded = pitches.run()
    assert padded.scores("ridge") == plain.scores("ridge")  # so calibration had the heard length
    assert "long (n=2)" in padded.text
    assert "(loudness) took 66 s of non-speech out of 2 of 39 utterances" in padded.text


def test_only_a_pause_of_over_three_seconds_goes(pitches):
    pitches.run(), heard(pitches)
    write(pitches.folder / TEST, (None, 2.9), ("de", 1), (None, 2.9), ("de", 1), (None, 2.9))
    write(pitches.folder / OTHER_TEST, (None, 3.1), ("en", 1), (None, 70), ("en", 1), (None, 3.1))
    pitches.run()
    assert sorted(heard(pitches)) == pytest.approx([2 + 4 * 0.3, 10.7], abs=0.02)


@pytest.mark.parametrize("off", ["false", "off", "null"])
def test_turned_off_a_system_hears_everything_in_a_run_and_in_identify(pitches, off):
    write(pitches.folder / TEST, (None, 20), ("de", 1))
    finished = pitches.run("--set", f"speech_detection={off}")
    assert max(heard(pitches)) == 21 and finished.results["audit"]["speech"] is None
    harness.identify(
        finished.folder, pitches.folder / TEST, plugins=pitches.folder / "mine.py", jobs=1
    )
    assert heard(pitches) == [21]


def test_identify_hears_what_the_run_heard(pitches):
    write(pitches.folder / TEST, (None, 20), ("de", 1), (None, 5), ("en", 0.8))
    finished, plugin = pitches.run(), pitches.folder / "mine.py"
    (answer,) = harness.identify(finished.folder, pitches.folder / TEST, plugins=plugin, jobs=1)
    scores = np.array(finished.scores("ridge")[TEST])
    expected = np.exp(scores - np.logaddexp.reduce(scores))
    assert list(answer.probabilities.values()) == pytest.approx(expected, abs=1e-3)
    assert answer.seconds == 26.8


def test_an_utterance_with_no_speech_is_named_and_ties_and_does_not_train(pitches):
    for seed, name in enumerate(("0.wav", TEST)):
        write(pitches.folder / name, (None, 9), seed=seed)
    finished = pitches.run()
    assert "found no speech in 2 of 39 utterances" in finished.text
    assert finished.results["audit"]["speech"]["no_speech"] == ["0.wav", TEST]
    assert np.ptp(finished.scores("ridge")[TEST]) == 0
    manifest = pitches.folder / "manifest.tsv"
    write_rows(manifest, read_rows(manifest)[1:])
    assert pitches.run().scores("ridge") == finished.scores("ridge")


def test_a_trial_whose_speech_an_effect_or_a_cut_hides_is_still_scored(pitches):
    faint = (
        "class Faint:\n    def apply(self, samples, rate, random):\n        return samples / 9\n"
    )
    hook = "@harness.hookimpl\ndef harness_effects():\n    return {'faint': Faint}\n"
    (pitches.folder / "mine.py").write_text(PLUGIN + faint + hook)
    write(pitches.folder / TEST, ("de", 1.2), (None, 1.8))
    change(pitches, conditions={"faint": {"effects": ["faint"]}, "1s": {"cut_seconds": 1}})
    finished = pitches.run()
    assert finished.row("ridge", "faint")["eer"] == 0
    # The second cut has only 0.2 s of speech, and the third has none.
    assert finished.results["audit"]["speech"]["no_speech"] == [f"{TEST}@1s#3"]
    change(pitches, conditions={"1s": {"cut_seconds": 1}})
    assert finished.results["audit"]["speech"] == pitches.run().results["audit"]["speech"]


def test_phones_have_their_times_in_the_recording(pitches, tmp_path):
    (pitches.folder / "steps.py").write_text("import harness\nimport numpy as np\n" + PHONES)
    change(pitches, plugins=["mine.py", "steps.py"], front_end="steps", systems={"lm": LM})
    silence = np.zeros(10 * RATE)
    samples = np.r_[silence, sound(("de", 1)), silence, sound(("de", 0.5)), silence]
    soundfile.write(pitches.folder / TEST, samples, RATE)
    cli("export", pitches.run().folder, tmp_path / "phones.ctm")
    lines = [line.split() for line in (tmp_path / "phones.ctm").read_text().splitlines()]
    times = [(float(line[2]), float(line[3])) for line in lines if line[0] == TEST]
    assert times == [(10, 0.5), (10.5, 0.5), (21, 0.5)]


def test_the_cache_follows_the_detector_and_a_dry_run_says_so(pitches):
    def would_run():
        return "would run" in pitches.command("run", "--dry-run").output

    write(pitches.folder / TEST, ("de", 1), (None, 9))
    assert would_run() and not heard(pitches)
    pitches.run(), heard(pitches)
    assert not would_run()
    assert all(
        stage["cached"] for stage in pitches.run().results["stages"] if stage["name"] == "loudness"
    )
    plugin = pitches.folder / "mine.py"
    plugin.write_text(PLUGIN.replace("> 0.1", "> 0"))
    assert would_run()
    assert pitches.run().results["audit"]["speech"]["shortened"] == 0 and 10 in heard(pitches)


def test_a_run_on_dev_says_nothing_of_test_though_the_cache_knows(pitches):
    write(pitches.folder / TEST, (None, 9))
    pitches.run()
    speech = pitches.run("--dev-only").results["audit"]["speech"]
    assert (speech["utterances"], speech["no_speech"]) == (36, [])


def test_the_default_is_left_off_for_a_corpus_that_it_does_not_take_for_speech(pitches):
    finished = pitches.run("--set", "speech_detection=true")
    assert "left off, as silero finds no speech in 12 of 12 training" in finished.text
    assert finished.row("ridge")["eer"] == 0


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("[(0, len(samples))]", "starts and ends in seconds"),
        ("samples > 0", "(start, end) pairs"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_faulty_detector_is_named_by_a_run_and_by_check(pitches, result, cause):
    plugin = pitches.folder / "mine.py"
    plugin.write_text(PLUGIN.replace("        loud =", f"        return {result}\n        loud ="))
    text = pitches.run(status=1).text
    assert "loudness" in text and cause in text
    assert cause in " ".join(cli("check", "loudness", "--plugin", plugin, status=1).output.split())


def test_check_and_plugins_know_detectors(pitches):
    plugin = pitches.folder / "mine.py"
    listed = cli("plugins", "--plugin", plugin).output.partition("speech_detector:")[2]
    assert {"loudness", "silero"} <= set(listed.partition("front_end:")[0].split())
    assert "save" not in cli("check", "silero").output
    plugin.write_text(PLUGIN.replace("> 0.1", ">= 0"))
    output = cli("check", "loudness", "--plugin", plugin, status=1).output
    assert "FAILED  silence" in output and output.count("FAILED") == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("silreo", "silero"),
        ("{use: silero, threshold: 2}", "less than 1"),
        ("{use: silero, threshold: {tune: [0.5]}}", "cannot be tuned"),
    ],
)
def test_a_bad_choice_of_detector_is_refused(pitches, given, cause):
    assert cause in " ".join(pitches.refused("--set", f"speech_detection={given}").split())


def test_real_clips_padded_to_30_s_keep_their_scores(project, shared):
    """So few clips cannot show a point of EER. docs/speech.md has the figure for all of them."""
    first_clips(shared / "speech" / "eval", project.folder / "voices", ("de", "zh-CN"), 20)
    rows = []
    for table in sorted((project.folder / "voices").glob("*/validated.tsv")):
        for row in read_rows(table):
            samples = harness.read_audio(harness.Audio(table.parent / "clips" / row["path"]), RATE)
            name = f"{len(rows)}.wav"
            soundfile.write(project.folder / name, samples, RATE, "FLOAT")
            rows.append({"path": name, "language": table.parent.name, "speaker": row["client_id"]})
    subspace = {"representation": {"use": "subspace", "rank": 5}, "back_end": "klda"}
    plain = project.write(rows, front_end="upr", systems={"s": subspace}, folds=3).run()
    for row in rows:
        samples = soundfile.read(project.folder / row["path"])[0]
        zeros = (0, 30 * RATE - len(samples))
        soundfile.write(project.folder / row["path"], np.pad(samples, zeros), RATE, "FLOAT")
    padded = project.run()
    speech, padding = (
        padded.results["audit"]["speech"],
        30 * len(rows) - plain.results["corpus"]["seconds"],
    )
    assert speech["shortened"] == len(rows)
    assert speech["removed_seconds"] == pytest.approx(padding, abs=0.1 * len(rows))
    before, after = (
        [np.diff(s)[0] for _, s in sorted(r.scores("s").items())] for r in (plain, padded)
    )
    assert np.corrcoef(before, after)[0, 1] > 0.8
