"""The names by which corpora mark their splits."""

import re
from collections import Counter
from dataclasses import replace

from harness import Split, Utterance

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLITS_ON_DISC: dict[str, Split] = SPLITS | {"eval": "test", "evaluation": "test"}


def split_in(name: str) -> Split | None:
    """The split that a word of the name gives, as in `cuts_dev-clean.jsonl`; the last, of several."""
    words = reversed(re.findall(r"[a-z]+", name.lower()))
    return next((SPLITS_ON_DISC[word] for word in words if word in SPLITS_ON_DISC), None)


def with_distinct_ids(utterances: list[Utterance]) -> list[Utterance]:
    """Splits that lie in separate files may each number their utterances from 1."""
    counts = Counter(id for id, _ in {(u.id, u.split) for u in utterances})
    if max(counts.values(), default=1) == 1:
        return utterances
    return [
        replace(u, id=f"{u.split}/{u.id}", copy_of=u.copy_of and f"{u.split}/{u.copy_of}")
        if u.split
        else u
        for u in utterances
    ]
