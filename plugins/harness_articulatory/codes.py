"""A phone as six integers (Núñez Tables 1 and 2, §4), extended to all of IPA, for all languages.

Values are numbered from 1 in the order of Table 1, and 0 is "nil" or "sil".
"""

from harness_phonetics.ipa import Phone, describe, normalise

SILENCE = (0, 0, 0, 0, 0, 0)

_MANNERS = (
    "stop",
    "affricate",
    "fricative",
    "nasal",
    "lateral",
    "approximant",
    "flap",
    "trill",
    "tense",
    "lax",
)
_PLACES = (
    "bilabial", "labiodental", "dental", "alveolar", "postalveolar", "palatal", "velar",
    "glottal", "retroflex", "front", "central", "back",
)  # fmt: skip
_NEAREST_PLACE = {"alveolopalatal": "palatal", "uvular": "velar", "pharyngeal": "glottal"}
_LONG, _SHORT, _ASPIRATED, _SYLLABIC = 1, 2, 3, 4
_LAX = set("ɪʏʊəɛœɜɞɐɒᵻᵿɘɵ")

# Table 2's vowels with an inherent length, and where it departs from the chart.
_LENGTHS = dict.fromkeys("iæ", _LONG) | dict.fromkeys("ɪʏʊəɛe", _SHORT)
_AS_IN_TABLE_2 = {
    "ə": Phone("vowel", "central", height=4, rounded=True),
    "ʌ": Phone("vowel", "central", height=5),
    "ʎ": Phone("approximant", "palatal"),
    "ɾ": Phone("flap", "alveolar", voiced=False),
}


def articulatory_code(symbol: str) -> tuple[int, ...] | None:
    """Manner, place, voicing, rounding, height and extras; None if the symbol is not IPA."""
    if (phone := describe(symbol)) is None:
        return None
    letter, marks = normalise(symbol)[0], phone.marks
    if "rhotic" not in marks:
        phone = _AS_IN_TABLE_2.get(letter, phone)
    manner, rounding, height, extra = phone.manner, 0, 0, 0
    if manner == "vowel":
        manner = "lax" if letter in _LAX else "tense"
        rounding = 1 if phone.rounded else 2
        height = _height(phone)
        extra = _LENGTHS.get(letter, 0)
    if "syllabic" in marks:
        extra = _SYLLABIC
    elif "aspirated" in marks:
        extra = _ASPIRATED
    elif "long" in marks or any(mark.startswith("diphthong") for mark in marks):
        extra = _LONG
    place = _PLACES.index(_NEAREST_PLACE.get(phone.place, phone.place)) + 1
    return _MANNERS.index(manner) + 1, place, 1 if phone.voiced else 2, rounding, height, extra


def _height(vowel: Phone) -> int:
    """Table 1's high, mid and low, from the chart's seven steps."""
    if vowel.height >= 6:
        return 1
    return 2 if vowel.height >= 3 else 3
