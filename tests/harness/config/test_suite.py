"""Suites as people type them, and bad input."""

import pytest

from builders import LM, audio_rows, cli, phone_rows
from harness.config.suite import load_suite

HEAD = "corpus: {use: manifest, root: manifest.tsv}\nfront_end: transcripts\n"
SYSTEM = "systems:\n  lm:\n    representation: ngram-counts\n    back_end: backoff-lm\n"
BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n"
    for a, b in zip("abcdefghij", "bcdefghijk", strict=True)
)
MERGE_BOMB = "a: &a {x: 1}\n" + "".join(
    f"{b}: &{b} {{<<: [{', '.join([f'*{a}'] * 9)}]}}\n"
    for a, b in zip("abcdefghij", "bcdefghijk", strict=True)
)


def stage(text):
    return f"{HEAD}systems:\n  s:\n    representation: subspace\n    back_end: {text}\n"


def test_no_is_norwegian_and_1e_3_is_a_number(project):
    project.write(phone_rows(("en", "no", "de")))
    project.suite.write_text(stage("{use: klda, ridge: 1e-3}") + "languages: [en, no]\n")
    assert project.run().results["corpus"]["languages"] == ["en", "no"]
    assert load_suite(project.suite).systems["s"].back_end.options == {"ridge": 0.001}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows_is_the_same_suite(project, encoding):
    project.suite.write_text(HEAD + SYSTEM)
    clean = load_suite(project.suite).written()
    project.suite.write_text(HEAD + SYSTEM, encoding=encoding, newline="\r\n")
    assert load_suite(project.suite).written() == clean


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            HEAD + SYSTEM + "front_end: upr\n",
            ["suite.yaml:7", "'front_end' is given twice", "line 2"],
        ),
        (HEAD + SYSTEM + "fold: 3\n", ["suite.yaml:7", "Did you mean 'folds'"]),
        (HEAD + SYSTEM.replace("back_end", "backend"), ["suite.yaml:6", "Did you mean 'back_end'"]),
        (HEAD + SYSTEM + "conditions:\n  a: {max_second: 3}\n", ["suite.yaml:8", "'max_seconds'"]),
        (
            HEAD + SYSTEM + "conditions: {a: {min_seconds: 4, max_seconds: 3}}",
            ["min_seconds is above"],
        ),
        (HEAD + SYSTEM + "seeds: 3\n", ["suite.yaml:7", "seeds: [1, 2, 3]"]),
        (HEAD + SYSTEM + "learning_curve: [50]\n", ["learning_curve: [0.25, 0.5]"]),
        (HEAD + SYSTEM + "out_of_set: manifest.tsv\n", ["{use: READER, root: manifest.tsv}"]),
        (stage("kdla"), ["suite.yaml:6", "Did you mean 'klda'", "backoff-lm"]),
        (stage("{use: klda, rige: 1}"), ["suite.yaml:6", "Did you mean 'ridge'"]),
        (stage("{use: klda, sigma: -1}"), ["sigma", "greater than 0"]),
        (stage("{use: klda, ridge: {tune: [1, much]}}"), ["ridge", "'much'"]),
        (stage("{use: klda, ridge: {tune: []}}"), ["{tune: [value, ...]}"]),
        (
            stage("svm"),
            ["'subspace' gives subspaces, but 'svm' takes vectors", "take subspaces: klda, "],
        ),
        (
            stage(f"{{use: klda, ridge: {{tune: {[1] * 50}}}, sigma: {{tune: {[1] * 50}}}}}"),
            ["2,500 combinations"],
        ),
        (HEAD + "systems: {a: {fuse: [b]}, b: {fuse: [a]}}", ["a member of itself"]),
        (HEAD + SYSTEM + "  f: {fuse: [ln]}", ["no system is named 'ln'"]),
        (HEAD + SYSTEM + "  LM: {fuse: [lm]}", ["letter case"]),
        (HEAD + SYSTEM + "languages: [en, dee]", ["Did you mean 'de'"]),
        (HEAD.replace("transcripts", "upr") + SYSTEM, ["'upr' takes audio"]),
        (HEAD + SYSTEM + "extends: suite.yaml", ["extends itself"]),
        (HEAD + "systems:\n\tlm: 1", ["suite.yaml:4", "not valid YAML"]),
        ("", ["expected a suite"]),
        (BOMB, ["at most 100,000 values"]),
        (MERGE_BOMB, ["at most 100,000 values"]),
        ("a: &a [*a]", ["30 deep"]),
        ("[" * 5000, ["30 deep"]),
        ("#" * 1_000_001, ["at most 1,000,000 characters"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_wrong_suite_gets_one_message_before_any_work(project, text, said):
    project.write().suite.write_text(text)
    message = project.refused()
    assert all(part in message for part in said), message


def test_extends_and_set_lay_keys_over_the_base_and_paths_follow_their_file(project):
    project.write(systems={"lm": LM, "other": LM})
    (project.folder / "deeper").mkdir()
    child = project.folder / "deeper" / "child.yaml"
    child.write_text(
        "extends: ../suite.yaml\nsystems:\n  other: null\n  lm: {representation: {order: 3}}"
    )
    suite = load_suite(child, settings=["systems.lm.back_end.discount_up_to={tune: [2, 3]}"])
    assert suite.name == "child" and suite.corpus.options["root"] == project.folder / "manifest.tsv"
    (pipeline,) = suite.systems.values()
    assert pipeline.representations[0].options == {"order": 3} and pipeline.back_end.size == 2


@pytest.mark.parametrize("root", ["missing", "empty", ""])
def test_a_corpus_that_cannot_be_read_is_never_swapped_for_the_stand_in(
    tmp_path, monkeypatch, root
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    output = cli("run", "ogi", "--corpus", root, status=2).output
    assert (root or "empty") in output and "stand-in" not in output


def test_a_suite_with_no_stand_in_asks_for_the_corpus():
    assert "--corpus PATH" in cli("run", "commonvoice", status=2).output


def test_no_break_spaces_are_spaces(project):
    project.write().suite.write_text((HEAD + SYSTEM).replace(" ", "\xa0"), encoding="utf-8")
    assert list(load_suite(project.suite).systems) == ["lm"]


def test_labels_in_the_wrong_units_are_refused(project):
    project.write(audio_rows(project.folder))
    labels = project.folder / "de-0-0.ptlola"
    labels.write_text(labels.read_text().replace("Frame: 1.0", "Frame: 10"))
    assert "'de-0-0' end at 24 s, but its sound lasts 2.4 s" in project.refused()


def test_all_bad_rows_and_files_are_named_together(project):
    rows = audio_rows(project.folder)
    (project.folder / "zero.mp3").touch()
    cut = (project.folder / "de-0-1.wav").read_bytes()[:5000]
    (project.folder / "de-0-1.wav").write_bytes(cut)
    rows[0]["path"], rows[2]["path"], rows[3]["split"], rows[4]["start"] = (
        "zero.mp3",
        "gone.wav",
        "tset",
        99,
    )
    message = project.write(rows).refused()
    for part in (
        "zero.mp3: empty",
        "de-0-1.wav: truncated",
        "gone.wav: No such file",
        "manifest.tsv:5",
        "de-1-1",
    ):
        assert part in message, message


def test_the_stand_in_never_hides_a_misspelt_root_or_a_reader_that_needs_none():
    assert "Did you mean 'root'" in cli("run", "ogi", "--set", "corpus.rot=x", status=2).output
    suite = load_suite("ogi", settings=["corpus={use: synthetic, calls: [2, 1, 1]}"])
    assert suite.corpus.options == {"calls": (2, 1, 1)} and suite.replaces is None


def test_null_removes_a_condition():
    assert list(load_suite("ogi", settings=["conditions.3s=null"]).settings.conditions) == ["1-50s"]


def test_set_reaches_a_system_whose_name_has_a_dot(project):
    suite = load_suite(
        project.write(systems={"lm-0.5": LM}).suite,
        settings=["systems.lm-0.5.representation.order=3"],
    )
    assert suite.systems["lm-0.5"].representations[0].options == {"order": 3}
