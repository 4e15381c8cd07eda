"""The corpora of a suite: its own, one to test on, and those that front-ends' options name."""

from collections.abc import Sequence
from dataclasses import replace

from harness.config.suite import Suite
from harness.data.corpus import Corpus, Utterance, without_attributes
from harness.data.fingerprint import fingerprint
from harness.engine.cache import Cache
from harness.protocol.copies import link_copies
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
    corpus, *rest = _link_declared_copies(link_copies(own + others, cache))
    corpus = _with_left_out_noted(corpus, languages)
    if suite.test_corpus:
        corpus = _with_test_set(corpus, _with_left_out_noted(rest.pop(0), languages))
    plain = [replace(other, utterances=without_attributes(other.utterances)) for other in rest]
    return corpus, dict(zip(readers, plain, strict=True))


def with_corpora(stage: Stage, corpora: dict[str, Corpus]) -> Stage:
    """The stage with a `Corpus` for each option that names a reader."""
    read = {option: corpora[_key(reader)] for option, reader in _readers(stage).items()}
    return replace(stage, options={**stage.options, **read})


def _key(reader: Stage) -> str:
    return fingerprint(reader.written())


def _readers(stage: Stage) -> dict[str, Stage]:
    return {key: value for key, value in stage.options.items() if isinstance(value, Stage)}


def _link_declared_copies(corpora: list[Corpus]) -> list[Corpus]:
    """Give a copy that a reader named the `source` of its original, whatever the sound says."""
    if not any(u.copy_of for corpus in corpora for u in corpus.utterances):
        return corpora
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet()
    for n, corpus in enumerate(corpora):
        for u in corpus.utterances:
            names = [f"{n} {u.id}", f"{n} {u.copy_of or u.id}", *filter(None, [u.source])]
            for name in names:
                linked.add(name)
                linked.merge(name, names[0])

    def with_sources(n: int, corpus: Corpus) -> Corpus:
        ids, utterances = {u.id for u in corpus.utterances}, []
        for u in corpus.utterances:
            if linked.subset_size(name := f"{n} {u.id}") > 1:
                # Where the original is absent, its copies are all that there is to score.
                u = replace(u, source=linked[name], copy_of=u.copy_of if u.copy_of in ids else None)
            utterances.append(u)
        return replace(corpus, utterances=utterances)

    return [with_sources(n, corpus) for n, corpus in enumerate(corpora)]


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
