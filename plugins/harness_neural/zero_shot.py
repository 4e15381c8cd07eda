"""Back-ends that learn nothing: they pick the corpus's languages out of a model's own scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

import harness
from harness_neural.language_labels import LabelIndex
from harness_neural.pretrained import Checkpoint, Pretrained, loading, read_json


@dataclass
class ZeroShot(harness.Estimator):
    """Passes on a model's log-posterior for each language: that of its labels together."""

    takes: ClassVar[str] = "vectors"
    requires: ClassVar[tuple[str, ...]] = ("langcodes", "language_data")
    extra: ClassVar[str] = Pretrained.extra

    codes: dict[str, str | list[str]] = field(default_factory=dict)
    """The model's label or labels for a language that is not matched, as in `{shanghai: wuu}`."""
    labels: list[str] | None = None
    """The language of each score. A run takes them from the front-end."""

    def check_before_run(self, languages: list[str]) -> None:
        self._match(languages, self._labels(None))

    def fit(self, scores: np.ndarray, languages: np.ndarray) -> Self:
        labels = self._labels(scores.shape[1])
        self.classes_ = np.unique(languages)
        found = self._match(self.classes_.tolist(), labels)
        self.columns_ = list(found.values())
        self.matched_ = [", ".join(labels[n] for n in columns) for columns in self.columns_]
        uses = Counter(column for columns in self.columns_ for column in columns)
        self.notes_ = [
            f"The score of {language} is that of these labels together: {matched}."
            for (language, columns), matched in zip(found.items(), self.matched_, strict=True)
            if len(columns) > 1
        ]
        if alike := [name for name, columns in found.items() if any(uses[n] > 1 for n in columns)]:
            self.notes_.append(
                f"These share a label of the model's with another: {', '.join(alike)}."
            )
        return self

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        each = [np.logaddexp.reduce(scores[:, np.ravel(own)], axis=1) for own in self.columns_]
        return np.column_stack(each)

    def exhibits(self) -> list[harness.ReportTable]:
        rows = [list(row) for row in zip(self.classes_.tolist(), self.matched_, strict=True)]
        return [harness.ReportTable("The model's labels", ["Language", "Labels"], rows)]

    def _labels(self, count: int | None) -> list[str]:
        """Of `count` scores, if that is known yet."""
        if self.labels is None:
            raise harness.InputError(
                "it must come straight after a front-end that scores languages, such as"
                " `audio-classifier`. For scores from elsewhere, list their languages in `labels`."
            )
        if count not in (None, len(self.labels)):
            raise harness.InputError(f"it has {len(self.labels)} labels for {count} scores")
        return self.labels

    def _match(self, languages: Sequence[str], labels: list[str]) -> dict[str, list[int]]:
        """Each language's columns."""
        index, found, unknown = LabelIndex(labels), {}, {}
        for language in languages:
            given = self.codes.get(language, language)
            names = [given] if isinstance(given, str) else given or [language]
            each = {name: index.columns(name) for name in names}
            found[language] = sorted({column for columns in each.values() for column in columns})
            if lacking := [name for name, columns in each.items() if not columns]:
                unknown[language] = lacking[0]
        if unknown:
            said = (a if a == b else f"{b} (given for {a})" for a, b in unknown.items())
            first = next(iter(unknown))
            raise harness.InputError(
                f"the model knows no language called {', '.join(said)}. Give its code, or the nearest"
                f" language's, in the back-end's option `codes`, as in `codes: {{{first}:"
                f" {index.broader(first) or 'en'}}}`; or leave it out of `languages`. The model's"
                f" {len(labels):,} labels begin: {', '.join(labels[:5])}."
            )
        return found


class WhisperChoice(ZeroShot):
    """The same, but scores that come with no labels are taken to be Whisper's."""

    requires: ClassVar[tuple[str, ...]] = (*Pretrained.requires, *ZeroShot.requires)

    def check_before_run(self, languages: list[str]) -> None:
        """It is a baseline in shipped suites, so a language that it lacks must not stop the others."""

    def _labels(self, count: int | None) -> list[str]:
        if self.labels is not None:
            return super()._labels(count)
        codes = _whisper_codes()
        if count and count > len(codes):
            raise harness.InputError("it takes the scores of the front-end `whisper-languages`")
        return codes[:count]


def whisper_labels(checkpoint: Checkpoint) -> list[str]:
    """The languages of one checkpoint, in the order of their scores."""
    with loading(checkpoint.source):
        known = read_json(checkpoint, "generation_config.json").get("lang_to_id")
    if not known:
        raise harness.InputError("this checkpoint names no languages; use a multilingual one")
    return [code for code in _whisper_codes() if f"<|{code}|>" in known]


def _whisper_codes() -> list[str]:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    return list(LANGUAGES)
