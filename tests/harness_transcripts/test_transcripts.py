import harness
from harness_transcripts import Transcripts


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
