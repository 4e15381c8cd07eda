"""Who trains, who tunes and who is scored: a suite's folds, audited before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.config.schema import Settings
from harness.config.suite import Suite
from harness.data.corpus import Corpus, Utterance
from harness.data.errors import InputError, at_key, listing
from harness.data.words import counted
from harness.engine.cache import Cache
from harness.protocol import audit
from harness.protocol.attributes import check_attributes
from harness.protocol.condition_corpora import (
    ConditionCorpus,
    audit_condition_corpus,
    check_condition_languages,
)
from harness.protocol.conditions import with_conditions
from harness.protocol.control import with_control
from harness.protocol.corpora import load_corpora, with_corpora
from harness.protocol.effects import Augment, check_effects, load_effects
from harness.protocol.folds import Fold, make_fold
from harness.protocol.heard import heard_utterances
from harness.protocol.out_of_set import with_out_of_set
from harness.protocol.requirements import (
    check_languages,
    check_open_conditions,
    check_share,
    likely_causes,
)
from harness.protocol.signals import check_signals
from harness.protocol.speech import SpeechFinder
from harness.protocol.splits import complete_splits, rotate
from harness.protocol.summary import (
    describe_audit,
    describe_conditions,
    describe_corpus,
    describe_out_of_set,
)
from harness.runs.audit import Audit
from harness.runs.results import CorpusInfo

MOST_LANGUAGES = 2_000


@dataclass(frozen=True, eq=False)
class Protocol:
    languages: list[str]
    folds: list[Fold]
    """One, unless the suite asks for cross-validation."""
    corpus: CorpusInfo
    audit: Audit
    augment: Augment
    speech: SpeechFinder

    def with_share(self, share: float) -> Protocol:
        """For a point of the learning curve."""
        return replace(self, folds=[fold.with_share(share) for fold in self.folds])

    @cached_property
    def timed(self) -> bool:
        """Whether lengths are in seconds. Test has no say, nor has a row with nothing in it."""
        fold = self.folds[0]
        return all(u.seconds is not None or u.is_blank for u in fold.train + fold.dev)

    def truth(self, utterances: Sequence[Utterance]) -> np.ndarray:
        """Each one's index among the languages; one past the last if it is out of set."""
        column = {language: index for index, language in enumerate(self.languages)}
        return np.array([column.get(u.language, len(column)) for u in utterances], int)

    def lengths(self, utterances: Sequence[Utterance], heard: bool) -> np.ndarray:
        """Seconds, or numbers of phones or characters where the corpus is not timed throughout.

        With `heard`, only the seconds that speech detection kept.
        """
        if self.timed and heard:
            return np.array([self.speech.heard_seconds(u) for u in utterances], float)
        if self.timed:
            return np.array([u.seconds for u in utterances], float)
        return np.array(
            [1 if (said := u.symbols) is None else len(said) for u in utterances], float
        )


