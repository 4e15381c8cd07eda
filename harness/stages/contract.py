"""What each kind of stage must have, and what it may have. docs/plugins.md explains them.

A stage need not inherit from any of these. They are for type checkers, and for `abilities`, which is
where the core asks what a stage can do.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from harness.data.corpus import Corpus, Utterance
from harness.data.exhibits import Exhibit
from harness.data.speech import Span
from harness.stages.resources import Resources
from harness.stages.validation import Validation


class CorpusReader(Protocol):
    def read(self) -> Corpus: ...


class CorpusGenerator(Protocol):
    """A corpus that writes its own sound into `folder`, which is then cached."""

    def generate(self, folder: Path, /) -> Corpus: ...


class Effect(Protocol):
    def apply(self, samples: np.ndarray, rate: int, random: np.random.Generator, /) -> np.ndarray:
        """Mono samples from mono float32 samples, both at `rate`. Their number may change.

        `random` is seeded by the suite's seed and the recording.
        """


class SpeechDetector(Protocol):
    def detect(self, samples: np.ndarray, /) -> Sequence[Span] | np.ndarray:
        """The start and the end of each stretch of speech, in seconds.

        It gets mono float32 samples at its `sample_rate`, about a minute of them at most.
        """


class FrontEnd(Protocol):
    def transform(self, signals: Sequence[Any], /) -> Sequence[Any] | np.ndarray:
        """`Phones`, a (frames, dimensions) matrix or a vector for each signal."""


class Representation(Protocol):
    """A scikit-learn transformer. If `fit` has an argument `groups`, it gets the speakers."""

    def fit(self, inputs: Any, languages: np.ndarray, /) -> object: ...

    def transform(self, inputs: Any, /) -> Any: ...


class BackEnd(Protocol):
    """A scikit-learn classifier. If `fit` has an argument `groups`, it gets the speakers."""

    @property
    def classes_(self) -> Sequence[str] | np.ndarray: ...

    def fit(self, inputs: Any, languages: np.ndarray, /) -> object: ...

    def decision_function(self, inputs: Any, /) -> np.ndarray:
        """(utterances, classes) scores, higher for likelier. One column will do for two classes."""


class ProbabilityBackEnd(Protocol):
    """A classifier with no `decision_function`. Its scores are the logarithms of these."""

    @property
    def classes_(self) -> Sequence[str] | np.ndarray: ...

    def fit(self, inputs: Any, languages: np.ndarray, /) -> object: ...

    def predict_proba(self, inputs: Any, /) -> np.ndarray: ...


# Optional, for any stage.


class DeclaresData(Protocol):
    """Kinds of data, such as `phones`, `frames` or `vectors`. Either may stand alone.

    `gives` may be a property, if it depends on an option.
    """

    takes: ClassVar[str]
    gives: ClassVar[str]


class Saves(Protocol):
    """Arrays, JSON values, estimators and modules, so that `harness identify` can use the stage."""

    def save(self) -> dict[str, Any]: ...

    def load(self, state: dict[str, Any], /) -> object: ...


class HasExhibits(Protocol):
    def exhibits(self) -> Sequence[Exhibit]: ...


class HasNotes(Protocol):
    """Sentences for the report, from `fit`."""

    notes_: list[str]


class HasTrainingCurve(Protocol):
    """Losses by name, each with a value for every epoch. The report plots them."""

    training_curve_: dict[str, list[float]]


class WantsResources(Protocol):
    """For a front-end, a representation or a back-end."""

    def wanted_resources(self) -> Resources: ...


class HasCitation(Protocol):
    citation: ClassVar[str]


class NeedsModules(Protocol):
    """Modules that may be missing, and the project's extra that installs them."""

    requires: ClassVar[tuple[str, ...]]
    extra: ClassVar[str]


class PinsOptions(Protocol):
    @classmethod
    def pin(cls, options: dict[str, Any], /) -> Mapping[str, Any]:
        """Options that fix what a name stands for today, such as a hub model's revision."""


class ChecksBeforeRun(Protocol):
    def check_before_run(self, languages: list[str], /) -> object:
        """A system's stage raises `InputError` to refuse the run, before any sound is read."""


# Optional, for a corpus reader.


class RecognisesLayout(Protocol):
    @classmethod
    def recognises(cls, path: Path, /) -> int:
        """0 if the layout is not its own. `harness init` takes the reader with the highest number."""


class SuggestsOptions(Protocol):
    def suggested_options(self) -> dict[str, Any]:
        """Those that `harness init` adds to the user's, in the suite that it writes."""


# Optional, for a front-end.


class HasSampleRate(Protocol):
    """Without one, sound comes at 16,000 samples a second. A speech detector may have one too."""

    @property
    def sample_rate(self) -> int: ...


class LearnsFromUtterances(Protocol):
    """An effect may too, as babble takes its voices from the training speakers."""

    def fit(self, utterances: Sequence[Utterance], /) -> object: ...


class MaySkipTraining(Protocol):
    def learns_from(self, utterances: Sequence[Utterance], /) -> bool:
        """False if `fit` needs none of them. All folds then share one decoding."""


class HasScoreLabels(Protocol):
    def score_labels(self) -> list[str] | None:
        """The languages whose scores end its vectors, in the model's own spelling.

        A back-end that has `check_before_run` and an option `labels` gets them there.
        """


class HasHeardSpeakers(Protocol):
    def heard_speakers(self, utterances: Sequence[Utterance], /) -> Collection[str]:
        """The `speaker_hash` of each speaker that its ready-made model was trained on."""


# Optional, for a representation and for a back-end.


class FitsAndTransforms(Protocol):
    def fit_transform(self, inputs: Any, languages: np.ndarray, /) -> Any: ...


class Validates(Protocol):
    """It gets some of the training speakers as `validation`, and only the others to learn from.

    That is None where no language has two speakers.
    """

    def fit(
        self, inputs: Any, languages: np.ndarray, /, *, validation: Validation | None
    ) -> object: ...


class SetsValidationShare(Protocol):
    """Of each language's training utterances, from 0 to 0.5. It is 0.1 otherwise."""

    @property
    def validation_share(self) -> float: ...


class TunesApart(Protocol):
    """A slow back-end: each point of its grid is a task of its own, and its fit is cached.

    One that validates or wants resources counts as slow, unless it says otherwise.
    """

    tunes_apart: ClassVar[bool]
