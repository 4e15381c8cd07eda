"""Several runs as one: all their systems, measured afresh on the trials that they share."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from harness.data.errors import InputError
from harness.data.words import counted, some
from harness.runs.evaluation import evaluate, resampled
from harness.runs.results import Audit, DecodedPhones, Run, Trials
from harness.runs.run_folder import read_run

SAME_LENGTH = 0.1
"""Seconds. Two codecs may decode one recording to lengths this far apart."""
_ROW_NUMBER = re.compile(r"row-\d+")
"""An id that only gives a row's place in its table, as runs of the first release may have."""


def read_runs(folders: Sequence[Path]) -> Run:
    """One folder's run, or the comparison of several."""
    runs = [read_run(folder) for folder in folders]
    if len(runs) == 1:
        return runs[0]
    paths = [folder.resolve() for folder in folders]
    labels = [path.name for path in paths]
    if len(set(labels)) < len(labels):
        labels = [f"{path.parent.name}/{path.name}" for path in paths]
    if len(set(labels)) < len(labels):
        labels = [f"{path.name} #{number}" for number, path in enumerate(paths, start=1)]
    return combine(dict(zip(labels, runs, strict=True)))


def combine(runs: dict[str, Run]) -> Run:
    """If any of the runs is dev-only, they are compared on dev."""
    each = [run.results for run in runs.values()]
    on_dev = any(run.test is None for run in runs.values())
    trials = {label: run.dev if on_dev else run.trials for label, run in runs.items()}
    languages = [
        name for name in each[0].corpus.languages if all(name in r.corpus.languages for r in each)
    ]
    if len(languages) < 2:
        raise InputError(
            "The runs have no trials in common: they share fewer than two languages. "
            + " ".join(f"{k} has {some(run.results.corpus.languages)}." for k, run in runs.items())
        )
    rows, notes = _common_rows(runs, trials)
    conditions, about_conditions = _common_conditions(trials, rows)
    notes += _contrasts(runs, trials, languages) + about_conditions
    if on_dev and any(run.test for run in runs.values()):
        notes.append("Not every run scored test, so they are compared on dev.")

    clash = max(Counter(system.name for r in each for system in r.systems).values()) > 1
    systems, published = [], []
    scores: dict[str, np.ndarray] = {}
    phones: dict[str, list[DecodedPhones]] = {}
    for label, run in runs.items():
        own, at = trials[label], rows[label]
        names = {s.name: f"{s.name} ({label})" if clash else s.name for s in run.results.systems}
        columns = [run.results.corpus.languages.index(name) for name in languages]
        scores |= {names[name]: matrix[np.ix_(at, columns)] for name, matrix in own.scores.items()}
        phones |= {names[name]: [heard[i] for i in at] for name, heard in own.phones.items()}
        for system in run.results.systems:
            name = names[system.name]
            if name not in scores and not system.failure:
                notes.append(f"{name} has no dev scores, and is left out.")
                continue
            ties = int((np.ptp(scores[name], axis=1) == 0).sum()) if name in scores else 0
            members = [names.get(member, member) for member in system.members]
            systems.append(replace(system, name=name, members=members, ties=ties))
        published += [
            claim.model_copy(update={"better": names[claim.better], "worse": names[claim.worse]})
            for claim in run.results.published
            if {claim.better, claim.worse} <= names.keys()
        ]
        if not clash:
            notes.append(f"From {label}: {some(list(names))}.")

    # The run that knows the most speakers says what the bootstrap draws.
    label = max(runs, key=lambda label: sum(bool(trials[label].speakers[i]) for i in rows[label]))
    own, at, spelt = trials[label], rows[label], runs[label].results.corpus.languages
    common = Trials(
        ids=[own.ids[i] for i in at],
        truth=np.array([languages.index(spelt[own.truth[i]]) for i in at]),
        speakers=[own.speakers[i] for i in at],
        groups=[own.groups[i] for i in at],
        seconds=[own.seconds[i] for i in at],
        folds=[own.folds[i] for i in at],
        conditions=conditions,
        scores=scores,
        phones=phones,
    )
    synthetic = any(r.corpus.synthetic for r in each)
    measured, differences = evaluate(common, languages, synthetic)
    corpora = " and ".join(dict.fromkeys(r.corpus.name for r in each))
    results = replace(
        each[0],
        name=" vs ".join(runs),
        corpus=replace(each[0].corpus, name=corpora, synthetic=synthetic, languages=languages),
        scored="dev" if on_dev else "test",
        limit=min((r.limit for r in each if r.limit is not None), default=None),
        conditions=list(conditions),
        resampled=resampled(common),
        results=measured,
        differences=differences,
        published=published,
        systems=systems,
        audit=_worst_audit([r.audit for r in each]),
        comparison=notes,
    )
    return Run(results, {}, common, None if on_dev else common, compared=runs)