def plan(suite: Suite, cache: Cache, limit: int | None = None, dev_only: bool = False) -> Protocol:
    settings = suite.settings
    effects, augment = load_effects(suite, cache)
    corpora = load_corpora(suite, cache, limit)
    corpus = corpora.main
    recognizer = [u for u in corpus.utterances if u.split == "recognizer"]
    utterances = [u for u in corpus.utterances if u.split != "recognizer"]
    languages = sorted({u.language for u in utterances})
    if not 2 <= len(languages) <= MOST_LANGUAGES:
        raise InputError(f"Expected 2 to {MOST_LANGUAGES:,} languages; found {len(languages):,}")
    settings.scoring.check(languages, bool(settings.open_conditions))

    splits, notes = _split(utterances, settings)
    overlaps = _overlaps(splits, settings)
    splits = [[u for u in split if u.id not in overlaps] for split in splits]
    withheld = [u for split in splits for u in split if u.split != "train"]
    others, other_notes = _without_held_out(corpora.for_front_ends, withheld)
    ready = [with_corpora(stage, others) for stage in suite.front_ends]
    heard: dict[str, str] = {}
    for split in splits:  # in train too, for the folds inside it
        heard |= heard_utterances(
            ready, [u for u in split if u.split == "train"] + recognizer, split
        )
    folds = [make_fold(split, recognizer, others, heard, settings) for split in splits]
    heard = {u.id: heard[u.id] for u in withheld if u.id in heard}
    check_languages(folds, languages, likely_causes(limit, heard))

    own_corpora: dict[str, ConditionCorpus] = {}
    for name, own in corpora.for_conditions.items():
        with at_key(f"conditions.{name}"):
            check_condition_languages(own, languages)
            own_corpora[name] = audit_condition_corpus(name, own, folds, ready, settings)
    own_trials = [{name: c.trials[k] for name, c in own_corpora.items()} for k in range(len(folds))]
    with at_key("out_of_set"):
        unknown = with_out_of_set(folds, corpora.out_of_set, ready, settings)
    added = (*corpora.for_conditions.values(), *filter(None, [corpora.out_of_set]))
    check_effects(effects, augment, withheld + [u for other in added for u in other.utterances])
    folds = [
        with_conditions(fold, settings, effects, own, test)
        for fold, own, test in zip(unknown.folds, own_trials, unknown.test, strict=True)
    ]
    check_attributes(settings, corpora, folds, limit)
    if limit is None:
        check_open_conditions(folds, settings)
    check_signals([system.front_end for system in suite.pipelines.values()], folds, settings)
    if settings.shares:
        check_share(folds, settings.shares[0], ready)

    notes += other_notes + _notes(folds, languages, withheld)
    described = describe_corpus(replace(corpus, notes=corpus.notes + notes), folds, languages)
    findings = describe_audit(
        corpus, folds, languages, settings.conditions, overlaps, heard, own_corpora
    )
    findings = with_control(findings, folds, unknown.test, settings, cache, dev_only)
    described = describe_conditions(described, effects, own_corpora)
    if corpora.out_of_set:
        described = describe_out_of_set(described, corpora.out_of_set, unknown, settings)
    speech = SpeechFinder(suite.detector, folds[0].train, cache)
    return Protocol(languages, folds, described, findings, augment, speech)


def _without_held_out(
    corpora: dict[str, Corpus], withheld: list[Utterance]
) -> tuple[dict[str, Corpus], list[str]]:
    """Front-ends' corpora less every fold's speakers, so that one front-end serves all. And notes."""
    if not corpora:
        return {}, []
    held_out, kept, notes = audit.HeldOut(withheld), {}, []
    for key, corpus in corpora.items():
        kept[key] = held_out.removed_from(corpus)
        count = len(kept[key].utterances)
        notes.append(
            f"A front-end trains on {count:,} utterances of another corpus ({corpus.name});"
            f" {len(corpus.utterances) - count:,} more share a speaker or a recording with dev or"
            " test, and are left out."
        )
    return kept, notes


def _split(
    utterances: list[Utterance], settings: Settings
) -> tuple[list[list[Utterance]], list[str]]:
    """For each fold, all the utterances with their splits in it. And notes on how these were made."""
    unnamed = {u.split for u in utterances if u.split and not u.speaker}
    if len(unnamed) > 1 and (settings.folds or (settings.tune_folds and "train" in unnamed)):
        key = "folds" if settings.folds else "tune_folds"
        raise InputError(
            f"{key}: the corpus gives splits, but {sum(not u.speaker for u in utterances):,} of its"
            " utterances name no speaker. Those splits are all that keeps a speaker from being both"
            f" learnt from and scored, and folds would not. Remove `{key}`, or name the speakers."
        )
    if settings.folds:
        return rotate(utterances, settings.folds)
    if settings.test_corpus is not None:  # no other utterance may join its test set
        own, notes = complete_splits([u for u in utterances if u.split != "test"], ("train", "dev"))
        return [own + [u for u in utterances if u.split == "test"]], notes
    utterances, notes = complete_splits(utterances)
    return [utterances], notes


def _overlaps(splits: list[list[Utterance]], settings: Settings) -> dict[str, str]:
    found = {id: cause for split in splits for id, cause in audit.overlaps(split).items()}
    if found and settings.overlap != "drop":
        causes = listing("The test would not be fair:", list(dict.fromkeys(found.values())))
        raise InputError(
            f"{causes}\nMend the splits, or put `overlap: drop` in the suite"
            " (--set overlap=drop) to remove the training copies."
        )
    return found


def _notes(folds: list[Fold], languages: list[str], withheld: list[Utterance]) -> list[str]:
    notes = []
    if copies := {u.id for u in withheld if u.copy_of}:
        said = counted(len(copies), "altered copy", "altered copies")
        notes.append(f"Not scored, as a copy only ever trains, beside its original: {said}.")
    if absent := {n for fold in folds for n in set(languages) - {u.language for u in fold.dev}}:
        notes.append(f"Dev has no utterance to calibrate on in: {', '.join(sorted(absent))}.")
    return notes
