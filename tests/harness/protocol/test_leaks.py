"""Nothing about test may reach a system, and the audit stops what would."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import harness
from builders import FOUR, LANGUAGES, audio_rows, phone_rows, read_rows, write_rows
from harness.protocol.audit import HeldOut
from harness.protocol.splits import complete_splits, deal

SNOOP = """
import pickle
import numpy as np
import harness

LANGUAGES = ["lang_de", "lang_en", "lang_es"]

def clues(things):
    '''Whether all that an input holds names each language, and where it stands in the batch.'''
    return np.array([
        [name.encode() in pickle.dumps(thing) for name in LANGUAGES] + [n / len(things), n % 3]
        for n, thing in enumerate(things)
    ], float)

class Ears:
    def fit(self, utterances):
        assert {u.split for u in utterances} == {"train"}
    def transform(self, signals):
        return list(clues(signals))

class Eyes(Ears):
    takes = "labels"

class Reader:
    def fit(self, outputs, languages):
        return self
    def transform(self, outputs):
        return clues(outputs)

@harness.hookimpl
def harness_front_ends():
    return {"ears": Ears, "eyes": Eyes}

@harness.hookimpl
def harness_representations():
    return {"reader": Reader}
"""


def test_permuting_the_test_labels_changes_no_score(project):
    rows = audio_rows(project.folder)
    systems = FOUR | {"fused": {"fuse": ["lm", "vsm"]}}
    systems["vsm"] = FOUR["vsm"] | {"back_end": {"use": "svm", "C": {"tune": [0.1, 10]}}}
    suite = {"front_end": {"use": "upr", "mixtures": 2}, "systems": systems}
    honest = project.write(rows, **suite).run()
    following = dict(zip(LANGUAGES, LANGUAGES[1:] + LANGUAGES[:1], strict=True))
    permuted = [
        r | {"language": following[r["language"]]} if r["split"] == "test" else r for r in rows
    ]
    misled = project.write(permuted[::-1], **suite).run("--cache", project.folder / "cold")
    assert ("upr", "train") in misled.worked and misled.row("lm")["eer"] > honest.row("lm")["eer"]
    assert all(misled.scores(system) == honest.scores(system) for system in systems)


def test_a_plugin_that_reads_ids_paths_text_or_order_stays_at_chance(project):
    rows = audio_rows(
        project.folder, languages=["lang_de", "lang_en", "lang_es"], speakers=25, each=4, length=5
    )
    (project.folder / "snoop.py").write_text(SNOOP)
    systems = {
        "ears": {"front_end": "ears", "back_end": "svm"},
        "eyes": {"front_end": "eyes", "back_end": "svm"},
        "reader": {"representation": "reader", "back_end": "svm"},
    }
    rows = [row | {"text": f"this is {row['id']}"} for row in rows]
    finished = project.write(rows, plugins=["snoop.py"], systems=systems).run()
    assert all(finished.row(system)["eer"] > 0.38 for system in systems)


def test_a_speaker_in_two_splits_stops_the_run_or_is_dropped_from_training(project):
    rows = [row | {"speaker": "en-4"} if row["speaker"] == "de-0" else row for row in phone_rows()]
    message = project.write(rows).refused()
    assert "speaker 'en-4' is in train and in test" in message and "overlap: drop" in message
    dropped = project.write(rows, overlap="drop").run()
    assert sorted(dropped.results["audit"]["dropped"]) == [f"de-0-{n}" for n in range(4)]
    assert "de-0-0" in dropped.output
    without = project.write([row for row in rows if not row["id"].startswith("de-0-")]).run()
    assert dropped.scores("lm") == without.scores("lm")


def test_one_recording_under_two_names_stops_the_run(project):
    project.write(audio_rows(project.folder))
    shutil.copy(project.folder / "en-4-1.wav", project.folder / "en-0-1.wav")
    assert "'en-0-1' in train and 'en-4-1' in test are one recording" in project.refused()


def test_a_repeated_sentence_is_counted(project):
    rows = [row | {"text": row["id"]} for row in phone_rows()]
    rows[0]["text"], rows[16]["text"] = "Good morning.", "good morning"
    found = json.loads(project.write(rows).command("corpus", "--json").stdout)
    assert found["audit"]["repeated_sentences"] == 1
    assert found["utterances"] == {"train": 72, "dev": 24, "test": 24}
    assert found["languages"] == list(LANGUAGES) and found["labelled"] == 120


def test_a_test_language_that_train_lacks_is_named(project):
    rows = [row for row in phone_rows() if row["language"] != "es" or row["split"] != "train"]
    assert "Nothing to train on for: es" in project.write(rows).refused()


def test_without_speaker_ids_the_report_says_what_was_resampled(project):
    finished = project.write([row | {"speaker": ""} for row in phone_rows()]).run()
    assert "bootstrap over utterances, as there are no speaker ids" in finished.text


def test_missing_splits_are_made_and_given_ones_stand(project):
    rows = [row | {"split": "train"} if row["split"] == "dev" else row for row in phone_rows()]
    finished = project.write(rows).run()
    assert sorted(finished.scores("lm")) == sorted(
        row["id"] for row in rows if row["split"] == "test"
    )
    assert finished.results["corpus"]["utterances"] == {"train": 72, "dev": 24, "test": 24}


@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from(LANGUAGES)), min_size=1, max_size=60),
    st.randoms(),
)
def test_made_splits_keep_speakers_whole_whatever_the_row_order(rows, random):
    utterances = [
        harness.Utterance(str(n), name, speaker=f"s{s}") for n, (s, name) in enumerate(rows)
    ]
    made = {(u.speaker, u.split) for u in complete_splits(utterances)[0]}
    assert len(made) == len({s for s, _ in rows})
    random.shuffle(utterances)
    assert {(u.speaker, u.split) for u in complete_splits(utterances)[0]} == made


def test_dealing_balances_every_language():
    sizes = np.random.default_rng(0).integers(1, 9, (3, 50))
    utterances = [
        harness.Utterance("", name, speaker=f"{name}{s}")
        for name, counts in zip(LANGUAGES, sizes, strict=True)
        for s, count in enumerate(counts)
        for _ in range(count)
    ]
    parts, names = (
        np.array(deal(utterances, lambda _: [0.6, 0.2, 0.2])),
        np.array([u.language for u in utterances]),
    )
    for name in LANGUAGES:
        np.testing.assert_allclose(
            np.bincount(parts[names == name]) / (names == name).sum(), [0.6, 0.2, 0.2], atol=0.02
        )


@pytest.mark.parametrize("folds", [None, 3])
def test_overlapping_segments_of_one_file_are_dealt_together(project, folds):
    rows = [
        row | {"split": ""}
        for row in audio_rows(project.folder, labelled=False, speakers=9, each=1)
    ]
    rows += [
        row | {"id": row["id"] + "b", "speaker": row["id"], "start": 1, "end": 2} for row in rows
    ]
    scored = read_rows(
        project.write(rows, front_end="upr", folds=folds).run().folder / "trials.tsv"
    )
    fold = {row["id"]: row["fold"] for row in scored}
    assert all(fold[id.removesuffix("b")] == fold[id.removesuffix("b") + "b"] for id in fold)


Segment = st.tuples(
    st.sampled_from([None, "named"]),
    st.sampled_from([None, 0, 1]),
    st.integers(0, 9),
    st.integers(1, 5),
)


@given(st.lists(Segment, max_size=6), Segment)
def test_segments_clash_exactly_when_they_may_share_sound(held, given):
    def utterance(n, speaker, channel, start, seconds):
        audio = harness.Audio(None, start, start + seconds, channel)
        return harness.Utterance(
            "", "en", audio, speaker and f"s{n}", seconds=seconds, recording="r"
        )

    def shares(a, b):
        at_once = a[2] < b[2] + b[3] and b[2] < a[2] + a[3]
        return not (a[0] and b[0]) or (at_once and {a[1], b[1]} != {0, 1})

    found = HeldOut(utterance(n, *one) for n, one in enumerate(held)).clash(utterance(-1, *given))
    assert bool(found) == any(shares(one, given) for one in held)


def test_one_file_of_timed_labels_in_two_splits_stops_the_run(project):
    rows = [row | {"path": ""} for row in audio_rows(project.folder)]
    rows[0]["labels"] = "en-4-1.ptlola"
    assert (
        "'de-0-0' in train and 'en-4-1' in test are one recording" in project.write(rows).refused()
    )


def test_an_untimed_test_row_changes_no_other_score(project):
    rows = [row | {"path": ""} for row in audio_rows(project.folder)]
    before = project.write(rows).run().scores("lm")
    added = [
        {"id": id, "language": "en", "speaker": "x", "split": "test", "phones": p}
        for id, p in (("a", ""), ("b", "a t i"))
    ]
    after = project.write(rows + added).run().scores("lm")
    assert {id: after[id] for id in before} == before and np.isfinite(after["b"]).all()


def test_a_language_with_no_splits_gets_all_three(project):
    rows = [row | {"split": ""} if row["language"] == "es" else row for row in phone_rows()]
    counts = project.write(rows).run().results["corpus"]["by_language"]
    assert counts["es"] == counts["en"] == {"train": 24, "dev": 8, "test": 8}


def test_one_blank_row_does_not_have_to_make_the_whole_dev_set(project):
    rows = [row | {"split": "train"} if row["split"] == "dev" else row for row in phone_rows()]
    rows[0] |= {"split": "", "speaker": "new"}
    assert project.write(rows).run().results["corpus"]["utterances"]["dev"] >= 20


@pytest.mark.parametrize("folds", [None, 5])
def test_the_least_limit_leaves_enough_for_the_splits_to_be_made(project, folds):
    rows = [row | {"split": "train"} if row["split"] == "dev" else row for row in phone_rows()]
    assert (
        project.write(rows, folds=folds).run("--limit", 1).results["corpus"]["utterances"]["dev"]
        == 3
    )


def with_test_corpus(project, own, other, **suite):
    write_rows(project.folder / "other.tsv", other)
    return project.write(own, test_corpus={"use": "manifest", "root": "other.tsv"}, **suite)


def unsplit(rows, **changes):
    return [row | {"split": ""} | {k: f(row) for k, f in changes.items()} for row in rows]


def test_a_test_corpus_that_lacks_a_language_is_the_whole_test_set(project):
    other = unsplit(phone_rows(("en", "es"), 3, seed=9), speaker=lambda row: "x" + row["speaker"])
    finished = with_test_corpus(project, unsplit(phone_rows()), other).run()
    assert sorted(finished.scores("lm")) == sorted(row["id"] for row in other)


@pytest.mark.parametrize("spelt", [str, str.upper])
def test_a_speaker_in_both_corpora_stops_the_run_in_any_spelling(project, spelt):
    other = unsplit(phone_rows(speakers=2, seed=9), speaker=lambda row: spelt(row["speaker"]))
    assert (
        "speaker 'de-0' is in" in with_test_corpus(project, unsplit(phone_rows()), other).refused()
    )
    dropped = with_test_corpus(project, unsplit(phone_rows()), other, overlap="drop").run()
    assert len(dropped.scores("lm")) == len(dropped.results["audit"]["dropped"]) == len(other)


def test_long_strings_of_phones_in_two_splits_stop_the_run_unless_they_are_prompts(project):
    rows = phone_rows()
    for n in range(4):
        rows[n]["phones"] = rows[16 + n]["phones"]
    assert "'de-0-0' in train and 'de-4-0' in test have the same" in project.write(rows).refused()
    for n in range(4):
        rows[n]["text"] = rows[16 + n]["text"] = f"Prompt {n}"
    assert "4 test utterances repeat a training sentence" in project.write(rows).run().text


@pytest.mark.parametrize("speaker", ["", "copy of {}"])
def test_copies_within_test_do_not_narrow_the_intervals(project, speaker):
    rows = audio_rows(project.folder, speakers=10, length=8)
    rows = rows if speaker else [row | {"speaker": ""} for row in rows]
    copies = [row for row in rows if row["split"] == "test"]
    for row in copies:
        samples, rate = soundfile.read(project.folder / row["path"])
        soundfile.write(project.folder / f"copy-{row['path']}", samples / 2, rate)
    copies = [
        row
        | {
            "id": "x" + row["id"],
            "path": f"copy-{row['path']}",
            "speaker": speaker.format(row["speaker"]),
        }
        for row in copies
    ]
    finished = project.write(rows + copies).run()
    groups = {row["id"]: row["group"] for row in read_rows(finished.folder / "trials.tsv")}
    assert all(groups[row["id"]] == groups[row["id"][1:]] for row in copies)
    assert "18 utterances are copies of another" in finished.text
