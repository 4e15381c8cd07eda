"""A recording and its copies, whether declared or found by sound, as one family."""

from collections import Counter
from dataclasses import replace

from harness.data.corpus import Corpus, Utterance


def link_declared_copies(corpora: list[Corpus]) -> list[Corpus]:
    """Give a copy that a reader named the `source` of its original, whatever the sound says.

    Utterances that have the same array in a named stream are copies too.
    """
    if not any(u.copy_of or _arrays(u) for corpus in corpora for u in corpus.utterances):
        return corpora
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet()
    for n, corpus in enumerate(corpora):
        for u in corpus.utterances:
            names = [f"{n} {u.id}", f"{n} {u.copy_of or u.id}", *filter(None, [u.source])]
            for name in names + _arrays(u):
                linked.add(name)
                linked.merge(name, names[0])

    sizes = Counter(
        linked[f"{n} {u.id}"] for n, corpus in enumerate(corpora) for u in corpus.utterances
    )

    def with_sources(n: int, corpus: Corpus) -> Corpus:
        ids, utterances = {u.id for u in corpus.utterances}, []
        for u in corpus.utterances:
            source = linked[f"{n} {u.id}"]
            if u.copy_of or u.source or sizes[source] > 1:
                # Where the original is absent, its copies are all that there is to score.
                u = replace(u, source=source, copy_of=u.copy_of if u.copy_of in ids else None)
            utterances.append(u)
        return replace(corpus, utterances=utterances)

    return [with_sources(n, corpus) for n, corpus in enumerate(corpora)]


def _arrays(utterance: Utterance) -> list[str]:
    return [
        s.features_fingerprint
        for s in utterance.streams.values()
        if s.features and not s.is_constant
    ]


def with_shared_groups(corpus: Corpus) -> Corpus:
    """Speakers or recordings that share a copy are one group, as their errors are not independent."""
    if not any(u.source for u in corpus.utterances):
        return corpus
    from scipy.cluster.hierarchy import DisjointSet

    linked, first = DisjointSet(), dict[str, str]()
    for u in corpus.utterances:
        if u.source:
            linked.add(u.group)
            linked.merge(u.group, first.setdefault(u.source, u.group))
    leader = {group: min(some) for some in linked.subsets() if len(some) > 1 for group in some}
    utterances = [
        replace(u, shared_group=leader[u.group]) if u.group in leader else u
        for u in corpus.utterances
    ]
    return replace(corpus, utterances=utterances)
