import shutil
from collections import Counter

import numpy as np
import pytest

from harness import InputError, read_audio
from harness_corpora import Ogi
from ogi_trees import as_iso9660, chords, ptlola, write_1994, write_v12

LANGUAGES = ("english", "vietnamese", "hindi")


def hum(language, call, kind):
    """Quicker to write than `chords`. Each call has a length of its own."""
    length = 600 * call + 50 * len(language)
    return np.full(8 * length, call, np.int16), [(2, 50, "tc"), (50, 90, "th"), (90, length, "@")]


def summary(corpus):
    return [(u.id, u.speaker, u.split, u.labels and u.labels.symbols) for u in corpus.utterances]


def noted(corpus, text):
    return any(text in note for note in corpus.notes)


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return write_1994(tmp_path_factory.mktemp("old"), LANGUAGES, calls=4, speak=hum)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return write_v12(tmp_path_factory.mktemp("new"), LANGUAGES, calls=5, speak=hum, cds=True)


def test_the_1994_release_follows_its_lists(old):
    corpus = Ogi(old).read()
    assert summary(corpus) == [
        (f"{language}-00{call}-{kind}", f"{language}-00{call}", split, None)
        for language in ("english", "vietnamese")
        for call, split in enumerate(["train", "dev", "test", "train"], start=1)
        for kind in ("nlg", "stb")
    ]
    assert noted(corpus, "8/4/4 utterances, and 0 are labelled; Shih et al. had 4650/1899/1848")
    assert noted(corpus, "no fine phone labels")
    assert not corpus.problems


def test_v12_has_labels_and_gets_a_split_by_call(new):
    corpus = Ogi(new).read()
    calls = Counter(
        call[:2] for call in {(u.language, u.split, u.speaker) for u in corpus.utterances}
    )
    assert calls == {("hindi", "recognizer"): 5} | {
        (language, split): count
        for language in ("english", "vietnamese")
        for split, count in {"train": 3, "dev": 1, "test": 1}.items()
    }
    assert all(u.labels for u in corpus.utterances if u.language == "hindi")
    labels = next(u.labels for u in corpus.utterances if u.id == "english-001-stb")
    assert (labels.symbols, labels.alphabet.ipa) == (("th", "@"), {"th": "tʰ", "@": "æ"})
    np.testing.assert_allclose(labels.times, [[0.002, 0.09], [0.09, 0.95]])
    assert noted(corpus, "not the published one")
    assert not noted(corpus, "no fine phone labels")


def test_both_releases_give_the_lists_and_the_labels(old, new):
    corpus = Ogi([old, new]).read()
    assert summary(corpus) == summary(Ogi([new, old, new]).read())
    assert [row[:3] for row in summary(corpus) if row[2] != "recognizer"] == [
        row[:3] for row in summary(Ogi(old).read())
    ]
    stories = [u for u in corpus.utterances if u.labels and u.language == "english"]
    assert [u.split for u in stories] == ["train", "dev", "test", "train", "recognizer"]
    assert all(u.audio.path.is_relative_to(new) for u in stories)
    assert noted(corpus, "in no split, were left out: 8.")
    assert not noted(corpus, str(old.parent))


def test_releases_that_number_their_calls_differently_are_not_mixed(old, tmp_path):
    write_v12(tmp_path, LANGUAGES, 4, speak=lambda language, n, kind: hum(language, 5 - n, kind))
    for other in (tmp_path, tmp_path / "labels"):
        corpus = Ogi([old, other]).read()
        assert corpus.utterances == Ogi(old).read().utterances
        assert noted(corpus, "v1.2 and its labels were left out")


def test_labels_join_the_other_release_only_where_the_lengths_agree(old, new, tmp_path):
    labels = shutil.copytree(new / "cd01/labels", tmp_path / "labels")
    (labels / "english/0/ENcall-2-G.story-bt.ptlola").write_text(ptlola([(0, 9000, "a")]))
    corpus = Ogi([old, labels]).read()
    labelled = [u.speaker for u in corpus.utterances if u.labels and u.language == "english"]
    assert labelled == ["english-001", "english-003", "english-004"]
    assert noted(corpus, "other release's sound: english-002-stb.")
    assert noted(corpus, "no sound file were left out: english-005-stb, hindi-005-stb.")


