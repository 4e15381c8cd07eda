"""Speaker-disjoint splits and folds. They depend on the corpus alone, never on the seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.corpus import Split, Utterance
from harness.fingerprint import digest

SHARES: dict[Split, float] = {"train": 0.6, "dev": 0.2, "test": 0.2}


def deal(utterances: Sequence[Utterance], shares: Sequence[float]) -> list[int]:
    """Each utterance's part. A speaker goes whole to the part where their languages are scarcest."""
    languages = {name: index for index, name in enumerate({u.language: 0 for u in utterances})}
    language = np.array([languages[u.language] for u in utterances], int)
    quota = np.outer(shares, np.bincount(language))
    filled = np.zeros(quota.shape, int)
    parts = np.zeros(len(utterances), int)
    for rows in _inseparable(utterances):
        part = np.argmin((filled[:, language[rows]] / quota[:, language[rows]]).sum(1).round(9))
        parts[rows] = part
        np.add.at(filled[part], language[rows], 1)
    return parts.tolist()


def _inseparable(utterances: Sequence[Utterance]) -> list[list[int]]:
    """The rows that share a speaker or a sound, largest group first."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(u.group for u in utterances)
    first_with_sound: dict[str, str] = {}
    for u in utterances:
        if u.recording and not u.silent:
            linked.merge(u.group, first_with_sound.setdefault(u.digest, u.group))
    leader = {group: min(groups) for groups in linked.subsets() for group in groups}
    rows = defaultdict(list)
    for row, u in enumerate(utterances):
        rows[leader[u.group]].append(row)
    return [rows[name] for name in sorted(rows, key=lambda name: (-len(rows[name]), digest(name)))]


def complete_splits(utterances: list[Utterance]) -> tuple[list[Utterance], list[str]]:
    """Give every utterance a split, and a note if any was made. Given dev and test sets stand."""
    by_speaker = {u.group: u.split for u in utterances if u.split}
    utterances = [
        replace(u, split=by_speaker[u.group]) if not u.split and u.group in by_speaker else u
        for u in utterances
    ]
    wanted = [split for split in SHARES if split == "train" or split not in by_speaker.values()]
    pool = [u for u in utterances if u.split is None]
    if not pool and wanted != ["train"]:
        pool = [u for u in utterances if u.split == "train"]
    if not pool:
        return utterances, []
    parts = deal(pool, [SHARES[split] for split in wanted])
    made = {u.id: replace(u, split=wanted[part]) for u, part in zip(pool, parts, strict=True)}
    note = (
        f"The corpus does not give every split, so {len(pool):,} utterances were dealt by speaker"
        f" into {', '.join(wanted)}."
    )
    return [made.get(u.id, u) for u in utterances], [note]
