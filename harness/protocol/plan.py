"""Who trains, who tunes and who is scored: a suite's folds, audited before any work starts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from harness.config.schema import Settings
from harness.config.suite import Suite
from harness.data.corpus import Corpus, Utterance, speaker_hash
from harness.data.errors import InputError, StageFailure, blaming, listing
from harness.data.fingerprint import fingerprint
from harness.engine.cache import Cache
from harness.protocol import audit
from harness.protocol.loading import load_corpus
from harness.protocol.segments import cut_at_pauses, cut_into_segments
from harness.protocol.splits import complete_splits, deal
from harness.runs.results import Audit, CorpusInfo
from harness.stages.stage import Stage

MOST_LANGUAGES = 2_000


@dataclass(frozen=True, eq=False)
class Fold:
    """Each list is in an order that depends on the signals alone, so it tells a stage nothing."""

    train: list[Utterance]
    dev: list[Utterance]
    test: list[Utterance]
    recognizer: list[Utterance]
    """More for a front-end to learn from."""
    tuning: list[tuple[list[Utterance], list[Utterance]]]
    """What to fit on and what to score, to choose options: train and dev, or folds of train."""


@dataclass(frozen=True, eq=False)
class Protocol:
    languages: list[str]
    folds: list[Fold]
    """One, unless the suite asks for cross-validation."""
    other_corpora: dict[str, Corpus]
    """Those that front-ends' options name, by `reader_key`, less every dev and test speaker."""
    corpus: CorpusInfo
    audit: Audit

    @cached_property
    def timed(self) -> bool:
        """Whether lengths are in seconds. Test has no say, nor has a row with nothing in it."""
        fold = self.folds[0]
        return all(u.seconds is not None or u.is_blank for u in fold.train + fold.dev)


def with_corpora(stage: Stage, corpora: dict[str, Corpus]) -> Stage:
    """The stage with a `Corpus` for each option that names a reader."""
    read = {option: corpora[reader_key(reader)] for option, reader in _readers(stage).items()}
    return replace(stage, options={**stage.options, **read})


def reader_key(reader: Stage) -> str:
    return fingerprint(reader.written())


def _readers(stage: Stage) -> dict[str, Stage]:
    return {key: value for key, value in stage.options.items() if isinstance(value, Stage)}


def plan(suite: Suite, cache: Cache, limit: int | None = None) -> Protocol:
    settings = suite.settings
    corpus = load_corpus(suite.corpus, cache, settings.languages, limit, settings.folds)
    if suite.test_corpus:
        other = load_corpus(suite.test_corpus, cache, settings.languages, limit, for_test=True)
        corpus = _with_test_set(corpus, other)
    extra = [u for u in corpus.utterances if u.split == "recognizer"]
    utterances = [u for u in corpus.utterances if u.split != "recognizer"]
    languages = sorted({u.language for u in utterances})
    if not 2 <= len(languages) <= MOST_LANGUAGES:
        raise InputError(f"Expected 2 to {MOST_LANGUAGES:,} languages; found {len(languages):,}")

    if settings.folds:
        notes = [f"Test scores are pooled over {settings.folds} speaker-disjoint folds."]
        splits = _rotate(utterances, settings.folds)
    else:
        utterances, notes = complete_splits(utterances)
        splits = [utterances]
    overlaps = {id: cause for split in splits for id, cause in audit.overlaps(split).items()}
    dropped = _allowed(overlaps, settings, "the training copies")
    splits = [[u for u in split if u.id not in dropped] for split in splits]
    points = [point for system in suite.pipelines.values() for point in system.front_end.points()]
    front_ends = list({fingerprint(point.written()): point for point in points}.values())

    held_out = audit.HeldOut(u for split in splits for u in split if u.split != "train")
    others = {}
    for key, reader in {reader_key(r): r for s in front_ends for r in _readers(s).values()}.items():
        other = load_corpus(reader, cache, limit=limit)
        kept = [u for u in other.utterances if not held_out.clash(u)]
        others[key] = replace(other, utterances=kept)
        notes.append(
            f"A front-end trains on {len(kept):,} utterances of another corpus ({other.name});"
            f" {len(other.utterances) - len(kept):,} more share a speaker or a recording with dev"
            " or test, and are left out."
        )

    ready = [with_corpora(stage, others) for stage in front_ends]
    heard = _allowed(_heard(ready, splits, extra), settings, "their dev and test utterances")
    folds = [
        _fold([u for u in split if u.split == "train" or u.id not in heard], extra, settings)
        for split in splits
    ]
    _check_signals(front_ends, folds[0].train + folds[0].dev + folds[0].test)
    _check_languages(folds, languages, limit)
    if absent := sorted(
        {n for fold in folds for n in set(languages) - {u.language for u in fold.dev}}
    ):
        notes.append(f"Dev has no utterance to calibrate on in: {', '.join(absent)}.")
    described = _describe(replace(corpus, notes=corpus.notes + notes), folds, languages)
    findings = _audit(folds, languages, dropped | heard, settings)
    return Protocol(languages, folds, others, described, findings)


