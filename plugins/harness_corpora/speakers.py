"""Who speaks each utterance. The splits keep speakers apart only as well as their names do."""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Corpus, Utterance, is_placeholder, plain_name
from harness_corpora.copies import with_originals

_FEWEST_LONE = 10
"""Fewer utterances than this may well have a speaker each."""


@dataclass(frozen=True, kw_only=True)
class SpeakerOptions:
    exact_speakers: bool = False
    """Take speakers' names as written: `ann` and `Ann` are two people, and `unknown` is one."""


@dataclass(frozen=True, kw_only=True)
class CopyOptions(SpeakerOptions):
    copies_by_name: bool = True
    """Take ids such as `sp0.9-u` and `u_sp0.9` for altered copies of `u`."""


def with_copies_and_speakers(
    corpus: Corpus, options: CopyOptions, where: Path, exact: Container[str] = ()
) -> Corpus:
    """`with_checked_speakers`, once each altered copy has its original's speaker."""
    utterances = with_originals(corpus.utterances, options.copies_by_name)
    return with_checked_speakers(replace(corpus, utterances=utterances), options, where, exact)


def with_checked_speakers(
    corpus: Corpus, options: SpeakerOptions, where: Path, exact: Container[str] = ()
) -> Corpus:
    """Placeholders become no speaker, and a speaker who is spelt in two ways becomes a problem.

    The names in `exact` are known to be case-sensitive.
    """
    if options.exact_speakers:
        return corpus
    corpus = _with_lone_speakers_checked(corpus)
    examples = {u.speaker: u.id for u in reversed(corpus.utterances) if u.speaker}
    placeholders = {name for name in examples if is_placeholder(name)}
    spellings = defaultdict(list)
    for name in sorted(examples.keys() - placeholders):
        if name not in exact:
            spellings[plain_name(name)].append(name)
    problems = [
        f"{where}: one speaker is spelt in {len(names)} ways: "
        + ", ".join(f"'{name}' (in '{examples[name]}')" for name in names)
        + ". If they are different people, set the corpus option `exact_speakers: true`"
        for names in spellings.values()
        if len(names) > 1
    ]
    notes = []
    if placeholders:
        notes.append(
            "These were taken to mean that the speaker is not known: "
            f"{', '.join(map(repr, sorted(placeholders)))}. `exact_speakers: true` makes them names."
        )

    def known(u: Utterance) -> Utterance:
        return replace(u, speaker=None) if u.speaker in placeholders else u

    return replace(
        corpus,
        utterances=[known(u) for u in corpus.utterances],
        notes=corpus.notes + notes,
        problems=corpus.problems + problems,
    )


def _with_lone_speakers_checked(corpus: Corpus) -> Corpus:
    """The name of a speaker with one utterance may be the utterance's own, and no one's."""
    named = [u for u in corpus.utterances if u.speaker and not u.copy_of]
    if len(named) < _FEWEST_LONE:
        return corpus
    if made_up := _named_after_utterances(named):
        note = (
            f"The speakers of {len(made_up):,} utterances were taken as not known, as each name,"
            f" such as '{min(made_up)}', only repeats that of one utterance or its file."
            " `exact_speakers: true` says that they are all different people."
        )
        utterances = [
            replace(u, speaker=None) if u.speaker in made_up else u for u in corpus.utterances
        ]
        return replace(corpus, utterances=utterances, notes=[*corpus.notes, note])
    if len({u.speaker for u in named}) == len(named):
        note = "No speaker has two utterances. Check that the names are people's, and not rows'."
        return replace(corpus, notes=[*corpus.notes, note])
    return corpus


def _named_after_utterances(named: list[Utterance]) -> set[str]:
    """The speakers of one utterance whose names follow a common pattern, such as `spk_<id>`."""
    spoken, sizes = Counter(u.speaker for u in named), Counter(u.language for u in named)
    lone: dict[tuple[str, str], list[str]] = defaultdict(list)
    others, in_corpus = Counter[tuple[str, str]](), Counter[str]()
    for u in named:
        for pattern in _patterns(u):
            if u.speaker and spoken[u.speaker] == 1:
                lone[u.language, pattern].append(u.speaker)
                in_corpus[pattern] += 1
            else:
                others[u.language, pattern] += 1
    return {
        speaker
        for (language, pattern), speakers in lone.items()
        if in_corpus[pattern] >= _FEWEST_LONE or len(speakers) > max(sizes[language] / 2, 1)
        # Where speakers of several utterances follow it too, the files are named after people.
        if len(speakers) > others[language, pattern]
        for speaker in speakers
    }


def _patterns(u: Utterance) -> set[str]:
    """The speaker's name with `*` where it has the utterance's id or the name of its file."""
    arrays = (stream.features for stream in u.every_stream if stream.features)
    file = u.audio.path if u.audio else next(arrays, None)
    id = re.sub(r"\.[^\W\d]\w{1,3}$", "", u.id)
    speaker, *names = (
        re.sub(r"[\W_]+", "_", name.casefold())
        for name in (u.speaker or "", id, id.rpartition("/")[2], file.stem if file else "")
    )
    splits = (speaker.partition(name) for name in names if name)
    return {f"{before.rstrip('0')}*{after}" for before, found, after in splits if found}
