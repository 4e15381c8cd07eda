"""Speaker-disjoint splits and folds. They depend on the corpus alone, never on the seed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from harness.data.corpus import Split, Utterance
from harness.data.fingerprint import fingerprint
from harness.protocol.audit import Sounds, stretch

SHARES: dict[Split, float] = {"train": 0.6, "dev": 0.2, "test": 0.2}


def deal(utterances: Sequence[Utterance], shares: Callable[[str], Sequence[float]]) -> list[int]:
    """Each utterance's part. A speaker goes whole to the part where their languages are scarcest.

    `shares` gives each part's share of a language.
    """
    names, language = np.unique([u.language for u in utterances], return_inverse=True)
    quota = np.array([shares(name) for name in names]).T * np.bincount(language)
    filled = np.where(quota > 0, 0.0, np.inf)
    parts = np.zeros(len(utterances), int)
    for rows in _inseparable(utterances):
        fullness = filled[:, language[rows]] / quota[:, language[rows]].clip(1e-9)
        parts[rows] = part = np.argmin(fullness.sum(axis=1).round(9))
        np.add.at(filled[part], language[rows], 1)
    return parts.tolist()


def _inseparable(utterances: Sequence[Utterance]) -> list[list[int]]:
    """The rows that share a speaker or a sound, largest group first."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(u.group for u in utterances)
    sounds = Sounds()
    for u in sorted(utterances, key=stretch):
        for other in sounds.shared_with(u):
            linked.merge(u.group, other.group)
        sounds.add(u)
    leader = {group: min(groups) for groups in linked.subsets() for group in groups}
    rows = defaultdict(list)
    for row, u in enumerate(utterances):
        rows[leader[u.group]].append(row)
    return [
        rows[name] for name in sorted(rows, key=lambda name: (-len(rows[name]), fingerprint(name)))
    ]


def complete_splits(utterances: list[Utterance]) -> tuple[list[Utterance], list[str]]:
    """Give every utterance a split, and a note if any was made. Given dev and test sets stand."""
    by_speaker = {u.group: u.split for u in utterances if u.split}
    utterances = [
        replace(u, split=by_speaker[u.group]) if not u.split and u.group in by_speaker else u
        for u in utterances
    ]
    given = {(u.language, u.split) for u in utterances}
    nowhere = set(SHARES) - {split for _, split in given}

    def shares(language: str) -> list[float]:
        """A language with blank rows gets each split that it lacks; any gets those that all lack."""
        return [
            share
            * (
                split in ("train", *nowhere)
                or ((language, None) in given and (language, split) not in given)
            )
            for split, share in SHARES.items()
        ]

    pool = [u for u in utterances if u.split is None or (u.split == "train" and nowhere)]
    if not pool:
        return utterances, []
    splits = list(SHARES)
    made = {
        u.id: replace(u, split=splits[p]) for u, p in zip(pool, deal(pool, shares), strict=True)
    }
    used = [split for split in splits if any(u.split == split for u in made.values())]
    note = (
        f"The corpus does not give every split, so {len(pool):,} utterances were dealt by speaker"
        f" into {', '.join(used)}."
    )
    return [made.get(u.id, u) for u in utterances], [note]
