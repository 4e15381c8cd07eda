import shutil

import espeakng_loader
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness_phonetics import espeak, ipa

SYMBOLS = ["p", "b", "pʰ", "t", "d", "s", "z", "ʃ", "m", "n", "ŋ", "i", "iː", "e", "a", "u", "aɪ"]
VALUES = {symbol: symbol for symbol in SYMBOLS}


def test_a_rare_phone_joins_its_closest_by_place_and_manner():
    counts = {"p": 50, "pʰ": 2, "s": 40, "z": 3, "i": 60, "iː": 4, "a": 70, "n": 30, "ŋ": 1}
    merged = {
        rare: kept for rare, kept in ipa.merge_rarest(counts, 5, VALUES).items() if rare != kept
    }
    assert merged == {"pʰ": "p", "z": "s", "iː": "i", "ŋ": "n"}


@given(
    st.dictionaries(st.sampled_from(SYMBOLS), st.integers(1, 99), min_size=1), st.integers(1, 20)
)
def test_merging_keeps_every_symbol_in_a_class_named_by_a_member(counts, size):
    classes = ipa.merge_rarest(counts, size, VALUES)
    assert classes.keys() == counts.keys()
    assert len(set(classes.values())) == min(size, len(counts))
    assert all(classes[name] == name for name in classes.values())


@pytest.mark.parametrize(
    ("written", "phones"),
    [
        ("ˈiɛɜ", "iɛ"), ("ˈɜː", "ɜː"), ("ɜ", "ɜ"), ("ts.h", "ʈʂʰ"), ("q1", "q"), ("(en)", ""),
        ("ˈonɡ5", "o ŋ"), ("əl", "ə l"), ("t͡s", "ts"), ("t[", "t̪"), ("ʲ", ""), ("ɯᵝ", "ɯᵝ"),
    ],
)  # fmt: skip
def test_espeaks_own_forms_become_plain_ipa(written, phones):
    assert " ".join(espeak.clean(written)) == phones


def test_espeak_works_from_a_very_long_install_path(tmp_path, monkeypatch):
    data = tmp_path / ("d" * 120) / ("e" * 120) / "espeak-ng-data"
    shutil.copytree(espeakng_loader.get_data_path(), data)
    monkeypatch.setattr(espeakng_loader, "get_data_path", lambda: str(data))
    with espeak.fresh_espeak() as voice:
        assert voice.use_voice("es") and not voice.use_voice("no-such-voice-xx")
        assert voice.words("mi casa") == [["m", "i"], ["k", "a", "s", "a"]]