def test_iso_9660_copies_at_any_depth_and_behind_links(old, new, tmp_path):
    shutil.copytree(old, tmp_path / "copy/a/b")
    shutil.copytree(new, tmp_path / "copy/c")
    as_iso9660(tmp_path / "copy")
    assert (tmp_path / "copy/C/CD01/LABELS/HINDI/0/HICALL_1_G_STORY_BT.PTLOLA;1").exists()
    (root := tmp_path / "root").mkdir()
    (root / "discs").symlink_to(tmp_path / "copy")
    (root / "loop").symlink_to(root)
    assert summary(Ogi(root).read()) == summary(Ogi([old, new]).read())


def test_more_than_ninety_calls_give_the_first_ninety_whole_ones(tmp_path):
    kinds = ("nlang", "clang", "dow", "num", "htl", "unheard-of")
    names = [f"TAcall-{n}-G.{kind}.wav" for n in range(1, 121) for kind in kinds[: 6 - (n < 11)]]
    touch(tmp_path, names)
    utterances = Ogi(tmp_path).read().utterances
    assert Counter(u.split for u in utterances) == {"train": 300, "dev": 120, "test": 120}
    calls = sorted({(u.speaker, u.split) for u in utterances})
    assert [speaker for speaker, _ in calls] == [f"tamil-{n:03d}" for n in range(11, 101)]
    # Results are comparable between machines and versions only while this stays as it is.
    assert [split for _, split in calls[:6]] == [
        "test",
        "train",
        "train",
        "train",
        "train",
        "train",
    ]


def test_the_folder_names_a_language_whose_code_is_not_known(tmp_path):
    touch(tmp_path, ["vietnamese/123/VNcall-1234-G.htl.wav", "beep.wav", "._en001nlg.wav"])
    corpus = Ogi(tmp_path).read()
    assert [u.id for u in corpus.utterances] == ["vietnamese-1234-htl"]
    assert noted(corpus, "no OGI-TS name were left out: beep.wav.")


def test_only_the_labelled_stories(old, new):
    for root in (new, new / "cd01/labels"):
        utterances = Ogi(root, calls="labelled").read().utterances
        assert [(u.id, u.split, bool(u.audio)) for u in utterances] == [
            (f"{language}-00{call}-stb", None, root == new)
            for language in ("english", "hindi")
            for call in range(1, 6)
        ]
    with pytest.raises(InputError, match="found no phone labels"):
        Ogi(old, calls="labelled").read()


def test_broad_classes_are_not_taken_for_phones(old, tmp_path):
    (tmp_path / "en001stb.ptlola").write_text(ptlola([(0, 5, "CLOS"), (5, 9, "VOC")]))
    assert not any(u.labels for u in Ogi([old, tmp_path]).read().utterances)


def test_faults_in_lists_and_labels_are_collected(tmp_path):
    touch(tmp_path, ["en001stb.wav"])
    (tmp_path / "devtest.lst").write_text("1 EN001 stb\n2 en002 stb\n")
    (tmp_path / "train.lst").write_text("Training calls\n1 en001 stb\n")
    (tmp_path / "en001stb.ptlola").write_text(ptlola([(9, 5, "a")]))
    corpus = Ogi(tmp_path).read()
    assert [problem.removeprefix(f"{tmp_path}/") for problem in corpus.problems] == [
        "en001stb.ptlola:3: no label can run from 9 to 5",
        "train.lst:2: english-001 is in the dev list too",
        "devtest.lst: found no evaltest.lst to go with it",
    ]
    assert noted(corpus, "no sound file: english-002.")


def test_roots_that_are_not_the_corpus(new, tmp_path):
    touch(tmp_path, ["ENCAL000.WAV"])
    for root, message in [
        (tmp_path / "absent", "no such folder"),
        (tmp_path / "ENCAL000.WAV", "unpack or mount"),
        ([new, tmp_path], r"not OGI-TS.*en084nlg\.wav.*names like ENCAL000\.WAV"),
        (new / "cd01/labels", "found no sound files"),
    ]:
        with pytest.raises(InputError, match=message):
            Ogi(root).read()


@pytest.mark.parametrize("write", [write_1994, write_v12])
def test_the_sound_of_each_layout_is_read_exactly(tmp_path, write):
    utterance = Ogi(write(tmp_path, ["german"], calls=3, kinds=["stb"])).read().utterances[0]
    expected = chords("german", 1, "stb")[0]
    np.testing.assert_array_equal(read_audio(utterance.audio, 8000) * 32768, expected)
