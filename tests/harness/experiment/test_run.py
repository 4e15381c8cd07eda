"""`harness run` from suite to run folder."""

import html
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from llreval.quick_eval import tarnon_2_eer
from scipy.special import logsumexp

from builders import FOUR, LANGUAGES, LM, VSM, audio_rows, cli, phone_rows, read_rows, write_rows
from harness.runs.run_folder import read_run

pytestmark = pytest.mark.figures
TUNED = {
    "representation": {"use": "ngram-counts", "order": {"tune": [1, 2]}},
    "back_end": "backoff-lm",
}


def test_the_run_folder_holds_scores_whose_eer_is_the_one_reported(project):
    finished = project.write(systems=FOUR).run()
    key = read_rows(finished.folder / "key.tsv")
    assert list(key[0]) == ["id", "language", "speaker", "seconds"] and len(key) == 24
    is_target = np.array([[row["language"] == name for name in LANGUAGES] for row in key])
    for system in FOUR:
        scores = np.array([finished.scores(system)[row["id"]] for row in key])
        others = [logsumexp(np.delete(scores, k, axis=1), axis=1) - np.log(2) for k in range(3)]
        llrs, row = scores - np.transpose(others), finished.row(system)
        assert row["eer"] == pytest.approx(
            tarnon_2_eer(llrs[is_target], llrs[~is_target]), abs=1e-6
        )
        assert row["eer_low"] <= row["eer"] <= row["eer_high"] and row["eer"] < 0.3
        assert f"{100 * row['eer']:.1f} [" in finished.output
    assert finished.results["format"] == 1 and finished.results["corpus"]["synthetic"] is False
    assert list((finished.folder / "figures").glob("det-all.*"))
    assert "NOT AUTOMATIC" in finished.output and "SYNTHETIC" not in finished.output
    assert finished.output.rstrip().endswith("report.html")


def test_the_resolved_suite_gives_the_same_scores_from_another_folder(project):
    first = project.write(systems={"lm": TUNED}).run("--set", "seed=3")
    project.suite = first.folder / "suite.yaml"
    again = project.run()
    assert again.scores("lm") == first.scores("lm") and again.results["seed"] == 3
    assert (
        "numpy" in first.results["versions"] and "back_end backoff-lm" in first.results["versions"]
    )


def test_dev_chooses_the_point_with_the_least_eer(project):
    (tuning,) = project.write(systems={"lm": TUNED}).run().system("lm")["tuning"]
    unigram, bigram = tuning["points"]
    assert bigram["options"] == {"ngram-counts.order": 2} and bigram["eer"] < unigram["eer"]
    assert tuning["chosen"] == 1
    assert project.write(systems={"lm": LM}).run().scores("lm") == project.write(
        systems={"lm": TUNED}
    ).run().scores("lm")


def test_tune_folds_choose_without_dev(project):
    def tried(rows):
        return project.write(rows, systems={"lm": TUNED}, tune_folds=3).run().system("lm")["tuning"]

    other_dev = [
        new if new["split"] == "dev" else old
        for old, new in zip(phone_rows(), phone_rows(seed=1), strict=True)
    ]
    assert tried(other_dev) == tried(phone_rows())


def test_folds_score_every_utterance_once_and_keep_speakers_whole(project):
    rows = phone_rows()
    finished = project.write(rows, folds=5).run()
    assert sorted(finished.scores("lm")) == sorted(row["id"] for row in rows)
    test, dev = (read_rows(finished.folder / split / "trials.tsv") for split in (".", "dev"))
    assert len({(row["group"], row["fold"]) for row in test}) == 30
    assert all((int(t["fold"]) - int(d["fold"])) % 5 == 1 for t, d in zip(test, dev, strict=True))


def test_two_languages_work_with_every_system(project):
    finished = project.write(systems=FOUR, languages=["en", "es"]).run()
    assert all(
        finished.row(name)["utterances"] == 16 and finished.row(name)["eer"] < 0.3 for name in FOUR
    )


def test_three_duplicate_short_utterances_a_language_still_rank_the_right_one_first(project):
    said = {"de": "p a p a p", "en": "s i s i s", "es": "n u n u n"}
    rows = [
        {
            "id": f"{name}{n}",
            "language": name,
            "speaker": f"{name}{n}",
            "split": split,
            "phones": phones,
        }
        for name, phones in said.items()
        for n, split in enumerate(["train"] * 3 + ["dev", "test"])
    ]
    finished = project.write(
        rows, systems=FOUR | {"subspace": {"representation": "subspace", "back_end": "klda"}}
    ).run()
    for system in FOUR:
        assert [np.argmax(row) for row in finished.scores(system).values()] == [0, 1, 2]
    assert finished.results["audit"]["repeated_sentences"] == 3


