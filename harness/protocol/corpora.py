"""The corpora of a suite: its own, one to test on, and those that front-ends' options name."""

from collections.abc import Sequence
from dataclasses import replace

from harness.config.suite import Suite
from harness.data.corpus import Corpus, Utterance, without_attributes
from harness.data.fingerprint import fingerprint
from harness.engine.cache import Cache
from harness.files.speaker_columns import plain_name
from harness.protocol.copies import link_copies
from harness.protocol.families import link_declared_copies, with_shared_groups
from harness.protocol.loading import load_corpus
from harness.stages.stage import Stage


def load_corpora(suite: Suite, cache: Cache, limit: int | None) -> tuple[Corpus, dict[str, Corpus]]:
    """The corpus to train and test on, and the others by their readers' keys. Copies are linked."""
    languages, folds = suite.settings.languages, suite.settings.folds
    own = [load_corpus(suite.corpus, cache, languages, limit, folds)]
    if suite.test_corpus:
        own.append(load_corpus(suite.test_corpus, cache, languages, limit, for_test=True))
    readers = {_key(r): r for stage in suite.front_ends for r in _readers(stage).values()}
    others = [load_corpus(reader, cache, limit=limit) for reader in readers.values()]
    loaded = zip(
        own + others,
        [suite.corpus, *filter(None, [suite.test_corpus]), *readers.values()],
        strict=True,
    )
    corpus, *rest = link_declared_copies(link_copies(_with_one_spelling(list(loaded)), cache))
    corpus = _with_left_out_noted(corpus, languages)
    if suite.test_corpus:
        corpus = _with_test_set(corpus, _with_left_out_noted(rest.pop(0), languages))
    plain = [replace(other, utterances=without_attributes(other.utterances)) for other in rest]
    return with_shared_groups(corpus), dict(zip(readers, plain, strict=True))


def with_corpora(stage: Stage, corpora: dict[str, Corpus]) -> Stage:
    """The stage with a `Corpus` for each option that names a reader."""
    read = {option: corpora[_key(reader)] for option, reader in _readers(stage).items()}
    return replace(stage, options={**stage.options, **read})


def _key(reader: Stage) -> str:
    return fingerprint(reader.written())


def _readers(stage: Stage) -> dict[str, Stage]:
    return {key: value for key, value in stage.options.items() if isinstance(value, Stage)}


def _with_one_spelling(loaded: list[tuple[Corpus, Stage]]) -> list[Corpus]:
    """`Ann` in a later corpus is the `ann` of an earlier one, unless a reader takes names exactly."""
    if len(loaded) == 1 or any(reader.options.get("exact_speakers") for _, reader in loaded):
        return [corpus for corpus, _ in loaded]
    spellings: dict[str, str] = {}
    corpora = []
    for corpus, _ in loaded:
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