def _with_test_set(corpus: Corpus, other: Corpus) -> Corpus:
    taken = {u.id for u in other.utterances}
    kept = [
        replace(u, id=f"training:{u.id}") if u.id in taken else u
        for u in corpus.utterances
        if u.split != "test"
    ]
    notes = [
        *corpus.notes,
        *other.notes,
        "Train and dev are from one corpus, and test from another.",
    ]
    name = f"{corpus.name} → {other.name}"
    return Corpus(name, kept + other.utterances, corpus.synthetic or other.synthetic, notes)


def _rotate(utterances: list[Utterance], count: int) -> list[list[Utterance]]:
    """In fold k, part k is test, the next part is dev, and the rest are train."""
    parts = deal(utterances, lambda _: [1.0] * count)
    return [
        [
            replace(u, split="test" if part == k else "dev" if part == (k + 1) % count else "train")
            for u, part in zip(utterances, parts, strict=True)
        ]
        for k in range(count)
    ]


def _fold(utterances: list[Utterance], extra: list[Utterance], settings: Settings) -> Fold:
    def shuffled(some: Iterable[Utterance]) -> list[Utterance]:
        return sorted(some, key=lambda utterance: utterance.signal_fingerprint)

    def trials(some: Iterable[Utterance]) -> list[Utterance]:
        longest = settings.cut_at_pauses
        some = [p for u in some for p in cut_at_pauses(u, longest)] if longest else list(some)
        cuts = {c.cut_seconds for c in settings.conditions.values() if c.cut_seconds}
        return shuffled(some + [s for cut in cuts for u in some for s in cut_into_segments(u, cut)])

    train = shuffled(u for u in utterances if u.split == "train")
    dev = trials(u for u in utterances if u.split == "dev")
    test = trials(u for u in utterances if u.split == "test")
    held_out = audit.HeldOut(u for u in utterances if u.split != "train")
    tuning = [(train, dev)]
    if count := settings.tune_folds:
        parts = list(zip(train, deal(train, lambda _: [1.0] * count), strict=True))
        tuning = [
            ([u for u, part in parts if part != k], trials(u for u, part in parts if part == k))
            for k in sorted({part for _, part in parts})
        ]
    return Fold(train, dev, test, shuffled(u for u in extra if not held_out.clash(u)), tuning)


def _allowed(overlaps: dict[str, str], settings: Settings, what_goes: str) -> dict[str, str]:
    if overlaps and settings.overlap != "drop":
        causes = listing("The test would not be fair:", list(dict.fromkeys(overlaps.values())))
        raise InputError(
            f"{causes}\nMend the splits, or put `overlap: drop` in the suite"
            f" (--set overlap=drop) to remove {what_goes}."
        )
    return overlaps