def test_utterances_of_no_one_or_two_phones_stay_in_test_and_are_counted(project):
    rows = phone_rows()
    for split in ("train", "dev", "test"):
        for row, phones in zip(
            [r for r in rows if r["split"] == split], ["", "a", "a t"], strict=False
        ):
            row["phones"] = phones
    finished = project.write(rows, systems=FOUR).run()
    for system in FOUR:
        scores = finished.scores(system)
        assert len(scores) == 24 and np.isfinite(list(scores.values())).all()
        assert scores["de-4-0"] == [0, 0, 0]
    assert finished.system("lm")["ties"] == 1 and finished.system("articulatory")["ties"] == 3
    assert (
        finished.results["audit"]["blank"] == ["de-0-0", "de-2-0", "de-4-0"]
        and "as ties" in finished.text
    )


def test_silent_files_are_no_overlap_and_score_as_ties(project):
    rows = audio_rows(project.folder, labelled=False)
    for id in ("de-0-0", "en-2-0", "es-4-0"):
        soundfile.write(project.folder / f"{id}.wav", np.zeros(8000), 8000)
    finished = project.write(rows, front_end="upr").run()
    assert (
        finished.scores("lm")["es-4-0"] == [0, 0, 0] and "de-0-0, en-2-0, es-4-0" in finished.text
    )


def test_empty_and_partial_conditions_are_said_and_give_no_nan(project):
    rows = [r for r in audio_rows(project.folder) if r["id"] != "de-4-0"]
    conditions = {"short": {"max_seconds": 2.5}, "none": {"min_seconds": 99}, "all": {}}
    finished = project.write(rows, conditions=conditions).run()
    assert (
        finished.row("lm", "none")["eer"] is None and finished.row("lm", "short")["utterances"] == 2
    )
    assert "no utterances" in finished.text and "short: no utterance in de" in finished.text
    assert "NaN" not in (finished.folder / "results.json").read_text()
    assert finished.results["audit"]["thin_conditions"]["short"] == list(LANGUAGES)


def test_conditions_can_cut_fixed_segments(project):
    rows = audio_rows(project.folder)
    finished = project.write(rows, conditions={"1s": {"cut_seconds": 1}, "whole": {}}).run()
    assert (
        finished.row("lm", "whole")["utterances"] == 9
        and finished.row("lm", "1s")["utterances"] == 18
    )
    heard = {row["id"]: row["phones"] for row in read_rows(finished.folder / "phones.tsv")}
    assert heard["de-4-0"].startswith(f"{heard['de-4-0@1s#1']} {heard['de-4-0@1s#2']}")


def test_a_suite_can_train_on_one_corpus_and_test_on_another(project):
    other = [
        {**row, "speaker": "x" + row["speaker"], "split": ""}
        for row in phone_rows(("en", "es"), 3, seed=9)
    ]
    write_rows(project.folder / "other.tsv", other)
    finished = project.write(test_corpus={"use": "manifest", "root": "other.tsv"}).run()
    assert sorted(finished.scores("lm")) == sorted(row["id"] for row in other)
    assert (
        finished.row("lm")["eer"] < 0.15 and finished.results["corpus"]["utterances"]["train"] == 72
    )


def test_fusion_and_a_colleagues_scores_join_the_table(project):
    first = project.write(systems={"lm": LM}).run()
    dev = (first.folder / "dev/scores/lm.tsv").read_text().split("\n", 1)[1]
    (project.folder / "theirs.tsv").write_text((first.folder / "scores/lm.tsv").read_text() + dev)
    systems = {
        "both": {"fuse": ["theirs", "vsm"]},
        "theirs": {"scores": "theirs.tsv"},
        "vsm": VSM,
        "lm": LM,
    }
    finished = project.write(systems=systems).run("--only", "both")
    assert finished.row("theirs")["eer"] == pytest.approx(first.row("lm")["eer"], abs=0.02)
    assert {row["system"] for row in finished.results["results"]} == {"both", "theirs", "vsm"}
    assert finished.row("both")["eer"] <= finished.row("vsm")["eer"]
    assert (
        len(finished.system("both")["calibrations"][0]["scales"]) == 2
        and len(finished.results["differences"]) == 3
    )


def test_a_score_file_that_lacks_a_trial_names_it(project):
    lines = (project.write().run().folder / "scores/lm.tsv").read_text().splitlines()
    (project.folder / "theirs.tsv").write_text("\n".join(lines[:-1]))
    assert (
        "'es-9-3' has no scores"
        in project.write(systems={"theirs": {"scores": "theirs.tsv"}}).refused()
    )


def test_dev_only_never_scores_test_and_is_marked(project):
    finished = project.write().run("--dev-only")
    assert not (finished.folder / "scores").exists() and finished.results["scored"] == "dev"
    assert "de-4-0" not in "".join(p.read_text() for p in finished.folder.rglob("*.tsv"))
    assert (
        "DEV ONLY" in finished.output
        and "DEV ONLY" in (finished.folder / "report.html").read_text()
    )
    assert ("transcripts", "decode") in project.run().worked


def test_a_limit_makes_a_marked_smoke_run(project):
    finished = project.write().run("--limit", 2)
    assert finished.results["corpus"]["utterances"] == {"train": 6, "dev": 6, "test": 6}
    assert "SMOKE RUN" in finished.output and finished.results["limit"] == 2