def _common_rows(
    runs: dict[str, Run], trials: dict[str, Trials]
) -> tuple[dict[str, list[int]], list[str]]:
    """Each run's rows for the utterances that are the same in all of them."""
    row_of = {label: {id: i for i, id in enumerate(own.ids)} for label, own in trials.items()}
    shared = sorted(set.intersection(*map(set, row_of.values())))
    kept, unlike = [], []
    for id in shared:
        found = [(runs[label], own, row_of[label][id]) for label, own in trials.items()]
        spoken = {run.results.corpus.languages[own.truth[i]] for run, own, i in found}
        lengths = [seconds for _, own, i in found if (seconds := own.seconds[i]) is not None]
        moved = _ROW_NUMBER.match(id) and not _same_phones([(own, i) for _, own, i in found])
        if moved or len(spoken) > 1 or (lengths and np.ptp(lengths) > SAME_LENGTH):
            unlike.append(id)
        else:
            kept.append(id)
    # Where most namesakes differ, the rest agree only by chance.
    if len(kept) <= len(unlike):
        cause = (
            f"{len(unlike):,} of the {len(shared):,} ids that they share differ in language, length or phones"
            if shared
            else "no utterance id was scored by all of them"
        )
        raise InputError(
            f"The runs have no trials in common: {cause}. Compare runs on one corpus, with the"
            " same splits."
        )
    sizes = ", ".join(f"{len(own.ids):,} in {label}" for label, own in trials.items())
    notes = [f"Compared on {counted(len(kept), 'common utterance')}, of {sizes}."]
    if unlike:
        notes.append(
            f"Left out, as their language, length or phones differ between runs: {some(unlike, 5)}."
        )
    return {label: [row_of[label][id] for id in kept] for label in runs}, notes


def _same_phones(rows: list[tuple[Trials, int]]) -> bool:
    """Whether one string of phones was heard in every run."""
    heard = [{phones[i].symbols for phones in own.phones.values()} for own, i in rows]
    return bool(set.intersection(*heard))


def _worst_audit(audits: list[Audit]) -> Audit:
    """One that has the marks of them all."""
    thinned = [audit for audit in audits if audit.thinned]
    return replace(
        audits[0],
        without_speaker=max(audit.without_speaker for audit in audits),
        heard={language: a.heard[language] for a in thinned for language in a.thinned},
        thin_conditions={"any": [language for audit in thinned for language in audit.thinned]},
    )


def _common_conditions(
    trials: dict[str, Trials], rows: dict[str, list[int]]
) -> tuple[dict[str, np.ndarray], list[str]]:
    conditions, notes = {}, []
    for name in dict.fromkeys(name for own in trials.values() for name in own.conditions):
        if lacking := [label for label, own in trials.items() if name not in own.conditions]:
            notes.append(
                f"The conditions differ: {name} is not in {some(lacking)}, and is left out."
            )
            continue
        masks = np.array([own.conditions[name][rows[label]] for label, own in trials.items()])
        conditions[name] = np.logical_and.reduce(masks)
        if (masks != masks[0]).any():
            notes.append(f"The conditions differ: {name} keeps only what every run puts in it.")
    if not conditions:
        conditions["common"] = np.ones(len(next(iter(rows.values()))), bool)
    return conditions, notes


def _contrasts(runs: dict[str, Run], trials: dict[str, Trials], languages: list[str]) -> list[str]:
    corpora = {label: run.results.corpus for label, run in runs.items()}
    notes = []
    if len({corpus.fingerprint for corpus in corpora.values()}) > 1:
        sizes = "; ".join(
            f"{label} read {counted(sum(corpus.utterances.values()), 'utterance')} of {corpus.name}"
            for label, corpus in corpora.items()
        )
        notes.append(f"The corpora differ in content: {sizes}.")
    if len({_learnt_from(run) for run in runs.values()}) > 1:
        notes.append("The splits differ, so the systems may not have learnt from the same data.")
    elif len({_whole_ids(own) for own in trials.values()}) > 1:
        notes.append("The runs were not tested on all the same utterances.")
    if not notes:
        notes.append("The runs have the same corpus and the same splits.")
    for label, corpus in corpora.items():
        if extra := [name for name in corpus.languages if name not in languages]:
            notes.append(f"The languages differ: {label} also has {some(extra)}, left out here.")
    return notes


def _learnt_from(run: Run) -> object:
    """What a run's folder shows of train and dev, whatever their sound."""
    corpus = run.results.corpus
    return tuple((name, n["train"]) for name, n in corpus.by_language.items()), _whole_ids(run.dev)


def _whole_ids(trials: Trials) -> frozenset[tuple[str, int]]:
    """Each with its fold."""
    return frozenset(compress(zip(trials.ids, trials.folds, strict=True), trials.whole))
