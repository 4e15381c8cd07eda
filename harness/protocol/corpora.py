"""The corpora of a suite: its own, one to test on, and those that front-ends and conditions name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.config.suite import Suite
from harness.data.corpus import Corpus, Utterance, without_attributes
from harness.data.errors import InputError, at_key, suggest
from harness.data.fingerprint import fingerprint
from harness.data.words import some
from harness.engine.cache import Cache
from harness.files.speaker_columns import plain_name
from harness.protocol.copies import link_copies
from harness.protocol.families import link_declared_copies, with_shared_groups
from harness.protocol.loading import load_corpus
from harness.protocol.stage_checks import check_stages
from harness.runs.trial_ids import id_out_of_set
from harness.stages.stage import Stage


@dataclass(frozen=True)
class Corpora:
    main: Corpus
    """To train and test on."""
    for_front_ends: dict[str, Corpus]
    """By their readers' keys."""
    for_conditions: dict[str, Corpus]
    """By the conditions' names. Every utterance is in test."""
    out_of_set: Corpus | None


def load_corpora(suite: Suite, cache: Cache, limit: int | None) -> Corpora:
    """Copies are linked, within each corpus and between them."""
    languages, folds = suite.settings.languages, suite.settings.folds

    listed = suite.out_of_set if isinstance(suite.out_of_set, list) else []
    read = languages and languages + listed

    def for_test(reader: Stage, languages: list[str] | None) -> tuple[Corpus, Stage]:
        corpus = load_corpus(reader, cache, languages, limit, for_test=True)
        tested = [u for u in corpus.utterances if u.split == "test"]
        return _with_left_out_noted(replace(corpus, utterances=tested), languages), reader

    own = load_corpus(suite.corpus, cache, read, limit, folds, check=partial(check_stages, suite))
    loaded = {("main", ""): (_with_left_out_noted(own, read), suite.corpus)}
    if suite.test_corpus:
        loaded["test", ""] = for_test(suite.test_corpus, read)
    readers = {_key(r): r for stage in suite.front_ends for r in _readers(stage).values()}
    for key, reader in readers.items():
        loaded["front-end", key] = load_corpus(reader, cache, limit=limit), reader
    for name, reader in suite.condition_corpora.items():
        if ("condition", _key(reader)) not in loaded:
            with at_key(f"conditions.{name}"):
                loaded["condition", _key(reader)] = for_test(reader, languages)
    if isinstance(suite.out_of_set, Stage):
        with at_key("out_of_set"):
            corpus = load_corpus(suite.out_of_set, cache, limit=limit)
        loaded["out of set", ""] = corpus, suite.out_of_set

    linked = link_declared_copies(link_copies(_with_one_spelling(list(loaded.values())), cache))
    corpora = dict(zip(loaded, linked, strict=True))
    main = corpora["main", ""]
    if suite.test_corpus:
        main = _with_test_set(main, corpora["test", ""])
    out_of_set = corpora.get(("out of set", ""))
    with at_key("out_of_set"):
        if listed:
            main, out_of_set = _divided(main, listed)
        out_of_set = out_of_set and with_shared_groups(_as_out_of_set(out_of_set, main))
    return Corpora(
        with_shared_groups(main),
        {key: _without_attributes(corpora["front-end", key]) for key in readers},
        {
            name: with_shared_groups(corpora["condition", _key(reader)])
            for name, reader in suite.condition_corpora.items()
        },
        out_of_set,
    )


def with_corpora(stage: Stage, corpora: dict[str, Corpus]) -> Stage:
    """The stage with a `Corpus` for each option that names a reader."""
    read = {option: corpora[_key(reader)] for option, reader in _readers(stage).items()}
    return replace(stage, options={**stage.options, **read})


def _divided(corpus: Corpus, listed: list[str]) -> tuple[Corpus, Corpus]:
    """Into the target languages and the listed ones, which do not even train a recognizer."""
    present = {u.language for u in corpus.utterances}
    if absent := [name for name in listed if name not in present]:
        raise InputError(f"the corpus has no '{absent[0]}'. {suggest(absent[0], present)}")
    return (
        replace(corpus, utterances=[u for u in corpus.utterances if u.language not in listed]),
        replace(
            corpus, utterances=[u for u in corpus.utterances if u.language in listed], notes=[]
        ),
    )


def _as_out_of_set(corpus: Corpus, main: Corpus) -> Corpus:
    """Less any target language. Its ids are marked, as they may be the main corpus's too."""
    targets = {u.language.casefold() for u in main.utterances if u.split != "recognizer"}
    utterances = [
        replace(u, id=id_out_of_set(u.id))
        for u in corpus.utterances
        if u.language.casefold() not in targets
    ]
    known = sorted({u.language for u in corpus.utterances if u.language.casefold() in targets})
    notes = [f"Left out, as they are target languages: {some(known)}."] if known else []
    return replace(corpus, utterances=utterances, notes=notes)


def _without_attributes(corpus: Corpus) -> Corpus:
    return replace(corpus, utterances=without_attributes(corpus.utterances))


def _key(reader: Stage) -> str:
    return fingerprint(reader.written())


def _readers(stage: Stage) -> dict[str, Stage]:
    return {key: value for key, value in stage.options.items() if isinstance(value, Stage)}


def _with_one_spelling(loaded: list[tuple[Corpus, Stage]]) -> list[Corpus]:
    """`Ann` in a later corpus is the `ann` of an earlier one, unless either takes names exactly."""
    if len(loaded) == 1:
        return [corpus for corpus, _ in loaded]
    spellings: dict[str, str] = {}
    corpora = []
    for corpus, reader in loaded:
        if reader.options.get("exact_speakers"):
            corpora.append(corpus)
            continue
        plain = {name: plain_name(name) for name in {u.speaker for u in corpus.utterances} if name}
        earlier = {name: spellings[key] for name, key in plain.items() if key in spellings}
        utterances = [
            replace(u, speaker=earlier[u.speaker]) if u.speaker in earlier else u
            for u in corpus.utterances
        ]
        corpora.append(replace(corpus, utterances=utterances))
        spellings = {key: name for name, key in sorted(plain.items())} | spellings
    return corpora


def _with_left_out_noted(corpus: Corpus, languages: Sequence[str] | None) -> Corpus:
    totals = {
        what: sum(counts.get(language, 0) for language in languages or counts)
        for what, counts in corpus.left_out.items()
    }
    notes = [f"Left out: {total:,} {what}." for what, total in totals.items() if total]
    return replace(corpus, notes=corpus.notes + notes)


def _with_test_set(corpus: Corpus, other: Corpus) -> Corpus:
    taken = {u.id for u in other.utterances}
    kept: list[Utterance] = [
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
