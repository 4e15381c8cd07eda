import hashlib
import random

import numpy as np
import pytest

from harness import Audio, InputError, Utterance
from harness_corpora import Manifest
from ogi_trees import ptlola


@pytest.fixture
def read(tmp_path):
    def corpus(text, **options):
        (tmp_path / "calls.csv").write_text(text, encoding="utf-8")
        return Manifest(tmp_path / "calls.csv", **options).read()

    return corpus


def test_every_column(read, tmp_path):
    corpus = read(
        "ID;Language;Path;Speaker;Split;Text;Start;End;Channel;Age\n"
        "u;NA;sound\\a.wav;007;Validation;Hi, you;0,5;2;1,0;30\n"
    )
    audio = Audio(tmp_path / "sound/a.wav", 0.5, 2, 1)
    assert corpus.utterances == [
        Utterance("u", "NA", audio, "007", "dev", "Hi, you", attributes={"age": "30"})
    ]
    assert (corpus.name, corpus.problems) == ("calls", [])
    assert "as attributes: Age." in corpus.notes[0]


def test_phones_keep_their_symbols_and_share_one_alphabet(read):
    corpus = read("language,phones,path\nen,s S $ zz,\nnan,,\nde,,a.wav\n", non_speech=("zz",))
    first, empty, sound = corpus.utterances
    assert (first.labels.symbols, empty.labels.symbols) == (("s", "S", "$", "zz"), ())
    assert first.labels.alphabet is empty.labels.alphabet
    assert first.labels.alphabet.non_speech == {"zz"}
    assert (empty.language, empty.audio, sound.labels) == ("nan", None, None)


def test_a_name_is_the_same_composed_and_decomposed(read):
    corpus = read("language,speaker,phones\nw\u00e9,Zo\u00e9,a\nwe\u0301,Zoe\u0301,a\n")
    assert len({(u.language, u.speaker) for u in corpus.utterances}) == 1
    assert not corpus.problems


def test_the_alphabet_and_mapping_options(read, tmp_path):
    (mapping := tmp_path / "map.txt").write_text("$ s\n")
    corpus = read("language,phones\nen,y $\n", alphabet="arpabet", mapping=mapping)
    assert corpus.utterances[0].labels.alphabet.ipa == {"y": "j", "$": "s"}


def test_labels_are_cut_to_the_segment_and_timed_from_its_start(read, tmp_path):
    (tmp_path / "a.ptlola").write_text(ptlola([(0, 900, "@"), (900, 1500, "S"), (1500, 2100, "&")]))
    corpus = read("language,labels,start,end\nen,a.ptlola,1,2\nen,a.ptlola,,\n")
    part, whole = (utterance.labels for utterance in corpus.utterances)
    assert (part.symbols, len(whole.symbols), part.alphabet.name) == (("S", "&"), 3, "worldbet")
    np.testing.assert_allclose(part.times, [[0, 0.5], [0.5, 1]])


def test_default_ids_are_distinct_and_hold_no_absolute_path(read, tmp_path):
    def ids(*rows):
        return [u.id for u in read("\n".join(["language,path,start,phones", *rows])).utterances]

    assert ids("en,en/a.wav,,", f"en,{tmp_path}/en/a.wav,2.50,", "", "en,,,a") == [
        "en/a.wav",
        "en/a.wav@2.5-",
        "phones-" + hashlib.sha256(b"en\0\0\0a").hexdigest()[:16],
    ]
    assert ids("en,/data/me/en/a.wav,,", "de,/data/me/de/a.wav,,") == ["en/a.wav", "de/a.wav"]


@pytest.mark.parametrize("seed", range(5))
def test_a_default_id_means_one_utterance_in_any_order_and_any_company(read, seed):
    rng = random.Random(seed)
    cells = (("en", "de"), ("ann", "bo"), ("train", "test"), ("a", "a i", "i a", ""), ("", "2"))
    rows = [",".join(map(rng.choice, cells)) for _ in range(60)]

    def meanings(rows):
        found = read("\n".join(["language,speaker,split,phones,start", *rows])).utterances
        return {u.id: row for u, row in zip(found, rows, strict=True)}

    assert len(first := meanings(rows)) == 60
    assert meanings(sorted(rows)) == first
    assert meanings([row for row in rows if row.startswith("en")]).items() < first.items()


