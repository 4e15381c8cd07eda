import numpy as np
import pytest

from harness import InputError
from harness.files.key_files import read_key
from harness.files.score_files import read_scores


@pytest.fixture
def file(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return written


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "My scores\r\n\r\nID;EN;NA\r\nu;1,5;-2\r\n;;\r\nv;0;0,25\r\n",
        "id,Remarks,NA,en\nu,take 2,-2,1.5\nv,,0.25,0\n",
        "lang\tutt\tscore\nen\tu\t1.5\nNA\tu\t-2\nen\tv\t0\nNA\tv\t.25\n",
        "en u 1.5\nNA u -2e0\nNA v 0.25\nen v 0",
    ],
)
def test_scores_as_people_save_them(file, text, encoding):
    matrix = read_scores(file(text, encoding)).matrix(["u", "v"], ["en", "NA"])
    assert matrix.tolist() == [[1.5, -2], [0, 0.25]]


@pytest.mark.parametrize("first", ["id", "ID"])
def test_a_later_id_is_indonesian(file, first):
    scores = read_scores(file(f"{first},en,id\nu,1,2\n"))
    assert scores.matrix(["u"], ["en", "id"]).tolist() == [[1, 2]]


def test_two_spellings_in_the_key_never_share_a_column(file):
    with pytest.raises(InputError, match="no scores for the language 'EN'"):
        read_scores(file("id,en,de\nu,1,2\n")).matrix(["u"], ["en", "EN"])


def test_every_bad_score_is_named(file):
    with pytest.raises(InputError, match=r"(?s):2: 'u', en: 'nan'.*:3: 'v', de: .*:4: .*infinite"):
        read_scores(file("id,en,de\nu,nan,1\nv,nan,n/a\nw,1,-inf\n")).matrix("uvw", ["en", "de"])
    with pytest.raises(InputError, match=":4: 'u' is scored a second time"):
        read_scores(file("id,en,de\nu,0,1\nv,1,0\nu,0,2\n"))
    with pytest.raises(InputError, match="no rows"):
        read_scores(file("id,en,de\n"))


def test_every_bad_row_of_a_key_is_named(file):
    with pytest.raises(
        InputError, match=r"(?s):2: no utterance lasts -1.*:3: .*second time.*:4: no id"
    ):
        read_key(file("Id,Language,Seconds\nu,en,-1\nu,de,1\nv,,1\n"))


MANY = np.random.default_rng(0).normal(size=(400, 2))
MANY_IDS = [f"{n:04}" for n in range(400)]


def many_rows(late_row):
    """A long file in which one row, far below the header, is written in its own way."""
    rows = ["{},{},{},x"] * 350 + [late_row] + ["{},{},{},x"] * 49
    lines = (row.format(id, *s) for row, id, s in zip(rows, MANY_IDS, MANY, strict=True))
    return "\n".join(["id,en,de,remarks", *lines])


@pytest.mark.parametrize(
    "late_row",
    [
        "{},{},{},x",
        '"{}","{}",{},"a, b"',
        ' "{}", {} , {} , x',
        "{},{},{}",
        "{},{},{},x,,",
        '{},{},{},"two\nlines"',
        "\n# a remark\nid,en,de,remarks\n{},{},{},x",
    ],
)
def test_a_long_file_reads_the_same_whatever_a_late_row_is_like(file, late_row):
    scores = read_scores(file(many_rows(late_row)))
    assert list(scores.by_id) == MANY_IDS
    assert scores.matrix(MANY_IDS, ["en", "de"]).tolist() == MANY.tolist()


@pytest.mark.parametrize(
    ("late_row", "said"),
    [
        ("{},nan,1,x", ":352: '0350', en: 'nan'"),
        ("{},1_0,1,x", ":352: '0350', en: '1_0'"),
        ("{},1,2,3,x", ":352: 5 cells"),
        ("0007,1,2,x", ":352: '0007' is scored a second time"),
        ('{},1,2,"x\nlost,1,2,y"', ":352: a quotation mark"),
    ],
)
def test_a_fault_far_down_a_long_file_is_named_with_its_line(file, late_row, said):
    with pytest.raises(InputError, match=said):
        read_scores(file(many_rows(late_row))).matrix(MANY_IDS, ["en", "de"])
