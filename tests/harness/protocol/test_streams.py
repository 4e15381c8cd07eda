"""Several streams for an utterance, and the corpus's text as an input."""

import csv
import json
import random

import numpy as np
import pytest

import harness
from builders import LANGUAGES, LM, audio_rows, cli, phone_rows, stream_rows

WORDS = {"front_end": "words", "back_end": "linear-svm"}
TEXT = {"front_end": {"use": "words", "stream": "text"}, "back_end": "linear-svm"}


def arrays(stream):
    return {"front_end": {"use": "embeddings", "stream": stream}, "back_end": "ridge"}


def phones(stream):
    return {"front_end": {"use": "transcripts", "stream": stream, "automatic": True}, **LM}


def refusal(project, rows, system, **suite):
    return " ".join(project.write(rows, systems={"s": system}, **suite).refused().split())


def described(project, rows, **suite):
    """The corpus and its audit, with no run."""
    return json.loads(project.write(rows, **suite).command("corpus", "--json").stdout)


def scores(project, rows, systems):
    """Each system's, by id, with no report. And the front-ends that had to decode."""
    project.write(rows, systems=systems, speech_detection=False)
    run = harness.run_experiment(project.suite, cache=project.folder / "cache", jobs=1)
    by_id = {n: dict(zip(run.test.ids, run.test.scores[n].tolist(), strict=True)) for n in systems}
    return by_id, {s.name for s in run.results.stages if s.kind == "decode" and not s.cached}


def test_each_system_reads_its_own_stream_and_they_fuse(project):
    telling = {"w": WORDS, "p": phones("hu"), "x": arrays("X-Vector")}
    deaf = {
        "w0": WORDS | {"front_end": {"use": "words", "stream": "noise"}},
        "p0": phones("noise"),
        "x0": arrays("noise"),
    }
    others = {"all": {"fuse": list(telling)}, "tuned": arrays({"tune": ["noise", "x-vector"]})}
    finished = project.write(stream_rows(project.folder), systems=telling | deaf | others).run()
    assert max(finished.row(name)["eer"] for name in [*telling, *others]) < 0.1
    assert min(finished.row(name)["eer"] for name in deaf) > 0.25
    assert finished.results["marks"] == []
    refused = cli("identify", finished.folder, project.suite, status=2).output
    assert "the front-end 'words' takes words, not sound" in refused


def test_a_changed_stream_is_worked_on_again_and_no_other_is(project):
    rows = stream_rows(project.folder, audio_rows(project.folder, labelled=False, each=2))
    systems = {"w": WORDS, "p": phones("hu"), "x": arrays("x-vector")}
    before, _ = scores(project, rows, systems)
    train, test = (next(r for r in rows if r["split"] == split) for split in ("train", "test"))
    edits = {
        "w": ("words", lambda: train.update(words=test["words"])),
        "p": ("transcripts", lambda: test.update({"phones:hu": "a a a"})),
        "x": (
            "embeddings",
            lambda: np.save(project.folder / train["features:x-vector"], [9, 0, 9]),
        ),
    }
    for system, (front_end, edit) in edits.items():
        edit()
        after, decoded = scores(project, rows, systems)
        assert decoded == {front_end}
        assert [name for name in systems if after[name] != before[name]] == [system]
        before = after


def test_test_transcripts_change_no_other_score(project):
    rows = stream_rows(project.folder)
    before = scores(project, rows, {"w": WORDS})[0]["w"]
    first, *others = (row for row in rows if row["split"] == "test")
    for row in others:
        row["words"] = first["words"][:9] + " zz zz"
    others[0]["words"] = ""
    after = scores(project, rows, {"w": WORDS})[0]["w"]
    assert after[first["id"]] == before[first["id"]]
    assert [id for id in after if np.ptp(after[id]) == 0] == [others[0]["id"]]


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (arrays("xvector"), "Did you mean 'x_vector'? Choose from: noise, x_vector."),
        (arrays(None), "The option `stream` names another. Choose from: noise, x_vector."),
        (arrays({"tune": ["noise", "hu"]}), "features from the stream 'hu', which 90 of 90"),
        (arrays("ivector"), "`features:ivector`. This one's column 'ivector' is only an attribute"),
        (arrays("noise"), "which 1 of 90 utterances lack; the first is 'de-0-1'"),
        (phones("text"), "holds only words"),
        ({"front_end": {"use": "upr", "stream": "hu"}, **LM}, "'upr' has no such option"),
    ],
)
def test_a_missing_stream_is_named_before_any_work(project, system, message):
    rows = [row | {"ivector": "a.npy"} for row in stream_rows(project.folder)]
    if "1 of 90" in message:
        rows[1]["features:noise"] = ""
    assert message in refusal(project, rows, system)


def test_a_bad_array_in_any_stream_is_named(project):
    rows = stream_rows(project.folder)
    (project.folder / rows[3]["features:noise"]).unlink()
    assert "de-0-3-noise.npy: No such file" in refusal(project, rows, WORDS)


@pytest.mark.parametrize("system", [WORDS, phones("hu"), arrays("noise")])
def test_what_has_no_times_is_neither_cut_nor_altered(project, system):
    rows = stream_rows(project.folder, audio_rows(project.folder, labelled=False, each=1))
    cut, noisy = {"short": {"cut_seconds": 1}}, {"noisy": {"effects": ["noise"]}}
    assert "cut_seconds cannot cut" in refusal(project, rows, system, conditions=cut)
    assert "effects alter sound" in refusal(project, rows, system, conditions=noisy)


