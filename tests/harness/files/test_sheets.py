import csv

import pytest

from harness import InputError
from harness.files.sheets import read_rows, write_table


def test_a_long_cell_is_read_back_and_the_csv_limit_stays(tmp_path):
    limit, rows = csv.field_size_limit(), [["=a", "p " * 100_000], ["b", 'two\n"lines"']]
    write_table(tmp_path / "t.tsv", ["id", "phones"], rows)
    assert (read_rows(tmp_path / "t.tsv"), csv.field_size_limit()) == (rows, limit)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", ":1: .*cut off"),
        ("id\tx\na\t1.25\nb\t1.", ":3: .*cut off"),
        ("id\tx\na\nb\t1\n", ":2: .*1 cells under a header of 2"),
        ('id\tx\na\t"1\n', ":2: .*damaged"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(tmp_path, text, said):
    (tmp_path / "t.tsv").write_text(text)
    with pytest.raises(InputError, match=rf"t\.tsv{said}"):
        read_rows(tmp_path / "t.tsv")
