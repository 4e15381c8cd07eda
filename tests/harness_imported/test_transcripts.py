import time

import pytest

import harness
from harness_imported import Transcripts


def labels(symbols, **values):
    return harness.Labels(tuple(symbols.split()), harness.Alphabet("other", values))


def fitted(known, **options):
    return Transcripts(**options).fit([harness.Utterance("u", "en", labels=known)])


def test_case_and_odd_signs_make_distinct_phones():
    known = labels("s S $ s")
    (phones,) = fitted(known).transform([known])
    assert phones.symbols == ["s", "S", "$", "s"] and phones.posteriors().sum(axis=0).tolist() == [
        1,
        1,
        2,
    ]


def test_a_new_symbol_becomes_its_closest_or_is_dropped():
    front_end = fitted(labels("p a S", p="p", a="a", S="ʃ", s="s"))
    (phones,) = front_end.transform([labels("b ? S A", b="b", S="p", A="ɑ")])
    assert phones.symbols == ["p", "p", "a"]


def test_the_inventory_can_be_capped():
    known = labels("p p b a a a", p="p", b="b", a="a")
    assert fitted(known, phones=2).transform([known])[0].symbols == list("pppaaa")


def test_44000_symbols_are_capped_or_refused_in_seconds():
    words, start = [f"w{n}" for n in range(44_000)], time.process_time()
    with pytest.raises(harness.InputError, match=r"drops 43,000 of the 44,000 .* Are they words"):
        fitted(labels(" ".join(words)), phones=1000)
    with pytest.raises(harness.InputError, match="44,000 different symbols with IPA values"):
        fitted(labels(" ".join(words), **dict.fromkeys(words, "a")), phones=1000)
    known = labels(" ".join(words + words[:1000] * 56))
    front_end = fitted(known, phones=1000)
    assert set(front_end.transform([known])[0].symbols) == set(words[:1000])
    assert "43.0% of the training phones" in front_end.notes_[0]
    assert time.process_time() - start < 10
