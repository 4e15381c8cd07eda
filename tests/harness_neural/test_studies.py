"""The suites `robust`, `open-set` and `classic` on a little real speech, with small models."""

import json

import pytest

from builders import REPOSITORY, Finished, cli
from harness_corpora import CommonVoice
from voice_folders import first_clips

pytest.importorskip("transformers", reason='needs the extra: pip install -e ".[neural]"')
QUICK = ["--only", "best", "--set", "systems.best.front_end.model=openai/whisper-tiny"]


def run(suite, folder, *options):
    given = ["--corpus", folder / "cv", "--out", folder / "out", "--jobs", 1, "--set", "folds=3"]
    cli("run", REPOSITORY / "suites" / f"{suite}.yaml", *given, *QUICK, *options)
    return Finished(folder / "out")


def test_robust_scores_every_condition_and_noise_costs_something(tmp_path, shared):
    first_clips(shared / "speech" / "eval", tmp_path / "cv", ["de", "zh-CN"], 9)
    rows = {row["condition"]: row for row in run("robust", tmp_path).results["results"]}
    assert list(rows) == ["clean", "white", "babble", "reverb", "gsm", "2s"]
    assert all(row["utterances"] >= 18 and row["eer"] < 0.3 for row in rows.values())
    assert rows["clean"]["cllr"] < rows["babble"]["cllr"]


def test_open_set_calls_a_language_that_it_never_met_unknown(tmp_path, shared):
    speech = shared / "speech"
    first_clips(speech / "eval", tmp_path / "cv", ["de", "en", "zh-CN"], 24)
    others = first_clips(
        speech / "other-languages", tmp_path / "others", ["as", "cv", "kab", "lg", "sah", "sl"], 9
    )
    row = run("open-set", tmp_path, "--set", f"out_of_set.root={others}").row("best", "open")
    assert row["unknown_rejected"] > 0.5 and row["known_rejected"] < 0.2
    finnish = sorted((speech / "recognizer-training" / "fi" / "clips").iterdir())[:8]
    answers = json.loads(cli("identify", tmp_path / "out", *finnish, "--json", "--jobs", 1).stdout)
    assert sum(answer["status"] == "unknown" for answer in answers) > 4


def test_classic_trains_its_baselines_and_fuses_them(tmp_path, shared):
    corpus = first_clips(shared / "speech" / "eval", tmp_path / "cv", ["de", "zh-CN"], 12)
    options = ["--corpus", corpus, "--out", tmp_path / "out", "--jobs", 1, "--set", "folds=3"]
    for system in ("x-vector", "ecapa"):
        for option in ("epochs=1", "channels=8"):
            options += ["--set", f"systems.{system}.representation.{option}"]
    cli("run", REPOSITORY / "suites" / "classic.yaml", *options)
    finished = Finished(tmp_path / "out")
    rows = {row["system"]: row for row in finished.results["results"]}
    assert list(rows) == ["upr-subspace", "i-vector", "x-vector", "ecapa", "best"]
    spoken = len(CommonVoice(corpus).read().utterances)
    assert all(row["utterances"] == spoken for row in rows.values())
    assert "Training curve" in (finished.folder / "report.html").read_text()
