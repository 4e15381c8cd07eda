"""The back-end of `whisper-zero-shot`: pick the corpus's languages out of Whisper's."""

import re
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

import harness
from harness_neural.pretrained import Pretrained

# Names and codes that Whisper spells otherwise.
_CODES = {"farsi": "fa", "cmn": "zh", "nb": "no", "jv": "jw", "fil": "tl"}


@dataclass
class WhisperChoice(harness.Estimator):
    """Passes on the scores of `whisper-languages` for the corpus's languages. It learns nothing."""

    takes: ClassVar[str] = "vectors"
    requires: ClassVar[tuple[str, ...]] = Pretrained.requires
    extra: ClassVar[str] = Pretrained.extra

    codes: dict[str, str] = field(default_factory=dict)
    """Whisper's code for a language whose name it does not know, as in `{putonghua: zh}`."""

    def fit(self, scores: np.ndarray, languages: np.ndarray) -> Self:
        from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

        if scores.shape[1] > len(LANGUAGES):
            raise harness.InputError("it takes the scores of the front-end `whisper-languages`")
        known, names = list(LANGUAGES)[: scores.shape[1]], TO_LANGUAGE_CODE | _CODES
        self.classes_, found = np.unique(languages), {}
        for language in self.classes_.tolist():
            name = self.codes.get(language, language).lower()
            guesses = (names.get(form, form) for form in (name, re.split("[-_]", name)[0]))
            found[language] = next((code for code in guesses if code in known), "")
        if unknown := [language for language, code in found.items() if not code]:
            raise harness.InputError(
                f"Whisper knows no language called {', '.join(unknown)}. Give its code, or the"
                f" nearest language's, as in `codes: {{{unknown[0]}: en}}`; or leave it out of"
                " `languages`."
            )
        codes = list(found.values())
        self.columns_ = [known.index(code) for code in codes]
        alike = ", ".join(language for language, code in found.items() if codes.count(code) > 1)
        self.notes_ = [f"These share a code in Whisper with another: {alike}."] if alike else []
        return self

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, self.columns_]
