"""One spelling for each name, however it was typed or stored."""

import re
import unicodedata

from harness import InputError


def composed(name: str) -> str:
    """`é` is one letter whether it was typed, or stored by macOS, composed or decomposed."""
    return unicodedata.normalize("NFC", name)


class Languages:
    """Catches one language under two spellings, such as `en` and `EN`, which would count as two."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def checked(self, language: str, where: str) -> str:
        language = composed(language.strip())
        if re.search(r"[\x00-\x1f]", language):
            raise InputError(f"{where}: the language {language!r} has a control character")
        plain = unicodedata.normalize("NFKC", language).casefold().rstrip(".")
        if (first := self._spellings.setdefault(plain, language)) != language:
            raise InputError(f"{where}: language '{language}' is '{first}' further up")
        return language