def test_a_stream_of_timed_labels_is_cut_as_the_corpus_own_are(project):
    rows = [row | {"labels:hu": row["labels"]} for row in audio_rows(project.folder, each=1)]
    systems = {"own": phones(None), "hu": phones("hu")}
    finished = project.write(rows, systems=systems, conditions={"1s": {"cut_seconds": 1}}).run()
    assert finished.scores("hu") == finished.scores("own")
    assert any("@1s#2" in id for id in finished.scores("hu"))


def test_one_array_in_two_splits_is_a_copy_unless_it_is_constant(project):
    rows = stream_rows(project.folder)
    train, test = (next(r for r in rows if r["split"] == split) for split in ("train", "test"))
    test["features:noise"] = train["features:noise"]
    assert "'de-0-0' in train and 'de-4-0' in test are one" in refusal(project, rows, WORDS)
    np.save(project.folder / train["features:noise"], np.zeros(3))
    assert described(project, rows, systems={"w": WORDS})["audit"]["copies"] == 0


def test_repeated_transcripts_are_counted_and_many_stop_the_run(project):
    kept = ("id", "language", "speaker", "split", "words")
    rows = [{key: row[key] for key in kept} for row in stream_rows(project.folder)]
    rows += [row | {"id": f"{row['id']}+"} for row in rows if row["split"] == "test"]
    train, test = ([r for r in rows if r["split"] == split] for split in ("train", "test"))
    test[0]["words"] = train[0]["words"]
    assert described(project, rows, systems={"w": WORDS})["audit"]["repeated_sentences"] == 1
    for learnt, scored in zip(train[:5], test, strict=False):
        scored["words"] = learnt["words"]
    assert "have the same long transcript" in refusal(project, rows, WORDS)


def test_out_of_set_languages_need_the_stream_too(project):
    rows = stream_rows(project.folder, phone_rows([*LANGUAGES, "fi", "fr", "it"], 5, 3))
    suite = {"out_of_set": ["fi", "fr", "it"], "conditions": {"open": {"open_set": True}}}
    finished = project.write(rows, systems={"w": WORDS}, **suite).run()
    assert finished.row("w", "open")["known_rejected"] < 0.5
    rows[-1]["features:noise"] = ""
    assert "1 of " in refusal(project, rows, arrays("noise"), **suite)


def test_rows_with_no_ids_keep_their_scores_in_any_order(project):
    kept = ("language", "speaker", "words", "phones:hu")
    rows = [{key: row[key] for key in kept} for row in stream_rows(project.folder)]
    first, _ = scores(project, rows, {"w": WORDS})
    random.Random(0).shuffle(rows)
    assert scores(project, rows, {"w": WORDS})[0] == first


def test_a_column_of_words_leaves_a_corpus_its_ids_fingerprints_and_attributes(project):
    rows = [{key: cell for key, cell in row.items() if key != "id"} for row in phone_rows()]
    before, ids = described(project, rows), scores(project, rows, {"lm": LM})[0]["lm"].keys()
    rows = [row | {"words": ("few", "many")[n % 2]} for n, row in enumerate(rows)]
    after = project.write(rows, breakdown=["words"]).run()
    assert after.scores("lm").keys() == ids
    for key in ("fingerprint", "splits_fingerprint"):
        assert after.results["corpus"][key] == before[key]
    assert {group["value"] for group in after.results["groups"]} == {"few", "many"}


def test_text_is_no_input_unless_the_suite_asks(project):
    rows = [row | {"words": row["words:noise"]} for row in stream_rows(project.folder)]
    finished = project.write(rows, systems={"w": WORDS}).run()
    assert finished.row("w")["eer"] > 0.25 and finished.results["marks"] == []
    for row in rows:
        del row["words"]
    assert "`stream: text` reads it, and marks the results" in refusal(project, rows, WORDS)


def test_systems_that_read_text_are_named_in_every_view(project):
    systems = {"fair": WORDS, "told": TEXT, "both": {"fuse": ["fair", "told"]}}
    finished = project.write(stream_rows(project.folder), systems=systems).run()
    folder, named = finished.folder, "is the input of: told, both."
    assert finished.row("told")["eer"] == 0
    assert finished.results["marks"] == ["TEXT AS INPUT"]
    assert [finished.system(name)["reads_text"] for name in systems] == [False, True, True]
    assert "TEXT AS INPUT" in finished.text and named in finished.text
    assert named in (folder / "report.html").read_text(encoding="utf-8")

    def exported(format):
        return cli("report", folder, "--out", project.folder / format, "--format", format).stdout

    assert named in exported("markdown") and named in exported("latex")
    table = csv.DictReader(exported("csv").splitlines())
    found = {(row["marks"], row["systems_given_text"]) for row in table}
    assert found == {("TEXT AS INPUT", "told, both")}
    cli("export", folder, project.folder / "submission", "--format", "lre")
    about = json.loads(next((project.folder / "submission").rglob("*.json")).read_text())
    assert named in about["marks"]["TEXT AS INPUT"]
