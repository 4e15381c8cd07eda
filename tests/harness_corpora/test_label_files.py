import gzip
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError
from harness_corpora.label_files import read_entries
from ogi_trees import ptlola


@pytest.fixture
def read(tmp_path):
    def segments(text, name="a.ptlola"):
        (tmp_path / name).write_bytes(text.encode())
        return read_entries(tmp_path / name)[""][0]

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
    with pytest.raises(InputError, match=r"(?s):3: expected.*:5: no label.*:6: no label"):
        read(ptlola([(0, "x", "a"), (0, 5, "a"), (9, 5, "a"), (5, "nan", "a")]))


def test_files_of_another_kind(read):
    with pytest.raises(InputError, match="expected `MillisecondsPerFrame"):
        read("0 5 a\n")
    with pytest.raises(InputError, match=r"must end in .*\.ptlola"):
        read("0 5 a\n", "a.xyz")


GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n9\n<exists>\n'


def textgrid(tiers):
    def quoted(text):
        return '"' + text.replace('"', '""') + '"'

    lines = [len(tiers)]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', quoted(name), 0, 9, len(intervals)]
        lines += [part for a, b, text in intervals for part in (a, b, quoted(text))]
    return GRID + "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("name", ["mary", "mary_longfile", "mary_with_negative_zero"])
def test_each_form_of_one_textgrid(shared, name):
    (segments,) = read_entries(shared / f"samples/textgrid/{name}.TextGrid")[""]
    assert " ".join(s.symbol for s in segments) == "sil m ə r i r o l d θ ə b œ r l sil"
    assert (segments[0].start, segments[-1].end) == (0, 1.869687)
    assert segments[1].start == pytest.approx(0.31542012)


def test_textgrids_from_elan_and_with_quotes_and_newlines(shared):
    folder = shared / "samples/textgrid"
    (phones,) = read_entries(folder / "bobby_phones_elan.TextGrid")[""]
    assert (len(phones), phones[1].symbol) == (15, "B")
    (words,) = read_entries(folder / "bobby_words_with_newlines.TextGrid", '"word"')[""]
    assert words[1].symbol == '"""BOBBY"""_Noun'
    with pytest.raises(InputError, match='set the corpus option `tier` to one of: "word"'):
        read_entries(folder / "bobby_words_with_newlines.TextGrid")


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["words", "Phones"], "Phones"),
        (["ORT-MAU", "MAU"], "MAU"),
        (["phonology", "ann - phones"], "ann - phones"),
        (["x"], "x"),
        (["words"], None),
        (["a - phones", "b - phones"], None),
    ],
)
def test_the_default_tier(read, names, chosen):
    text = textgrid({name: [(0, 1, name.replace(" ", ""))] for name in names})
    with nullcontext() if chosen else pytest.raises(InputError, match="`tier`"):
        assert read(text, "a.TextGrid")[0].symbol == chosen.replace(" ", "")


@given(st.lists(st.tuples(st.floats(0, 9), st.text('a"![]1=ʃ', min_size=1)), min_size=1), st.data())
def test_a_textgrid_is_read_whole_or_refused(tmp_path_factory, marks, data):
    path = tmp_path_factory.mktemp("grid") / "a.TextGrid"
    intervals = [(start, 9.0, text) for start, text in marks]
    path.write_text(text := textgrid({"phones": intervals}), "utf-8")
    assert read_entries(path) == {"": [intervals]}
    lines = text.splitlines()
    path.write_text("\n".join(lines[: data.draw(st.integers(0, len(lines) - 1))]), "utf-8")
    with pytest.raises(InputError, match="cut-off"):
        read_entries(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.lab", "0 5000000 pau\n5000000 20000000 a\n///\n0 20000000 b\n"),
        ("a.rec", "0 5000000 pau -13.2\n5000000 20000000 pau-a+t -80.5 WORD\n"),
        ("a.lab", "0.000000\t0.500000\tpau\n0.500000\t2.000000\ta\n"),
        ("a.lab", "0.000000 5000000.000000 pau\n5000000.000000 20000000.000000 a\n"),
        ("A.PHN", "0 8000 pau\n8000 32000 a\n"),
        ("a.phn", "MillisecondsPerFrame: 10.0\nEND OF HEADER\n0 50 pau\n50 200 a\n"),
    ],
)
def test_each_format_has_its_own_unit_of_time(read, name, text):
    assert read(text, name) == [(0, 0.5, "pau"), (0.5, 2, "a")]


def test_a_ctm_with_kaldis_numbers_and_word_positions(tmp_path):
    (tmp_path / "phones.txt").write_text("<eps> 0\nSIL 1\nAA_B 2\n")
    text = ";; aligned\nu 1 0.1 0.2 2 0.9\nv 1 0 1 1\nu 1 0 0,1 1\n"
    (path := tmp_path / "a.ctm.gz").write_bytes(gzip.compress(text.encode()))
    assert read_entries(path) == {
        "u": [[(0, 0.1, "SIL"), (0.1, 0.3, "AA")]],
        "v": [[(0, 1, "SIL")]],
    }
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut-off"):
        read_entries(path)


def test_every_fault_of_an_mlf_is_named(read):
    text = '#!MLF!#\n"a.lab"\n0 5 a\n"b.lab"\n.\nc.lab\n.\n"d.lab"\n0 x a\n.\n"e.lab"\n0 5 a\n'
    with pytest.raises(
        InputError, match=r"(?s):4: expected a lone.*:6: .*quotes.*:9: .*:11: .*cut off"
    ):
        read(text, "a.mlf")
