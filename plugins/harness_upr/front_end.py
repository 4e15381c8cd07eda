"""The `upr` front-end: where its phone models come from, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from annotated_types import Interval

import harness
from harness_acoustics import RATE
from harness_upr import targets
from harness_upr.model import PhoneModels

SHIPPED = Path(__file__).with_name("recognizer.npz")


@dataclass
class UniversalPhoneRecognizer:
    """One set of GMM-HMM phone models for all languages, decoded with a phone loop."""

    takes: ClassVar[str] = "audio"
    gives: ClassVar[str] = "phones"
    sample_rate: ClassVar[int] = RATE

    train: Literal["auto", "labels", "text", "none"] = "auto"
    """`auto`: from labels if there are any; else from the text of `train_on`; else `none`."""
    train_on: harness.Corpus | None = None
    """Another corpus to learn the phones from, in place of the suite's training set."""
    model: Path | None = None
    """A saved recognizer, used as the shipped one is when nothing is trained."""
    phones: Annotated[int, Interval(ge=2, le=300)] = 69
    mixtures: Annotated[int, Interval(ge=1, le=512)] = 32
    passes: Annotated[int, Interval(ge=1, le=100)] = 3
    """Of Baum-Welch, after each doubling of the mixtures."""
    refine: Annotated[int, Interval(ge=0, le=100)] | None = None
    """Passes over all the training audio: by default 1 after training, and 0 for a saved model."""
    insertion_penalty: Annotated[float, Interval(ge=-100, le=100)] = 0.0
    voices: dict[str, str] = field(default_factory=dict)
    """eSpeak NG's voice for a language whose name it does not know, to train from text."""

    def learns_from(self, utterances: Sequence[harness.Utterance]) -> bool:
        source = self._source(utterances)
        return self._refining_passes(source) > 0 or (source != "none" and self.train_on is None)

    def heard_speakers(self, utterances: Sequence[harness.Utterance]) -> set[str]:
        return set(self._saved().speakers) if self._source(utterances) == "none" else set()

    def fit(self, utterances: Sequence[harness.Utterance]) -> Self:
        source = self._source(utterances)
        if source == "none":
            models, learnt_from = self._saved(), list[harness.Utterance]()
            if self.model:
                self.notes_ = [f"The phone recognizer is the one saved in {self.model.name}."]
            else:
                self.notes_ = [
                    "The phone recognizer is the shipped one, trained on Common Voice in 24"
                    " locales. One of them, zh-TW, is Mandarin."
                ]
        else:
            models, learnt_from = self._train(source, utterances)
        if passes := self._refining_passes(source):
            from harness_upr.training import refine

            unlabelled = [targets.target(utterance) for utterance in utterances]
            models = refine(models, unlabelled, passes, self.insertion_penalty)
            learnt_from = [*learnt_from, *utterances]
            self.notes_.append(f"It was refined on {len(utterances):,} training utterances.")
        heard = {harness.speaker_hash(u.speaker) for u in learnt_from if u.speaker}
        # Through the saved form, so that a saved recognizer decodes exactly as this one does.
        self.load(replace(models, speakers=tuple(sorted({*models.speakers, *heard}))).arrays())
        self.train_on = None  # no longer needed, and large
        return self

    def transform(self, signals: Sequence[np.ndarray]) -> list[harness.Phones]:
        from harness_acoustics.mfcc import mfcc
        from harness_upr.decoder import recognise

        return [
            recognise(self.models_, mfcc(samples), self.insertion_penalty) for samples in signals
        ]

    def save(self) -> dict[str, Any]:
        return self.models_.arrays()

    def load(self, state: dict[str, Any]) -> None:
        self.models_ = PhoneModels.from_arrays(state)

    def _saved(self) -> PhoneModels:
        return PhoneModels.read(self.model or SHIPPED)

    def _refining_passes(self, source: str) -> int:
        if self.refine is not None:
            return self.refine
        return 0 if source == "none" else 1

    def _pool(self, utterances: Sequence[harness.Utterance]) -> list[harness.Utterance]:
        return [u for u in (self.train_on.utterances if self.train_on else utterances) if u.audio]

    def _labelled(self, utterances: Sequence[harness.Utterance]) -> list[harness.Utterance]:
        return [
            u
            for u in self._pool(utterances)
            if u.trains_recognizer and u.labels and u.labels.symbols
        ]

    def _source(self, utterances: Sequence[harness.Utterance]) -> str:
        if self.model and (self.train_on or self.train in ("labels", "text")):
            raise harness.InputError("give either a saved `model`, or `train` and `train_on`")
        if self.train != "auto":
            return self.train
        if self._labelled(utterances) and not self.model:
            return "labels"
        return "text" if self.train_on else "none"

    def _train(
        self, source: str, utterances: Sequence[harness.Utterance]
    ) -> tuple[PhoneModels, list[harness.Utterance]]:
        from harness_upr.training import train

        if source == "labels":
            transcripts, unspoken = targets.from_labels(self._labelled(utterances)), list[str]()
        else:
            transcripts, unspoken = targets.from_text(self._pool(utterances), self.voices)
        lacking = []
        if unspoken:
            lacking.append(f"eSpeak NG has no voice for {', '.join(unspoken)}; see `voices`.")
        if not transcripts:
            raise harness.InputError(" ".join([f"no training audio has {source}.", *lacking]))
        inventory, made = targets.make_targets(transcripts, self.phones)
        used = [transcript.utterance for transcript in transcripts]
        self.notes_ = [
            f"The phone recognizer has {len(inventory)} phones, trained from the {source} of"
            f" {len(used):,} utterances in {len({u.language for u in used})} languages.",
            *lacking,
        ]
        return train(inventory, made, self.mixtures, self.passes), used