def test_all_bad_rows_are_collected(read, tmp_path):
    causes = {
        ",a.wav,,,,": "the language is empty",
        "en,a.wav,eval,,,": "split 'eval'",
        "en,a.wav,,soon,,": "start: 'soon' is not a number",
        "en,a.wav,,3,2,": "from 3 to 2 s",
        "en,,,,,": "names no file",
        "en.,a.wav,,,,": "'en.' is 'en' further up",
        "EN,a.wav,,,,": "'EN' is 'en' further up",
    }
    rows = ["language,path,split,start,end,labels", *causes, "en,a.wav,,,,absent.ptlola"]
    *problems, last = read("\n".join(rows)).problems
    for line, (problem, cause) in enumerate(zip(problems, causes.values(), strict=True), start=2):
        assert problem.startswith(f"{tmp_path / 'calls.csv'}:{line}: ")
        assert cause in problem
    assert "absent.ptlola: No such file" in last


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "language,text\nen,Hello\n",
            "features or words; the header has: language, text. If `text` is a recognizer's",
        ),
        ("lang,path\nen,a.wav\n", "with language; the nearest line has: lang, path"),
        ("language,path\n", "no rows"),
        ("language,path,Path\nen,a,b\n", "'path' more than once"),
    ],
)
def test_files_that_are_not_manifests(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_folder_must_hold_one_obvious_manifest(tmp_path):
    with pytest.raises(InputError, match="found none"):
        Manifest(tmp_path).read()
    (tmp_path / "a.csv").write_text("language,phones\nen,a\n")
    assert Manifest(tmp_path).read().name == "a"
    (tmp_path / "b.TSV").touch()
    with pytest.raises(InputError, match=r"found a\.csv, b\.TSV"):
        Manifest(tmp_path).read()
    (tmp_path / "Manifest.tsv").write_text("language\tphones\nde\ta\n")
    assert Manifest(tmp_path).read().utterances[0].language == "de"


def test_words_and_named_streams(read, tmp_path):
    corpus = read(
        "language,Words,Words: ASR,phones:asr,phones:us,features:i-vector\n"
        "ar,$w  e\u0301,>nA,ʃ ə,SH AH0,a.npy\nar,,,,,\n"
    )
    full, empty = corpus.utterances
    assert (full.id, full.words, full.streams["asr"].words) == ("a.npy", "$w \u00e9", ">nA")
    assert [full.streams[name].labels.alphabet.name for name in ("asr", "us")] == ["ipa", "arpabet"]
    assert (full.streams["i_vector"].features, full.labels) == (tmp_path / "a.npy", None)
    assert (empty.words, empty.streams["us"].labels.symbols) == ("", ())
    assert empty.streams["i_vector"].features is None and not corpus.problems


def test_a_count_of_words_is_only_an_attribute(read):
    (utterance,) = read("language,path,words\nen,a.wav,12\n").utterances
    assert (utterance.words, utterance.attributes) == (None, {"words": "12"})


@pytest.mark.parametrize("columns", ["words:text,path", "features:,path", "phones:a,labels:a"])
def test_streams_that_could_not_be_told_apart(read, columns):
    with pytest.raises(InputError, match=r"needs another name|as another column does"):
        read(f"language,{columns}\nen,a,b\n")


@pytest.mark.parametrize("column", ["File", "file_name", "Audio path", "wav"])
def test_sound_files_under_another_usual_name(read, tmp_path, column):
    corpus = read(f"Language,{column},words\nen,a.WAV,hi\n")
    assert [(u.id, u.audio.path) for u in corpus.utterances] == [("a.WAV", tmp_path / "a.WAV")]
    assert f"column '{column}' gave each utterance's sound" in corpus.notes[0]


def test_beside_phones_such_a_column_is_an_attribute_until_it_is_chosen(read):
    text = "language,File,phones\nen,a.wav,a\n"
    assert read(text).utterances[0].attributes == {"file": "a.wav"}
    assert "`path_column: File`" in read(text).notes[-1]
    assert read(text, path_column="File").utterances[0].audio.path.name == "a.wav"
