"""IPA symbols as the chart describes them, and how far apart two of them are."""

import heapq
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache


@dataclass(frozen=True)
class Phone:
    manner: str
    place: str
    """For a vowel: front, central or back."""
    voiced: bool = True
    height: int = 0
    """Vowels only: the chart's row, from 1 (close) to 7 (open)."""
    rounded: bool = False
    marks: frozenset[str] = frozenset()


# Each entry is a place, then its voiceless and its voiced letters; `-` is none.
_CONSONANTS = {
    "stop": "bilabial p bɓ, alveolar t dɗ, retroflex ʈ ɖ, palatal c ɟʄ, velar k ɡɠ, uvular q ɢʛ,"
    "pharyngeal ʡ -, glottal ʔ -, bilabial ʘ -, dental ǀ -, alveolar ǃǁ -, palatal ǂ -",
    "fricative": "bilabial ɸ β, labiodental f v, dental θ ð, alveolar s z, postalveolar ʃ ʒ,"
    "retroflex ʂ ʐ, alveolopalatal ɕ ʑ, palatal ç ʝ, velar xɧ ɣ, uvular χ ʁ, pharyngeal ħʜ ʕʢ,"
    "glottal h ɦ",
    "nasal": "bilabial - m, labiodental - ɱ, alveolar - n, retroflex - ɳ, palatal - ɲ,"
    "velar - ŋ, uvular - ɴ",
    "lateral": "alveolar ɬ lɫɮ, retroflex - ɭ, palatal - ʎ, velar - ʟ",
    "approximant": "labiodental - ʋ, alveolar - ɹ, retroflex - ɻ, palatal - jɥ, velar ʍ wɰ",
    "flap": "labiodental - ⱱ, alveolar - ɾɺ, retroflex - ɽ",
    "trill": "bilabial - ʙ, alveolar - r, uvular - ʀ",
}
# A row per height; each entry is the unrounded and the rounded vowel.
_VOWELS = {
    "front": "iy ɪʏ eø -- ɛœ æ- -ɶ",
    "central": "ɨʉ ᵻᵿ ɘɵ ə- ɜɞ ɐ- a-",
    "back": "ɯu -ʊ ɤo -- ʌɔ -- ɑɒ",
}
_MARKS = {
    "aspirated": "ʰʱ",
    "long": "ːˑ",
    "syllabic": "\u0329\u030d",
    "nasalised": "\u0303",
    "palatalised": "ʲ",
    "labialised": "ʷ",
    "rhotic": "˞",
    "dental": "\u032a",
    "voiceless": "\u0325\u030a",
    "voiced": "\u032c",
}
_MARK_NAMES = {sign: name for name, signs in _MARKS.items() for sign in signs}
_RESPELT = str.maketrans(
    {"g": "ɡ", ":": "ː", "ɚ": "ə˞", "ɝ": "ɜ˞", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ"}
    | {"ʨ": "tɕ", "ʥ": "dʑ"}
    | dict.fromkeys("ˈˌ˥˦˧˨˩\u0361\u035c‿", "")
)
_PLACE_ORDER = {
    "bilabial": 0.0,
    "labiodental": 0.5,
    "dental": 1.5,
    "alveolar": 2.0,
    "retroflex": 2.6,
    "postalveolar": 3.0,
    "alveolopalatal": 3.4,
    "palatal": 4.0,
    "velar": 5.0,
    "uvular": 5.5,
    "pharyngeal": 6.5,
    "glottal": 7.0,
    "front": 0.0,
    "central": 1.2,
    "back": 2.4,
}
_SONORITY = {
    "stop": 0.0,
    "affricate": 0.5,
    "fricative": 1.0,
    "nasal": 3.0,
    "trill": 3.8,
    "flap": 4.0,
    "lateral": 4.3,
    "approximant": 4.6,
    "vowel": 10.0,
}


def _chart() -> dict[str, Phone]:
    chart: dict[str, Phone] = {}
    for manner, entries in _CONSONANTS.items():
        for place, voiceless, voiced in map(str.split, entries.split(",")):
            chart |= {letter: Phone(manner, place, False) for letter in voiceless}
            chart |= {letter: Phone(manner, place, True) for letter in voiced}
    for place, rows in _VOWELS.items():
        for height, pair in enumerate(rows.split(), start=1):
            for letter, rounded in zip(pair, (False, True), strict=True):
                chart[letter] = Phone("vowel", place, True, height, rounded)
    del chart["-"]
    return chart


_CHART = _chart()


def normalise(symbol: str) -> str:
    """One spelling per sound: decomposed, `ɡ` for `g`, and no stress, tone letter or tie bar."""
    return unicodedata.normalize("NFD", symbol).translate(_RESPELT).replace("c\u0327", "ç")


@cache
def describe(symbol: str) -> Phone | None:
    """The chart's description of one phone, or None if the symbol is not one phone in IPA.

    A diphthong is described by its first vowel, and marked.
    """
    letters, marks = [], set()
    for sign in normalise(symbol):
        if sign in _CHART:
            letters.append(_CHART[sign])
        elif unicodedata.category(sign) in ("Mn", "Lm"):
            marks.add(_MARK_NAMES.get(sign, "other"))
        elif sign == "˞":
            marks.add("rhotic")
        else:
            return None
    manners = [letter.manner for letter in letters]
    if len(letters) == 1:
        phone = letters[0]
    elif set(manners) == {"vowel"} and len(letters) <= 3:
        phone = letters[0]
        marks.add(f"diphthong-{letters[-1].place}")
    elif manners == ["stop", "fricative"] and letters[1].place != "glottal":
        phone = Phone("affricate", letters[1].place, letters[0].voiced)
    else:
        return None
    return replace(
        phone,
        place="dental" if "dental" in marks and phone.manner != "vowel" else phone.place,
        voiced="voiced" in marks or (phone.voiced and "voiceless" not in marks),
        marks=frozenset(marks - {"dental", "voiced", "voiceless"}),
    )


def distance(a: Phone, b: Phone) -> float:
    """Manner counts most, then place and voicing; diacritics count least."""
    return (
        (a.manner != b.manner)
        + abs(_SONORITY[a.manner] - _SONORITY[b.manner])
        + abs(_PLACE_ORDER[a.place] - _PLACE_ORDER[b.place])
        + 0.9 * (a.voiced != b.voiced)
        + 0.5 * abs(a.height - b.height)
        + 0.9 * (a.rounded != b.rounded)
        + 0.2 * len(a.marks ^ b.marks)
    )


def closest(value: str | None, candidates: Mapping[str, str]) -> str | None:
    """The symbol whose IPA value is nearest to `value`; None if none can be compared."""
    if not (phone := describe(value) if value else None):
        return None
    distances = {
        symbol: distance(phone, other)
        for symbol, candidate in candidates.items()
        if (other := describe(candidate))
    }
    return min(distances, key=distances.__getitem__, default=None)


def merge_rarest(
    counts: Mapping[str, int], size: int, values: Mapping[str, str], fewest: int = 0
) -> dict[str, str]:
    """Each symbol's class, after merging the rarest into their closest until `size` remain.

    Merging goes on while a class is seen under `fewest` times. A class keeps the symbol of the
    member that took the others in. A rare symbol with no IPA in `values` is left out.
    """
    symbols = sorted(counts)
    totals = dict(counts)
    members = {symbol: [symbol] for symbol in symbols}
    valued = {symbol: values[symbol] for symbol in symbols if symbol in values}
    # Of equally rare symbols, the last in the alphabet goes first.
    queue = [(counts[symbol], -rank, symbol) for rank, symbol in enumerate(symbols)]
    heapq.heapify(queue)
    while len(members) > 1:
        count, rank, rarest = heapq.heappop(queue)
        if count < totals[rarest]:  # It has taken others in since it was queued.
            heapq.heappush(queue, (totals[rarest], rank, rarest))
            continue
        if len(members) <= size and count >= fewest:
            break
        merged = members.pop(rarest)
        if value := valued.pop(rarest, None):
            commonest_first = sorted(valued, key=lambda symbol: -totals[symbol])
            if target := closest(value, {symbol: valued[symbol] for symbol in commonest_first}):
                totals[target] += count
                members[target] += merged
    return {member: symbol for symbol, group in members.items() for member in group}
