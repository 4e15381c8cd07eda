"""`identify` gives every file a row, in each of its forms."""

import csv
import io
import json
import os
import shutil
from dataclasses import asdict

import numpy as np
import pytest
import soundfile

import harness
from builders import REPOSITORY, cli
from pitches import RATE, sound, write

ANSWERS = {
    "=sum.wav": ("language", "=es mx"),
    "[red]a.wav": ("language", "de"),
    "broken.mp3": ("unreadable", None),
    "quiet.wav": ("no speech", None),
    "sub/deep/b.WAV": ("language", "en"),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current one."""
    folder = tmp_path / "sounds"
    for name, (_, language) in ANSWERS.items():
        write(folder / name, (language, 2))
    for name in ("broken.mp3", "notes.txt", "._a.wav"):
        (folder / name).write_text("no sound")
    monkeypatch.chdir(folder)
    return folder


def identified(run, *arguments, status=0):
    return json.loads(cli("identify", *run, *arguments, "--json", status=status).stdout)


def test_a_folder_gets_a_row_for_each_sound_file_even_a_broken_one(pitch_run, folder):
    found = identified(pitch_run, ".", "gone.wav", status=1)
    expected = [*ANSWERS.items(), ("gone.wav", ("unreadable", None))]
    assert [(one["file"], (one["status"], one["language"])) for one in found] == expected
    assert found[2]["cause"].startswith("not a sound file") and "No such" in found[5]["cause"]
    assert [one["seconds"] for one in found] == [2, 2, None, 2, 2, None]


def test_the_exit_status_says_how_many_files_were_read(pitch_run, folder):
    assert identified(pitch_run, "quiet.wav", "sub", status=0)
    assert identified(pitch_run, "broken.mp3", "gone.wav", status=2)
    (folder / "empty").mkdir()
    assert "empty: the folder has no sound" in cli("identify", *pitch_run, "empty", status=2).output
    assert "not both" in cli("identify", *pitch_run, ".", "--csv", "--json", status=2).output


def test_a_pipe_gets_a_line_for_each_file_and_a_terminal_a_table(pitch_run, folder, monkeypatch):
    lines = cli("identify", *pitch_run, ".", status=1).stdout.splitlines()
    starts = ["=sum.wav: =es mx (", "[red]a.wav: de (", "broken.mp3: unreadable: not a sound file"]
    starts += ["quiet.wav: no speech", "sub/deep/b.WAV: en ("]
    assert all(line.startswith(start) for line, start in zip(lines, starts, strict=True))
    monkeypatch.setenv("FORCE_COLOR", "1")
    shown = cli("identify", *pitch_run, ".", status=1)
    assert "File" in shown.stdout and "[red]a.wav de (" in " ".join(shown.stdout.split())
    assert "0/5" in shown.stderr and "Identifying" not in shown.stdout


def test_the_csv_has_the_jsons_values_and_no_formula(pitch_run, folder):
    text = cli("identify", *pitch_run, ".", "--csv", status=1).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (rows[0]["file"], rows[0]["language"]) == ("'=sum.wav", "'=es mx")
    for row, one in zip(rows, identified(pitch_run, ".", status=1), strict=True):
        assert (row["status"], row["cause"]) == (one["status"], one["cause"] or "")
        assert row["p(de)"] == str(one["probabilities"].get("de", ""))
    assert rows[1]["probability"] == rows[1]["p(de)"]


def test_python_and_two_workers_give_what_the_command_does(pitch_run, folder, monkeypatch):
    expected = identified(pitch_run, ".", status=1)
    monkeypatch.setattr("harness.experiment.identify.recordings.BYTES_A_BATCH", 1)
    monkeypatch.setattr("harness.experiment.identify.scoring.SECONDS_A_TASK", 1)
    run, _, plugin = pitch_run
    found = harness.identify(harness.load_run(run), ".", plugins=plugin, jobs=2)
    for one, other in zip(map(asdict, found), expected, strict=True):
        assert one.pop("probabilities") == pytest.approx(other.pop("probabilities"))
        assert one == other


def test_a_name_that_is_not_utf_8_stops_nothing(pitch_run, tmp_path):
    write(tmp_path / os.fsdecode(b"caf\xe9.wav"), ("de", 1))
    (tmp_path / os.fsdecode(b"d\xe9j\xe0.wav")).touch()
    good, bad = identified(pitch_run, tmp_path, status=1)
    assert good["file"].endswith(r"caf\xe9.wav") and bad["cause"] == "empty: 0 bytes"


def test_a_file_on_which_a_stage_fails_costs_no_other_its_answer(pitch_run, folder):
    soundfile.write("loud.wav", np.clip(8 * sound(("de", 1)), -1, 1), RATE)
    loud, other = identified(pitch_run, "loud.wav", "sub", status=1)
    assert (loud["status"], loud["cause"]) == ("unreadable", "bands: too loud")
    assert other["language"] == "en"
    assert "Error: bands: too loud" in cli("identify", *pitch_run, "loud.wav", status=1).output


def test_languages_narrows_the_candidates_and_keeps_their_odds(pitch_run, folder):
    (every,) = (one["probabilities"] for one in identified(pitch_run, "sub"))
    for options in (["de, =es mx"], ["=es mx", "--languages", "de"]):
        (found,) = identified(pitch_run, "sub", "--languages", *options)
        left = {name: every[name] / (every["de"] + every["=es mx"]) for name in ("de", "=es mx")}
        assert found["probabilities"] == pytest.approx(left) and found["language"] in left
    for given, said in {"de,eng": "Did you mean 'en'?", "de": "two languages or more"}.items():
        assert said in cli("identify", *pitch_run, "sub", "--languages", given, status=2).output


def test_a_closed_set_run_says_that_it_can_only_choose_among_its_languages(pitch_run, tmp_path):
    write(tmp_path / "other.wav", ("other", 2))
    done = cli("identify", *pitch_run, tmp_path, "--json")
    (found,) = json.loads(done.stdout)
    assert found["status"] == "language" and found["closed_set"]
    assert "can only choose among =es mx, de, en." in done.stderr


def test_a_folder_with_only_its_first_folds_model_says_so(tmp_path):
    stored = REPOSITORY / "tests" / "data" / "format1"
    run, file = shutil.copytree(stored / "run", tmp_path / "run"), stored / "de-4-0.flac"
    assert "only the first" not in cli("identify", run, file).output
    results = json.loads((run / "results.json").read_text())
    results["corpus"]["folds"] = 5
    for system in results["systems"]:
        system["calibrations"] *= 5
    (run / "results.json").write_text(json.dumps(results))
    assert "only the first of the run's 5 models" in cli("identify", run, file).stderr
    with pytest.warns(UserWarning, match="only the first"):
        harness.identify(run, file)


def test_a_folders_other_files_are_counted_and_can_be_named(pitch_run, folder):
    shutil.copy("[red]a.wav", "call.rec")
    said = cli("identify", *pitch_run, ".", status=1).stderr
    assert "Passed over by ending: 2 files (.rec, .txt)" in said
    named = cli("identify", *pitch_run, "call.rec")
    assert named.stdout.startswith("call.rec: de") and "Passed over" not in named.stderr


def test_the_table_says_when_its_percentages_are_shares(pitch_run, folder, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "expected share" in cli("identify", *pitch_run, "sub", "--segments").stdout
    assert "share" not in cli("identify", *pitch_run, "sub").stdout


def test_the_progress_bars_count_files(pitch_run, tmp_path, monkeypatch):
    """The long file is scored in three tasks, and the first of those also takes the short ones."""
    monkeypatch.setattr("harness.experiment.identify.scoring.SECONDS_A_TASK", 6)
    for name, seconds in {"a": 1, "b": 1, "c": 1, "d": 14}.items():
        write(tmp_path / "new" / f"{name}.wav", ("de", seconds))
    shown = []

    def update(bars, bar, completed, description):
        (task,) = (task for task in bars.tasks if task.id == bar)
        shown.append((description, completed, task.total))

    monkeypatch.setattr("rich.progress.Progress.update", update)
    identified(pitch_run, tmp_path / "new", "--segments")
    scoring = [done for description, done, _ in shown if description == "Identifying"]
    assert ("Reading sound", 4, 4) in shown and shown[-1] == ("Identifying", 4, 4)
    assert 3 < scoring[0] < 4