def _heard(
    front_ends: list[Stage], splits: list[list[Utterance]], extra: list[Utterance]
) -> dict[str, str]:
    """The dev and test utterances whose speakers a ready-made recognizer was trained on."""
    found: dict[str, str] = {}
    for stage in front_ends:
        for split in splits if hasattr(stage.type.cls, "heard_speakers") else ():
            train = [u for u in split if u.split == "train"] + extra
            try:
                with blaming(stage.name):
                    heard = stage.build().heard_speakers(train)
            except StageFailure as failure:
                raise InputError(str(failure)) from None
            found |= {
                u.id: f"the recognizer of '{stage.name}' was trained on speaker '{u.speaker}'"
                for u in split
                if u.split != "train" and u.speaker and speaker_hash(u.speaker) in heard
            }
    return found


def _check_signals(front_ends: list[Stage], utterances: list[Utterance]) -> None:
    for name, takes in {stage.name: stage.takes for stage in front_ends}.items():
        if takes not in ("audio", "labels", "features"):
            raise InputError(
                f"The front-end '{name}' must take audio, labels or features, not {takes}"
            )
        if takes == "features" and any(u.cut for u in utterances):
            raise InputError(f"The front-end '{name}' takes features, which cut_seconds cannot cut")
        if lacking := [u.id for u in utterances if getattr(u, takes) is None]:
            raise InputError(
                f"The front-end '{name}' takes {takes}, which {len(lacking):,} of"
                f" {len(utterances):,} utterances lack; the first is '{lacking[0]}'."
                " `harness plugins` shows what each front-end takes."
            )


def _check_languages(folds: list[Fold], languages: list[str], limit: int | None) -> None:
    hint = " The cause may be --limit." * (limit is not None)
    for fold in folds:
        for train, _ in [(fold.train, None), *fold.tuning]:
            if missing := sorted(set(languages) - {u.language for u in train}):
                raise InputError(
                    f"Nothing to train on for: {', '.join(missing)}. Each language needs training"
                    " speakers of its own, in every fold; add some, or leave it out of `languages`."
                    + hint
                )
        if len({u.language for u in fold.dev}) < 2 or not fold.test:
            raise InputError(
                "Too few speakers: test needs an utterance, and dev needs two languages to"
                " calibrate on. Add speakers, or use fewer folds." + hint
            )


def _describe(corpus: Corpus, folds: list[Fold], languages: list[str]) -> CorpusInfo:
    """With several folds, the counts by split are the first fold's."""
    splits = {
        split: [u for u in getattr(folds[0], split) if not u.cut]
        for split in ("train", "dev", "test")
    }
    counts = {split: Counter(u.language for u in some) for split, some in splits.items()}
    return CorpusInfo(
        name=corpus.name,
        synthetic=corpus.synthetic,
        seconds=round(sum(u.seconds or 0 for u in corpus.utterances), 3),
        languages=languages,
        utterances={split: len(some) for split, some in splits.items()},
        speakers={split: len({u.speaker for u in some} - {None}) for split, some in splits.items()},
        by_language={name: {split: counts[split][name] for split in splits} for name in languages},
        labelled=sum(u.labels is not None for u in corpus.utterances),
        folds=len(folds),
        fingerprint=fingerprint(
            sorted([u.signal_fingerprint, u.language, u.group] for u in corpus.utterances)
        ),
        splits_fingerprint=fingerprint(
            [
                [[u.signal_fingerprint for u in f.dev], [u.signal_fingerprint for u in f.test]]
                for f in folds
            ]
        ),
        notes=corpus.notes,
    )


def _audit(
    folds: list[Fold], languages: list[str], dropped: dict[str, str], settings: Settings
) -> Audit:
    test = [u for fold in folds for u in fold.test]
    everyone = [u for u in folds[0].train + folds[0].dev + folds[0].test if not u.cut]
    thin = {
        name: audit.thin_languages((u for u in test if condition.holds(u)), languages)
        for name, condition in settings.conditions.items()
    }
    return Audit(
        dropped=dropped,
        without_speaker=sum(not u.speaker for u in everyone),
        blank=sorted(u.id for u in everyone if u.is_blank),
        repeated_sentences=sum(audit.repeated_sentences(f.train, f.test) for f in folds),
        thin_conditions={name: names for name, names in thin.items() if names},
    )
