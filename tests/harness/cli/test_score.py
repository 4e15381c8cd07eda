"""`harness score`, on the cases that other tools get wrong."""

import json

import pytest

from builders import cli


def scored(tmp_path, scores, key, status=0):
    (tmp_path / "scores.txt").write_text(scores)
    (tmp_path / "key.txt").write_text(key)
    arguments = ("score", tmp_path / "scores.txt", "--key", tmp_path / "key.txt")
    if status:
        return cli(*arguments, status=status).output
    (row,) = json.loads(cli(*arguments, "--json").stdout)
    return row, " ".join(cli(*arguments).output.split())


KEY = "a en\nb de\nc en\nd de\n"


@pytest.mark.parametrize(
    ("margins", "eer", "inverted"),
    [
        ([0, 0, 0, 0], 0.5, False),
        ([2, -3, 1, -1], 0, False),
        ([3, -3, -1, 1], 0.25, False),
        ([-2, 3, -1, 1], 0.5, True),
    ],
)
def test_a_matrix_and_kaldi_lines_give_the_right_eer(tmp_path, margins, eer, inverted):
    cells = list(zip("abcd", margins, strict=True))
    matrix = "id,EN,DE\n" + "".join(f"{id},{margin},0\n" for id, margin in cells)
    lines = "".join(f"en {id} {margin}\nde {id} 0\n" for id, margin in reversed(cells))
    for scores in (matrix, lines):
        row, text = scored(tmp_path, scores, KEY)
        assert row["eer"] == pytest.approx(eer) and ("look inverted" in text) == inverted


@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("", "'d' has no scores"),
        ("d,nan,0\n", "'d', en"),
        ("d,,0\n", "'d', en"),
        ("d,1,0\nd,2,0\n", "'d' is scored a second time"),
    ],
)
def test_a_missing_repeated_or_nan_score_names_the_utterance(tmp_path, last, said):
    assert said in scored(tmp_path, f"id,en,de\na,1,0\nb,0,1\nc,1,0\n{last}", KEY, status=2)


def test_a_column_of_durations_is_no_language_and_one_of_na_is_missing(tmp_path):
    rows = "a,1,0,{0}\nb,0,1,{0}\nc,1,0,{0}\nd,0,1,{0}\n"
    assert scored(tmp_path, "id,en,de,duration\n" + rows.format(9), KEY)[0]["eer"] == 0
    french = KEY.replace("d de", "d fr")
    assert "'a', fr" in scored(tmp_path, "id,en,de,fr\n" + rows.format("NA"), french, status=2)


def test_a_language_with_no_scores_is_named(tmp_path):
    assert "'fr'" in scored(tmp_path, "id,en,de\na,1,0\nb,0,1\n", "a en\nb fr\n", status=2)


def test_the_sample_gives_nists_and_llrevals_values(shared):
    sample = shared / "samples" / "scores" / "synth6_loglik.tsv"
    (row,) = json.loads(cli("score", sample, "--key", sample, "--json").stdout)
    expected = {
        "cavg": 0.1670833,
        "min_cavg": 0.1594167,
        "eer": 0.1517857,
        "cllr": 0.5146103,
        "min_cllr": 0.4775807,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)
