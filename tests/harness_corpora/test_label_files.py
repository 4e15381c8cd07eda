import pytest

from harness import InputError
from harness_corpora.label_files import read_segments
from ogi_trees import ptlola


@pytest.fixture
def read(tmp_path):
    def segments(text, name="a.ptlola"):
        (tmp_path / name).write_bytes(text.encode())
        return read_segments(tmp_path / name)

    return segments


def test_times_are_scaled_by_the_header(read):
    text = "MillisecondsPerFrame: 2.5\r\nEND OF HEADER\r\n 4 100 .pau\r\n\r\n100\t400  ^ \r\n\x1a"
    assert read(text, "A.PTLOLA") == [(0.01, 0.25, ".pau"), (0.25, 1, "^")]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("tc th A", "0 th, 2 A"),
        ("tSc tS tc tS t[c t[H_h dZc dZ", "0 tS, 2 tS, 4 t[H_h, 6 dZ"),
        ("kc tc th", "0 kc, 1 th"),
        ("kc th pc .pau tc s tc tc", "0 kc, 1 th, 2 pc, 3 .pau, 4 tc, 5 s, 6 tc, 7 tc"),
    ],
)
def test_a_closure_joins_its_own_release_only(read, labels, expected):
    found = read(ptlola((1000 * n, 1000 * n + 1000, s) for n, s in enumerate(labels.split())))
    assert ", ".join(f"{segment.start:g} {segment.symbol}" for segment in found) == expected
    assert [s.end for s in found] == [*(s.start for s in found[1:]), len(labels.split())]


def test_every_bad_line_is_named(read):
    with pytest.raises(InputError, match=r"(?s):3: expected.*:5: no segment.*:6: no segment"):
        read(ptlola([(0, "x", "a"), (0, 5, "a"), (9, 5, "a"), (5, "nan", "a")]))


def test_files_of_another_kind(read):
    with pytest.raises(InputError, match="expected `MillisecondsPerFrame"):
        read("0 5 a\n")
    with pytest.raises(InputError, match=r"must end in .*\.ptlola"):
        read("0 5 a\n", "a.xyz")