def test_a_sweep_reports_dev_for_each_value_and_reuses_earlier_stages(project):
    project.write(systems={"lm": LM, "vsm": VSM})
    out = project.folder / "sweep"
    assert "DEV ONLY" in project.command("sweep", "lm", "order=1,2", "--out", out).output
    second = project.run("--dev-only", "--only", "lm")
    rows = read_rows(out / "sweep.tsv")
    assert [row["order"] for row in rows] == ["1", "2"] and (out / "sweep.png").exists()
    assert (
        float(rows[1]["eer"]) == second.row("lm")["eer"] < float(rows[0]["eer"])
        and not second.worked
    )
    project.command("sweep", "vsm", "seed=1,2", "--out", out, "--overwrite")
    assert "Did you mean 'order'" in project.command("sweep", "lm", "ordr=1", status=2).output


def test_published_reductions_stand_beside_the_measured_ones(project):
    claim = {
        "better": "vsm",
        "worse": "lm",
        "condition": "all",
        "reduction": 0.389,
        "source": "A paper",
    }
    unigram = {"representation": {"use": "ngram-counts", "order": 1}, "back_end": "backoff-lm"}
    finished = project.write(
        phone_rows(length=10), systems={"lm": unigram, "vsm": VSM}, published=[claim]
    ).run()
    page = (finished.folder / "report.html").read_text()
    assert (
        "38.90" in page
        and f">{100 * (1 - finished.row('vsm')['eer'] / finished.row('lm')['eer']):.1f} (" in page
    )


@pytest.mark.parametrize(
    "odd", [["<b>x</b>", "a_b%", "$x$"], ["[red]", "=1+1", "../x"], ["nan", "NA", "id"]]
)
def test_odd_names_stay_text_and_stay_in_the_run_folder(project, odd):
    names = dict(zip(LANGUAGES, odd, strict=True))
    rows = [row | {"language": names[row["language"]]} for row in phone_rows()]
    project.write(
        rows, systems=dict.fromkeys(odd, LM), conditions={name: {} for name in odd}, name=odd[2]
    )
    before = set(project.folder.iterdir())
    finished = project.run()
    assert {path.name for path in set(project.folder.iterdir()) - before} == {"cache", "run1"}
    assert len(list((finished.folder / "scores").iterdir())) == 3
    page = (finished.folder / "report.html").read_text()
    assert (
        all(name in finished.output and html.escape(name) in page for name in odd)
        and "<b>x</b>" not in page
    )
    cells = [
        cell
        for path in finished.folder.rglob("*.tsv")
        for cell in path.read_text().replace("\n", "\t").split("\t")
    ]
    assert "=1+1" not in cells
    assert sorted(read_run(finished.folder).test.scores) == sorted(odd)
    scored = cli(
        "score",
        next((finished.folder / "scores").iterdir()),
        "--key",
        finished.folder / "key.tsv",
        "--json",
    )
    assert json.loads(scored.stdout)[0]["eer"] == pytest.approx(finished.row(odd[0], odd[0])["eer"])


def test_results_are_never_overwritten_unless_asked(project, monkeypatch):
    first = project.write().run()
    (first.folder / "notes.txt").write_text("mine")
    (first.folder / "figures" / "mine.pdf").write_text("mine")
    before = first.results
    assert "--overwrite" in project.command("run", "--out", first.folder, status=2).output
    assert first.results == before
    project.write(systems={"vsm": VSM}).command("run", "--out", first.folder, "--overwrite")
    assert [path.name for path in (first.folder / "scores").iterdir()] == ["vsm.tsv"]
    assert (first.folder / "notes.txt").read_text() == (
        first.folder / "figures" / "mine.pdf"
    ).read_text()
    monkeypatch.chdir(project.folder)
    project.command("run")
    project.command("run")
    assert len(list((project.folder / "reports").glob("suite-*/results.json"))) == 2


def test_overwrite_spares_a_folder_of_the_users_own_that_has_a_runs_name(project):
    (project.folder / "dev").mkdir()
    (project.folder / "dev" / "precious.wav").write_text("sound")
    (project.folder / "results.json").write_text("{}")
    before = project.write().suite.read_text()
    project.command("run", "--out", project.folder, "--overwrite", status=2)
    assert (
        project.folder / "dev" / "precious.wav"
    ).exists() and project.suite.read_text() == before


def test_an_interruption_while_the_files_move_in_blocks_nothing(project, monkeypatch):
    def interrupted(path, target):
        if target.name == "key.tsv":
            raise KeyboardInterrupt
        return rename(path, target)

    rename, out = Path.rename, project.write().folder / "out"
    with monkeypatch.context() as patched:
        patched.setattr(Path, "rename", interrupted)
        project.command("run", "--out", out, status=130)
    assert not (out / "results.json").exists()
    project.command("run", "--out", out)


def test_dev_only_leaves_out_a_score_file_that_has_only_test(project):
    theirs = project.write().run().folder / "scores" / "lm.tsv"
    finished = project.write(systems={"lm": LM, "theirs": {"scores": str(theirs)}}).run(
        "--dev-only"
    )
    assert "theirs has no dev scores" in finished.text and len(finished.results["results"]) == 1
