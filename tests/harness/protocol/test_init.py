"""From a corpus to a suite, and on to results."""

import importlib.util
import json
import zlib

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from builders import audio_rows, stream_rows, write_rows
from harness.cli import main
from harness.config.suite import load_suite
from harness.stages.abilities import Abilities

ALPHABETS = {
    "ipa": "ʃ ə tʃ aː ŋ ɪ θ u",
    "worldbet": "S & tS @ N I T ^",
    "arpabet": "SH AH0 CH AA1 NG IH1 TH UW2",
    "other": "p1 p2 p3 p4 p5 p6 p7 p8",
}
FAVOURITES = {"no": [4, 4, 4, 4, 1, 1, 1, 1], "#a: b": [1, 1, 1, 1, 4, 4, 4, 4]}


@pytest.fixture
def harness(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        more = ["--cache", str(tmp_path / "cache"), "--jobs", "1"]
        result = CliRunner().invoke(main, [*map(str, arguments), *more], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return invoke


@pytest.fixture
def run(harness, tmp_path):
    def eers(*arguments, status=0):
        output = harness("run", "suite.yaml", "--out", "run", *arguments, status=status)
        rows = json.loads((tmp_path / "run/results.json").read_text())["results"]
        return {row["system"]: row["eer"] for row in rows}, output

    return eers


def manifest(path, column, cell, count=15):
    """Two languages that favour different phones. `cell` makes a row's content from its phones."""
    rng, rows = np.random.default_rng(0), [f"speaker\tlanguage\t{column}\tsplit"]
    for language, weights in FAVOURITES.items():
        for n in range(count):
            phones = rng.choice(8, 40, p=np.divide(weights, 20))
            split = ("train", "dev", "test")[n % 3]
            rows.append(f"s{len(rows)}\t{language}\t{cell(phones, len(rows))}\t{split}")
    path.write_text("\n".join(rows), "utf-8")
    return path


def phones_in(alphabet):
    return lambda ids, _: " ".join(ALPHABETS[alphabet].split()[id] for id in ids)


def sound(path, seconds=0.1):
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(str(path).encode()))
    soundfile.write(path, rng.uniform(-0.5, 0.5, int(seconds * 8000)), 8000, format="WAV")
    return path


@pytest.mark.parametrize("alphabet", ["ipa", "worldbet", "arpabet"])
def test_phone_strings_alone_run_all_four_systems(harness, run, tmp_path, alphabet):
    output = harness("init", manifest(tmp_path / "m.tsv", "phones", phones_in(alphabet)))
    assert f"read as {alphabet}" in output
    assert output.endswith("harness run suite.yaml")
    eers, _ = run()
    assert list(eers) == ["lm", "vsm", "subspace", "articulatory-svm"]
    assert max(eers.values()) < 0.2


def test_another_alphabet_fails_only_the_articulatory_system(harness, run, tmp_path):
    harness("init", manifest(tmp_path / "m.tsv", "phones", phones_in("other")))
    assert list(load_suite("suite.yaml").systems) == ["lm", "vsm", "subspace"]
    added = "systems.art={representation: articulatory-trigrams, back_end: trigram-svm}"
    eers, output = run("--set", added, status=1)
    assert list(eers) == ["lm", "vsm", "subspace"]
    assert "Set the option `mapping`" in output


@pytest.mark.parametrize(
    ("array", "front_end", "systems"),
    [
        (
            lambda ids: 500 + 90.0 * np.bincount(ids, minlength=8),
            "embeddings",
            ["svm", "gaussian", "best"],
        ),
        (
            lambda ids: np.log(np.eye(8)[ids.repeat(2)] * 0.92 + 0.01),
            "posteriors",
            ["lm", "vsm", "subspace"],
        ),
    ],
)
def test_arrays_computed_elsewhere(harness, run, tmp_path, array, front_end, systems):
    def saved(ids, number):
        np.save(tmp_path / f"{number}.npy", array(ids))
        return f"{number}.npy"

    (tmp_path / "symbols.txt").write_text("\n".join(ALPHABETS["arpabet"].split()))
    harness("init", manifest(tmp_path / "m.tsv", "features", saved))
    stage = load_suite("suite.yaml").pipelines[systems[0]].front_end
    assert (stage.name, "symbols" in stage.options) == (front_end, front_end == "posteriors")
    eers, _ = run()
    assert list(eers) == systems
    assert max(eers.values()) < 0.2


@pytest.mark.parametrize("name", ["no", "a: #b", "'\"\\ {{x}}", "~", "1e3", "ü\x85😀"])
def test_a_folder_of_any_name(harness, tmp_path, name):
    for language in FAVOURITES:
        for speaker in range(4):
            sound(tmp_path / name / language / str(speaker) / "a.wav")
    harness("init", tmp_path / name, "--no-download")
    suite = load_suite("suite.yaml")
    assert (suite.name, suite.corpus.options["root"]) == (name, tmp_path / name)
    assert (suite.corpus.name, suite.settings.folds) == ("folders", 4)
    assert suite.pipelines["upr-lm"].front_end.name == "upr"


def test_conditions_suit_the_lengths(harness, tmp_path):
    for number in range(48):
        sound(tmp_path / "c" / "ab"[number % 2] / f"{number}.wav", 1 if number < 22 else 21)
    harness("init", "c", "--out", "deep/s.yaml", "--no-download")
    conditions = load_suite("deep/s.yaml").settings.conditions
    assert list(conditions) == ["all", "under-5s", "over-15s", "3s", "10s"]
    assert (conditions["under-5s"].max_seconds, conditions["10s"].cut_seconds) == (5, 10)


def layout(reader, language, split):
    """Where the one sound of a language and split goes, and the lines that go with it."""
    name = f"{language}/{split}.wav"
    if reader == "kaldi":
        return name, {
            f"{split}/wav.scp": f"{name} {name}",
            f"{split}/utt2lang": f"{name} {language}",
        }
    if reader == "fleurs":
        return f"{language}/audio/{split}/1.wav", {f"{language}/{split}.tsv": "1\t1.wav"}
    if reader == "commonvoice":
        rows = f"client_id\tpath\n{name}\t{split}.mp3"
        return f"{language}/clips/{split}.mp3", {f"{language}/{split}.tsv": rows}
    if reader == "ogi":
        return f"{language}{len(split):03}nlg.wav", {}
    lines = {
        "recordings": {"id": name, "sources": [{"type": "file", "source": name}]},
        "supervisions": {
            "id": name,
            "recording_id": name,
            "start": 0,
            "duration": 0.1,
            "language": language,
        },
    }
    return name, {f"{kind}_{split}.jsonl": json.dumps(line) for kind, line in lines.items()}


@pytest.mark.parametrize("reader", ["kaldi", "fleurs", "commonvoice", "lhotse", "ogi"])
def test_each_layout_is_recognised(harness, tmp_path, reader):
    for language in ("en", "fr"):
        for split in ("train", "dev", "test"):
            name, lines = layout(reader, language, split)
            sound(tmp_path / "c" / name)
            for file, line in lines.items():
                (path := tmp_path / "c" / file).parent.mkdir(exist_ok=True)
                path.write_text((path.read_text() if path.exists() else "") + line + "\n")
    harness("init", "c", "--no-download")
    suite = load_suite("suite.yaml")
    assert (suite.corpus.name, suite.settings.folds) == (reader, None)
    assert '"utterances": { "train": 2, "dev": 2, "test": 2 }' in harness(
        "corpus", "suite.yaml", "--json"
    )


def test_nothing_is_overwritten_unasked_and_options_reach_the_suite(harness, tmp_path):
    corpus = manifest(tmp_path / "m.tsv", "phones", phones_in("ipa"))
    (tmp_path / "suite.yaml").write_text("mine")
    assert "--overwrite" in harness("init", corpus, status=2)
    assert (tmp_path / "suite.yaml").read_text() == "mine"
    harness("init", corpus, "--overwrite", "--set", "non_speech=[no, u]")
    assert load_suite("suite.yaml").corpus.options["non_speech"] == ("no", "u")


def test_a_speaker_in_two_splits_is_dropped_openly(harness, tmp_path):
    corpus = manifest(tmp_path / "m.tsv", "phones", phones_in("ipa"))
    corpus.write_text(corpus.read_text("utf-8").replace("s1\t", "s3\t"), "utf-8")
    assert "speaker 's3' is in train and in test" in harness("init", corpus)
    assert load_suite("suite.yaml").settings.overlap == "drop"


def test_what_cannot_be_read_is_said_and_no_suite_is_written(harness, tmp_path):
    (tmp_path / "c/en").mkdir(parents=True)
    assert "no reader knows this layout" in harness("init", "c", status=2)
    (tmp_path / "c/en/a.mp3").touch()
    (tmp_path / "c/en/b.wav").write_text("a list")
    output = harness("init", "c", status=2)
    assert "a.mp3: empty" in output
    assert "b.wav: not a sound file" in output
    (tmp_path / "c/wav.scp").touch()
    (tmp_path / "c/manifest.csv").touch()
    assert "--reader and one of: kaldi, manifest" in harness("init", "c", status=2)
    assert "no utt2lang" in harness("init", "c", "--reader", "kaldi", status=2)
    assert not (tmp_path / "suite.yaml").exists()


@pytest.mark.parametrize(
    ("installed", "arguments", "shipped"),
    [(True, [], "neural"), (True, ["--no-download"], "extended"), (False, [], "extended")],
)
def test_sound_gets_the_best_of_the_strongest_suite_that_can_run(
    harness, tmp_path, monkeypatch, installed, arguments, shipped
):
    find = importlib.util.find_spec
    if installed and not find("torch"):
        pytest.skip("needs the extra `neural`")
    if not installed:
        monkeypatch.setattr(Abilities, "requires", property(lambda can: absent_if_extra(can.stage)))
    monkeypatch.setattr(Abilities, "pins_options", False)  # so that no hub is asked
    for number in range(8):
        sound(tmp_path / "c" / ("de", "en")[number % 2] / str(number) / "a.wav")
    output = harness("init", "c", *arguments)
    suite, text = load_suite("suite.yaml"), (tmp_path / "suite.yaml").read_text()
    ours, theirs = (s.only(["best"]).written() for s in (suite, load_suite(shipped, ["c"])))
    assert all(ours[key] == theirs[key] for key in ("systems", "speech_detection"))
    assert "upr-subspace" in suite.systems
    assert ("downloads" in output) == ("minutes" in text) == (shipped == "neural")
    assert (".[neural]" in text) == (shipped == "extended")


def absent_if_extra(stage):
    return ("not_installed",) if hasattr(stage, "extra") else ()


def test_each_whole_stream_gets_a_system_and_they_are_fused(harness, run, tmp_path):
    kept = ("language", "speaker", "split", "text", "words", "phones:hu", "features:x-vector")
    rows = stream_rows(tmp_path)
    rows = [{key: row[key] for key in kept} for row in rows[:-1]] + [
        {key: rows[-1][key] for key in (*kept, "features:noise")}
    ]
    harness("init", write_rows(tmp_path / "m.tsv", rows))
    assert "features:noise 1" in (tmp_path / "suite.yaml").read_text()
    eers, output = run()
    assert list(eers) == ["phones-hu", "features-x_vector", "words", "best"]
    assert load_suite("suite.yaml").leaves("best") == list(eers)[:-1]
    assert max(eers.values()) < 0.2 and "TEXT AS INPUT" not in output


def test_words_alone_get_their_system(harness, tmp_path):
    harness("init", manifest(tmp_path / "m.tsv", "words:asr", phones_in("other")))
    (system,) = load_suite("suite.yaml").pipelines.values()
    assert (system.front_end.name, system.front_end.stream) == ("words", "asr")


@pytest.mark.parametrize("beside", ["words", "phones"])
def test_sound_in_a_column_named_file_is_used(harness, tmp_path, beside):
    rows = audio_rows(tmp_path, labelled=False, each=1, languages=("de", "en"))
    write_rows(tmp_path / "calls.tsv", [{"File": r.pop("path"), beside: "a i", **r} for r in rows])
    harness("init", tmp_path, "--no-download")
    suite = load_suite("suite.yaml")
    assert suite.hears("best") and ("words" in suite.leaves("best")) == (beside == "words")
