"""Where speakers are unknown, nothing claims otherwise, and every output says so."""

import pytest
import yaml

from builders import LM, Finished, Project, cli, phone_rows, write_rows

MARK = "SPEAKERS UNKNOWN"


def unnamed(rows, **changes):
    return [row | {"speaker": ""} | changes for row in rows]


@pytest.fixture(scope="module")
def dealt(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("unnamed"))
    return project.write(unnamed(phone_rows(), split="")).run()


def test_the_terminal_and_the_results_carry_the_mark(dealt):
    assert f"{MARK}: 120 utterances name no speaker" in dealt.text
    assert "the EER itself may be far too low" in dealt.text
    assert MARK in dealt.results["marks"]


@pytest.mark.parametrize(
    ("format", "file"),
    [
        ("html", "report.html"),
        ("latex", "table.tex"),
        ("markdown", "report.md"),
        ("csv", "results.csv"),
    ],
)
def test_every_export_carries_the_mark(dealt, tmp_path, format, file):
    cli("report", dealt.folder, "--format", format, "--out", tmp_path)
    assert MARK in (tmp_path / file).read_text()


def test_the_corpus_command_and_a_sweep_carry_the_mark(project):
    project.write(unnamed(phone_rows()))
    assert MARK in project.command("corpus").output
    project.command("sweep", "lm", "order=1,2", "--out", project.folder / "sweep")
    assert MARK in (project.folder / "sweep" / "sweep.tsv").read_text()


def test_a_comparison_carries_the_mark_of_its_second_run(project):
    named, other = project.write().run(), project.write(unnamed(phone_rows())).run()
    assert MARK not in named.output
    assert MARK in cli("report", named.folder, other.folder, "--out", project.folder / "o").output


@pytest.mark.parametrize("folds", [None, 3])
def test_nothing_claims_that_speakers_were_kept_apart(project, folds):
    finished = project.write(unnamed(phone_rows(), split=""), folds=folds).run()
    said = finished.text + (finished.folder / "report.html").read_text()
    for claim in ("by speaker", "speaker-disjoint", "No named speaker"):
        assert claim not in said


@pytest.mark.parametrize("key", ["folds", "tune_folds"])
def test_folds_are_refused_where_only_the_given_splits_keep_speakers_apart(project, key):
    message = project.write(unnamed(phone_rows()), **{key: 5}).refused()
    assert f"{key}: the corpus gives splits" in message and "name no speaker" in message


def test_init_neither_writes_nor_suggests_such_folds(tmp_path):
    manifest = write_rows(tmp_path / "m.tsv", unnamed(phone_rows()))
    cli("init", manifest, "--out", tmp_path / "suite.yaml", "--jobs", 1)
    assert "folds" not in (tmp_path / "suite.yaml").read_text()


def test_the_same_ids_and_languages_get_the_same_splits_whatever_their_phones(project):
    tested = [
        set(project.write(unnamed(phone_rows(seed=seed), split="")).run().scores("lm"))
        for seed in (0, 1)
    ]
    assert tested[0] == tested[1] and len(tested[0]) == 24


def test_one_long_string_of_phones_given_twice_is_dealt_as_one(project):
    rows = unnamed(phone_rows(), split="")
    twice = rows + [row | {"id": row["id"] + "b"} for row in rows]
    tested = set(project.write(twice).run().scores("lm"))
    assert tested == {id.removesuffix("b") + end for id in tested for end in ("", "b")}


def test_languages_that_do_not_differ_stay_at_chance_on_given_splits(shared, tmp_path):
    """Each speaker has habits of their own, so any that is on both sides is recognised."""
    manifest = shared / "cases" / "speakers" / "given_nospk.csv"
    suite = {"corpus": {"use": "manifest", "root": str(manifest)}, "front_end": "transcripts"}
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(suite | {"systems": {"lm": LM}}))
    cli("run", tmp_path / "s.yaml", "--set", "folds=5", "--jobs", 1, status=2)
    cli("run", tmp_path / "s.yaml", "--out", tmp_path / "run", "--jobs", 1)
    assert Finished(tmp_path / "run").row("lm")["eer"] > 0.4
