import pytest

from harness import InputError
from harness.files.audio import probe_audio
from harness_corpora import CommonVoice


def locale(folder, **files):
    folder.mkdir(parents=True)
    for name, rows in files.items():
        (folder / f"{name}.tsv").write_text(f"client_id\tpath\tsentence\tsegment\n{rows}")
    return folder


def test_the_sample_of_real_speech(shared):
    corpus = CommonVoice(shared / "speech/eval").read()
    assert (len(corpus.utterances), len({u.speaker for u in corpus.utterances})) == (861, 553)
    ((what, counts),) = corpus.left_out.items()
    assert what.startswith("single-word clips") and sum(counts.values()) == 39 and not corpus.notes
    assert not corpus.problems
    assert 1 < probe_audio(corpus.utterances[0].audio.path).seconds < 20
    assert len(CommonVoice(shared / "speech/eval", single_words=True).read().utterances) == 900


@pytest.mark.parametrize("root", [".", "cv-corpus-9", "cv-corpus-9/nan"])
def test_the_release_splits_from_any_level(tmp_path, root):
    rows = {name: f"{name[:2]}\t{name}.mp3\tHi\t\n" for name in ("train", "dev", "test")}
    folder = locale(tmp_path / "cv-corpus-9/nan", validated="x\tx.mp3\tHi\t\n", **rows)
    found = CommonVoice(tmp_path / root).read().utterances
    assert [(u.id, u.language, u.speaker, u.split, u.text, u.audio.path) for u in found] == [
        (f"nan/{name}", "nan", name[:2], name, "Hi", folder / f"clips/{name}.mp3") for name in rows
    ]


def test_quotation_marks_are_text(tmp_path):
    sentences = ['"Never closed', '"Whole"', 'Closed"']
    locale(tmp_path / "en", validated="".join(f"s\t{len(s)}\t{s}\t\n" for s in sentences))
    found = CommonVoice(tmp_path).read().utterances
    assert [(u.text, u.split) for u in found] == [(sentence, None) for sentence in sentences]
    assert found[0].audio.path.name == "13.mp3"


def test_a_file_saved_again_with_every_cell_quoted(tmp_path):
    (tmp_path / "validated.tsv").write_text('"client_id"\t"path"\n"s"\t"a.mp3"\n')
    (utterance,) = CommonVoice(tmp_path).read().utterances
    assert (utterance.speaker, utterance.audio.path.name) == ("s", "a.mp3")


def test_bad_rows_of_all_locales_are_collected(tmp_path):
    locale(tmp_path / "de", validated="s\t\tHi\t\ns\ta.mp3\tHi\t\textra\n")
    (locale(tmp_path / "en") / "validated.tsv").touch()
    problems = sorted(p.removeprefix(f"{tmp_path}/") for p in CommonVoice(tmp_path).read().problems)
    assert [p.split(": ")[0] for p in problems] == [
        "de/validated.tsv:2",
        "de/validated.tsv:3",
        "en/validated.tsv",
    ]


def test_roots_that_are_not_one_release(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        CommonVoice(tmp_path / "absent").read()
    with pytest.raises(InputError, match=r"not a Common Voice corpus.*validated\.tsv"):
        CommonVoice(tmp_path).read()
    for release in ("cv-corpus-8", "cv-corpus-9"):
        locale(tmp_path / release / "en", validated="")
    with pytest.raises(InputError, match="locale en is in both"):
        CommonVoice(tmp_path).read()
