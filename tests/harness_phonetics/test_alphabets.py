from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import InputError
from harness_phonetics import ipa
from harness_phonetics.alphabets import make_alphabet, read_mapping, to_ipa


def made(text, *options, **named):
    return make_alphabet(Counter(text.split()), *options, **named)


def test_every_worldbet_symbol_of_the_sample_has_its_value(shared):
    lines = (shared / "samples/worldbet_ipa.tsv").read_text(encoding="utf-8").splitlines()[1:]
    expected = {line.split("\t")[0]: ipa.normalise(line.split("\t")[1]) for line in lines}
    assert {symbol: to_ipa(symbol, "worldbet") for symbol in expected} == expected


@pytest.mark.parametrize(
    ("alphabet", "pairs"),
    [
        ("worldbet", "@ æ & ə ^ ʌ V β s s S ʃ n~ ɲ a~ ã k: kː k_h kʰ a_~_: ãː l_0 l̥ A_3 ɑ uo uo"),
        ("worldbet", "I_x ɨ I_x_~ ɨ̃ t_( ɾ kc k̚ tSc tʃ̚ t[c t̪̚ cC tɕ E_?* ɛ̰"),
        ("arpabet", "AH0 ə AH1 ʌ ER0 ɚ er ɝ AY2 aɪ y j ax-h ə̥ eng ŋ̍ kcl k̚"),
        ("ipa", "g ɡ t͡ʃ tʃ ˈa a \u00e3 a\u0303"),
    ],
)
def test_values(alphabet, pairs):
    symbols, values = pairs.split()[::2], pairs.split()[1::2]
    assert [to_ipa(symbol, alphabet) for symbol in symbols] == list(map(ipa.normalise, values))


@given(
    st.lists(st.text("aItSkch_:~[(=0.$ʃ", min_size=1, max_size=5)),
    st.sampled_from(["auto", "ipa", "worldbet", "arpabet"]),
)
def test_any_value_is_one_phone_of_a_speech_symbol(symbols, name):
    alphabet, _ = make_alphabet(Counter(symbols), name)
    assert all(map(ipa.describe, alphabet.ipa.values()))
    assert not alphabet.non_speech & alphabet.ipa.keys()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("sil ð ə k æ t s a t", "ipa"),
        ("p a t e k o", "ipa"),
        (".pau D & kh @ t s", "worldbet"),
        ("SIL DH AH0 K AE1 T", "arpabet"),
        ("h# b iy d aa", "arpabet"),
        ("D @ s I t " * 9 + "k { t", "other"),
        ("p17 p3 p40 a", "other"),
    ],
)
def test_auto(text, name):
    alphabet, notes = made(text)
    assert alphabet.name == name
    assert bool(alphabet.ipa) == (f"read as {name}" in notes[0]) == (name != "other")


def test_unknown_symbols_are_counted_and_shown():
    alphabet, (note,) = made("s S $ $ .br <unk> zz", "worldbet", non_speech=["zz"])
    assert alphabet.ipa == {"s": "s", "S": "ʃ"}
    assert alphabet.non_speech == {".br", "<unk>", "zz"}
    assert "1 of 3, which make 2 of 4 phones: $ (2)." in note
    assert "`mapping`" in note


@pytest.mark.parametrize(
    "content",
    [
        "symbol\tipa\n$\tʃ\nS\tʂ\nzz\tsil\nsp\tp\nunsure\t\n",
        "count;IPA;Symbol\r\n1;ʃ;$\r\n1;ʂ;S\r\n1;sil;zz\r\n1;p;sp\r\n",
        "$ ʃ\nS\tʂ\n\nzz,sil\nsp p\n",
    ],
)
def test_a_mapping_overrides_the_alphabet(tmp_path, content):
    (path := tmp_path / "map.tsv").write_text(content, encoding="utf-8")
    alphabet, _ = made("$ S zz sp @", mapping=path)
    assert alphabet.ipa == {"$": "ʃ", "S": "ʂ", "sp": "p", "@": "æ"}
    assert alphabet.non_speech == {"zz"}


def test_every_bad_line_of_a_mapping_is_named(tmp_path):
    (path := tmp_path / "map.txt").write_text("a a\nb\nc XYZ\na e\n")
    with pytest.raises(InputError, match=r"(?s):2: expected.*:3: 'XYZ'.*:4: 'a' already"):
        read_mapping(path)


@pytest.mark.parametrize(
    "text",
    ["k a t a b a A l T A l i b u d a r s a S a E b A " * 3 + rare for rare in ("", "$", "H", "*")],
)
def test_buckwalter_is_not_read_as_worldbet(text):
    alphabet, notes = made(text)
    assert (alphabet.name, alphabet.ipa) == ("other", {})
    assert "Buckwalter" in notes[0] and "`alphabet: worldbet`" in notes[0]
