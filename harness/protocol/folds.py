"""A fold: what systems learn from, and the sets of trials on which they are scored."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harness.config.schema import Settings
from harness.data.corpus import Corpus, Seconds, Utterance, without_attributes
from harness.protocol.audit import HeldOut
from harness.protocol.segments import cut_at_pauses, cut_into_segments
from harness.protocol.splits import deal


class TrialSet(NamedTuple):
    """Utterances that are decoded, scored and calibrated apart from all others."""

    split: str
    cut: Seconds | None = None
    """The length of a condition's segments; None for whole utterances."""


DEV, TEST = TrialSet("dev"), TrialSet("test")


@dataclass(frozen=True, eq=False)
class Fold:
    """Each list is in an order that depends on the signals alone, so it tells a stage nothing."""

    train: list[Utterance]
    recognizer: list[Utterance]
    """More for a front-end to learn from."""
    corpora: dict[str, Corpus]
    """Those that front-ends' options name. Like `recognizer`, they hold nobody who is scored."""
    trials: dict[TrialSet, list[Utterance]]
    """The sets of whole utterances come first."""
    inner: list["Fold"] = field(default_factory=list)
    """Folds of `train`, if options are chosen on those and not on dev. They have no test set."""

    @property
    def dev(self) -> list[Utterance]:
        return self.trials[DEV]

    @property
    def test(self) -> list[Utterance]:
        return self.trials[TEST]

    @property
    def tuning(self) -> list["Fold"]:
        """The folds on whose dev sets options are chosen."""
        return self.inner or [self]


def make_fold(
    utterances: list[Utterance],
    recognizer: list[Utterance],
    corpora: dict[str, Corpus],
    heard: Collection[str],
    settings: Settings,
) -> Fold:
    """`heard` has the ids that a ready-made recognizer's training rules out of every trial."""
    fold = _whole_fold(utterances, recognizer, corpora, heard, settings)
    cuts = sorted({c.cut_seconds for c in settings.conditions.values() if c.cut_seconds})
    segments = {
        TrialSet(split, cut): _shuffled(s for u in whole for s in cut_into_segments(u, cut))
        for cut in cuts
        for (split, _), whole in fold.trials.items()
    }
    inner = [
        _whole_fold(split, fold.recognizer, corpora, heard, settings)
        for split in _inner_splits(fold.train, settings.tune_folds)
    ]
    return replace(fold, trials=fold.trials | segments, inner=[f for f in inner if f.dev])


def _whole_fold(
    utterances: list[Utterance],
    recognizer: list[Utterance],
    corpora: dict[str, Corpus],
    heard: Collection[str],
    settings: Settings,
) -> Fold:
    def trials(split: str) -> list[Utterance]:
        scored = [u for u in utterances if u.split == split and not (u.copy_of or u.id in heard)]
        if longest := settings.cut_at_pauses:
            scored = [segment for u in scored for segment in cut_at_pauses(u, longest)]
        return _shuffled(scored)

    held_out = HeldOut(u for u in utterances if u.split != "train")
    return Fold(
        train=_shuffled(without_attributes(u for u in utterances if u.split == "train")),
        recognizer=_shuffled(without_attributes(u for u in recognizer if not held_out.clash(u))),
        corpora={key: held_out.removed_from(corpus) for key, corpus in corpora.items()},
        trials={DEV: trials("dev"), TEST: trials("test")},
    )


def _inner_splits(train: list[Utterance], count: int | None) -> list[list[Utterance]]:
    """In split k, part k of train is dev."""
    if count is None:
        return []
    parts = deal(train, lambda _: [1.0] * count)
    return [
        [replace(u, split="dev") if part == k else u for u, part in zip(train, parts, strict=True)]
        for k in range(count)
    ]


def _shuffled(utterances: Iterable[Utterance]) -> list[Utterance]:
    return sorted(utterances, key=lambda utterance: utterance.signal_fingerprint)
