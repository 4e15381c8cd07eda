import numpy as np
import pytest

from harness_corpora import Manifest, label_files

CTM = "call A 0 1 a\ncall A 1 1 b\ncall A 2 1 d\ncall B 0 3 k\nmine 1 0 0.5 m\n"


@pytest.fixture
def read(write):
    def corpus(rows, files, **options):
        root = write({"m.csv": rows, **files})
        if "labels" in options:
            options["labels"] = root / options["labels"]
        return Manifest(root / "m.csv", **options).read()

    return corpus


def spelt(corpus):
    assert not corpus.problems
    return [" ".join(u.labels.symbols) for u in corpus.utterances]


def test_one_ctm_labels_recordings_channels_and_utterances(read, monkeypatch):
    opened, read_entries = [], label_files.read_entries
    monkeypatch.setattr(
        label_files, "read_entries", lambda *a: opened.append(a) or read_entries(*a)
    )
    corpus = read(
        "language,id,path,start,end,channel,labels\nen,,x/call.wav,1.2,3,0,a.ctm\n"
        "en,,x/call.wav,,,1,a.ctm\nen,mine,x/call.wav,7,8,0,a.ctm\nen,,mute.wav,,,,a.ctm\n",
        {"a.ctm": CTM},
    )
    assert (spelt(corpus), len(opened)) == (["b d", "k", "m", ""], 1)
    np.testing.assert_allclose(corpus.utterances[0].labels.times, [[0, 0.8], [0.8, 1.8]])
    np.testing.assert_allclose(corpus.utterances[2].labels.times, [[0, 0.5]])
    assert "a.ctm lacks, and so have no phones: 1, such as 'mute.wav'" in corpus.notes[-1]


def test_files_of_one_name_are_told_apart_by_their_folders(read):
    rows = "language,path\nen,en/1.wav\nde,de/1.wav\n"
    mlf = '#!MLF!#\n"/old/de/1.rec"\nd\n.\n"*/en/1.lab"\ne\nn\n.\n'
    corpus = read(rows, {"all.mlf": mlf}, labels="all.mlf")
    assert (spelt(corpus), corpus.utterances[0].labels.times) == (["e n", "d"], None)
    files = {"out/en/1.phn": "0 8000 a", "out/en/1.lab": "b", "out/x.ctm": "de/1 1 0 1 k"}
    corpus = read(rows, files | {"out/unused.lab": "not labels"}, labels="out", phn_rate=8000)
    assert (spelt(corpus), corpus.utterances[0].labels.times.tolist()) == (["a", "k"], [[0, 1]])


def test_a_rows_own_ctm_may_call_it_anything(read):
    assert spelt(read("language,labels\nen,a.ctm\n", {"a.ctm": "utt7 1 0 1 a"})) == ["a"]


@pytest.mark.parametrize(
    ("rows", "name", "cause"),
    [
        (
            "en,,en/mine.wav,,\nde,,de/mine.wav,,",
            "a.ctm",
            "fit both 'en/mine.wav' and 'de/mine.wav'",
        ),
        ("en,,call.wav,,", "a.ctm", "has labels for 2 channels"),
        ("en,x,,,\nen,y,,,", "a.ctm", "nothing in it is named for an utterance"),
        ("en,late,a.wav,7,8", "b.ctm", "lasts 1 s, but its labels run to 8 s"),
        ("en,,a.wav,1,2", "a.lab", "it has no times"),
        ("en,,a.wav,5,6", "a.phn", "no label between"),
    ],
)
def test_labels_that_may_not_be_the_utterances_are_refused(read, rows, name, cause):
    files = {"a.ctm": CTM, "b.ctm": "late 1 7 1 a", "a.lab": "a\nb", "a.phn": "0 9 a"}
    (problem,) = read("language,id,path,start,end\n" + rows, files, labels=name).problems
    assert cause in problem
