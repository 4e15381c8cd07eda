"""Which of a model's labels stand for a language, however either is spelt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langcodes import Language

# Members that corpora and models take for their macrolanguage, beyond those that langcodes does.
_USUAL_MEMBERS = {"nb": "no", "zlm": "ms"}
# Whisper's names that langcodes lacks.
_NAMES = {"nynorsk": "nn"}


class LabelIndex:
    def __init__(self, labels: Sequence[str]) -> None:
        self._spelt: dict[str, list[int]] = defaultdict(list)
        self._tags: dict[int, Language] = {}
        for column, label in enumerate(labels):
            forms = [form.strip() for form in label.split(":")]  # SpeechBrain's are as `th: Thai`
            for form in {form.casefold() for form in (label, *forms)}:
                self._spelt[form].append(column)
            if tag := _tag(forms[0]) or _tag(_words(forms[0])[0]):
                self._tags[column] = tag

    def columns(self, name: str) -> list[int]:
        """Those of the closest labels; none if the model lacks the language."""
        if name.casefold() in self._spelt:
            return self._spelt[name.casefold()]
        # `english_phone` falls back on its first word. `zho-yue` is a language, so it does not.
        found = self._closest(name if _tag(name) else _words(name)[0])
        return [] if self._is_mixed(name, found) else found

    def broader(self, name: str) -> str | None:
        """The code of its macrolanguage, if the model has that. It is too loose a match to assume."""
        code = _macrolanguage(tag) if (tag := _tag(name)) else None
        return code if code and self.columns(code) else None

    def _is_mixed(self, name: str, found: list[int]) -> bool:
        """A later word is the name of another of the model's languages, as in `ca_french`."""
        later = [] if _named(name) else [word for word in _words(name)[1:] if len(word) > 3]
        return any(own and set(own).isdisjoint(found) for own in map(self._closest, later))

    def _closest(self, name: str) -> list[int]:
        if name.casefold() in self._spelt:
            return self._spelt[name.casefold()]
        if not (wanted := _tag(name)):
            return []
        tags = self._tags.items()
        return (
            [column for column, tag in tags if tag == wanted]
            or [column for column, tag in tags if tag.language == wanted.language]
            or [column for column, tag in tags if _macrolanguage(tag) == wanted.language]
        )


def _words(name: str) -> list[str]:
    return re.split("[-_]", name)


def _tag(name: str) -> Language | None:
    """In one standard form, in which `cmn`, `zho` and `Mandarin` are all `zh`."""
    # `Ga` is a name, and `ga` the code of another language. `Old_Norse` begins with a code.
    if len(name) <= 3:
        return _parsed(name) or _named(name)
    return _named(name) or _parsed(name)


def _named(name: str) -> Language | None:
    from language_data.names import normalize_name

    spaced, names = normalize_name(name.replace("_", " ")), _english_names()
    return _parsed(names[spaced][0].decode() if spaced in names else _NAMES.get(spaced, ""))


def _parsed(code: str) -> Language | None:
    from langcodes import Language, LanguageTagError
    from langcodes.data_dicts import MACROLANGUAGES

    try:
        tag = Language.get(code)
    except LanguageTagError:
        return None
    if not tag.language or not Language.make(tag.language).is_valid():
        return None
    if tag.extlangs and MACROLANGUAGES.get(tag.extlangs[0]) == tag.language:  # as in `ara-arz`
        tag = Language.get(tag.extlangs[0])
    tag = Language.get(str(tag.prefer_macrolanguage()))
    return tag.update_dict({"language": _USUAL_MEMBERS.get(str(tag.language), tag.language)})


def _macrolanguage(tag: Language) -> str | None:
    """ISO 639 counts Indonesian as Malay, and no corpus does."""
    from langcodes.data_dicts import MACROLANGUAGES

    return None if tag.language == "id" else MACROLANGUAGES.get(str(tag.language))


@cache
def _english_names() -> Any:
    """Whole names only: `langcodes.find` would take `Mangolian` for Mango, which it begins with."""
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename("trie/en/name_to_language.marisa"))
