"""Splits and folds that keep speakers and recordings apart. They never depend on the seed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from harness.data.corpus import Split, Utterance
from harness.data.fingerprint import fingerprint
from harness.protocol.audit import RecordingIndex, time_range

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
    """The rows that share a speaker or a sound, largest group first.

    Groups of one size are ordered by their speakers' names, or else by their ids. So the signals
    have no say, and the same rows get the same splits with other phones or in another codec.
    """
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(map(_owner, utterances))
    recordings, first_copy = RecordingIndex(), dict[str, str]()
    for u in sorted(utterances, key=time_range):
        for other in recordings.shared_with(u):
            linked.merge(_owner(u), _owner(other))
        recordings.add(u)
        if u.source:
            linked.merge(_owner(u), first_copy.setdefault(u.source, _owner(u)))
    groups = defaultdict(list)
    for row, u in enumerate(utterances):
        groups[linked[_owner(u)]].append(row)

    def order(rows: list[int]) -> tuple[int, str]:
        name = min(utterances[row].speaker or utterances[row].id for row in rows)
        return -len(rows), fingerprint(name)

    return sorted(groups.values(), key=order)


def _owner(utterance: Utterance) -> str:
    """Its speaker, or else what it shares with its duplicates. Two people may say the same few phones."""
    has_sound = utterance.recording and not utterance.silent
    if utterance.speaker or has_sound or utterance.telling_symbols:
        return utterance.group
    return f"id {utterance.id}"


def rotate(utterances: list[Utterance], count: int) -> tuple[list[list[Utterance]], list[str]]:
    """In fold k, part k is test, the next part is dev, and the rest are train. And a note."""
    parts = deal(utterances, lambda _: [1.0] * count)
    folds = []
    for k in range(count):
        roles: dict[int, Split] = {k: "test", (k + 1) % count: "dev"}
        splits = [roles.get(part, "train") for part in parts]
        folds.append([replace(u, split=s) for u, s in zip(utterances, splits, strict=True)])
    kind = "speaker-disjoint folds" if all(u.speaker for u in utterances) else "folds"
    return folds, [f"Test scores are pooled over {count} {kind}."]


def complete_splits(
    utterances: list[Utterance], splits: Sequence[Split] = ("train", "dev", "test")
) -> tuple[list[Utterance], list[str]]:
    """Give every utterance one of the splits, and a note if any was made. Given dev and test stand."""
    utterances = _following_given(utterances)
    given = {(u.language, u.split) for u in utterances}
    nowhere = set(splits) - {split for _, split in given}

    def is_dealt(language: str, split: Split) -> bool:
        """A language with blank rows gets each split that it lacks; any gets those that all lack."""
        lacks = (language, None) in given and (language, split) not in given
        return split == "train" or split in nowhere or lacks

    def shares(language: str) -> list[float]:
        return [SHARES[split] if is_dealt(language, split) else 0 for split in splits]

    pool = [u for u in utterances if u.split is None or (u.split == "train" and nowhere)]
    if not pool:
        return utterances, []
    made = {
        u.id: replace(u, split=splits[p]) for u, p in zip(pool, deal(pool, shares), strict=True)
    }
    used = [split for split in splits if any(u.split == split for u in made.values())]
    how = "dealt by speaker" if all(u.speaker for u in pool) else "dealt"
    note = (
        f"The corpus does not give every split, so {len(pool):,} utterances were {how}"
        f" into {', '.join(used)}."
    )
    return [made.get(u.id, u) for u in utterances], [note]


def _following_given(utterances: list[Utterance]) -> list[Utterance]:
    """An utterance with no split takes that of its speaker or its recording, if they have one."""
    if len({bool(u.split) for u in utterances}) < 2:
        return utterances
    followed = list(utterances)
    for rows in _inseparable(utterances):
        split = max(filter(None, (utterances[row].split for row in rows)), default=None)
        for row in rows:
            followed[row] = replace(utterances[row], split=utterances[row].split or split)
    return followed


def share_of_speakers(utterances: list[Utterance], share: float) -> list[Utterance]:
    """This share of each language's speakers, rounded up. A larger share holds every smaller one."""
    ranks = _ranks(utterances)
    return [u for u in utterances if ranks[u.group] < share]


def half_of_speakers(utterances: list[Utterance]) -> frozenset[str]:
    """Every other speaker by rank, with a quarter to three quarters of each language's."""
    ranks = _ranks(utterances)
    half = set(sorted(ranks, key=ranks.__getitem__)[::2])
    for number, own in enumerate(_speakers_by_language(utterances)):
        # Languages with about as many speakers take turns, so one may have had every turn.
        if len(own) > 1 and not 1 / 4 <= len(half.intersection(own)) / len(own) <= 3 / 4:
            half = half.difference(own).union(own[number % 2 :: 2])
    return frozenset(half)


def _ranks(utterances: list[Utterance]) -> dict[str, float]:
    """Where each speaker stands in a fixed shuffle of their language's speakers, from 0 to 1."""
    ranks: dict[str, float] = {}
    for names in _speakers_by_language(utterances):
        for position, name in enumerate(names):
            ranks[name] = min(ranks.get(name, 1), position / len(names))
    return ranks


def _speakers_by_language(utterances: list[Utterance]) -> list[list[str]]:
    """Each language's, in a fixed shuffle."""
    speakers = defaultdict(set)
    for u in utterances:
        speakers[u.language].add(u.group)
    return [sorted(own, key=partial(fingerprint, "rank")) for _, own in sorted(speakers.items())]
