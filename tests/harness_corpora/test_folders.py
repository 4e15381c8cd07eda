import pytest

from harness import InputError
from harness_corpora import Folders


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("no/a.wav", ("no", None, None)),
        ("en/ann/monday/a.MP3", ("en", "ann", None)),
        ("Train/en/ann/a.flac", ("en", "ann", "train")),
        ("en/valid/ann/a.wav", ("en", "ann", "dev")),
        ("en/audio/eval/a.wav", ("en", None, "test")),
        ("we\u0301/clips/a.wav", ("w\u00e9", None, None)),
        ("de/-7hqy7_ah-M__U__S106---0752.680-0761.950.wav", ("de", "-7hqy7_ah-M", None)),
        ("dev/de/a.b---0001.000-0009.000.wav", ("de", "a.b", "dev")),
    ],
)
def test_what_a_path_says(write, name, expected):
    (utterance,) = Folders(write({name: ""})).read().utterances
    assert (utterance.language, utterance.speaker, utterance.split) == expected


def test_the_speakers_folder_can_be_chosen(write):
    root = write({"en/dr1/ann/a.wav": ""})
    speakers = [Folders(root, n).read().utterances[0].speaker for n in range(4)]
    assert speakers == [None, "dr1", "ann", None]


def test_hidden_files_are_ignored_and_others_counted(write):
    names = "en/a.wav en/._a.wav en/.old/b.wav __MACOSX/en/a.wav en/list.txt loose.wav"
    root = write(dict.fromkeys(names.split(), ""))
    (root / "en/loop").symlink_to(root)
    corpus = Folders(root).read()
    assert [u.id for u in corpus.utterances] == ["en/a.wav"]
    assert corpus.notes == ["Files that were left out: in no language's folder (1), .txt (1)."]


def test_labels_and_sentences_beside_the_sound(write):
    root = write(
        dict.fromkeys(["en/a.1.wav", "en/b.wav", "en/c.wav", "en/d.wav", "en/e.wav"], "")
        | {"en/a.1.PHN": "0 8000 sh\n", "en/a.1.lab": "0 5 x", "en/b.lab": "2 good days\n"}
        | {"en/d.phn": "?", "en/e.TextGrid": "?"}
    )
    corpus = Folders(root).read()
    a, b, c = corpus.utterances[:3]
    assert (a.labels.symbols, a.labels.alphabet.name) == (("sh",), "arpabet")
    assert (b.labels, b.text, c.labels) == (None, "2 good days", None)
    assert [problem.split(":")[0][-5:] for problem in corpus.problems] == ["d.phn", "tGrid"]
    assert not Folders(root, labels_beside=False).read().problems


def test_a_folder_with_no_languages(write):
    with pytest.raises(InputError, match="expected a folder for each language"):
        Folders(write({"a.wav": ""})).read()
