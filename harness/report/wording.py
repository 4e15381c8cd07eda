"""The sentences that every view says of a run."""

from collections import defaultdict

from harness.data.words import counted, some
from harness.report.audit import audit_marks
from harness.runs.results import Results, Run
from harness.runs.rows import Difference, ResultRow
from harness.runs.trial_ids import origin

SIGNIFICANT = 0.05
FEW_CONDITIONS = 3
"""Up to this many, a view goes through the conditions one by one."""


def percent(rate: float | None, digits: int = 1) -> str:
    return "–" if rate is None else f"{100 * rate:z.{digits}f}"


def interval(low: float | None, high: float | None) -> str:
    return "unbounded" if low is None or high is None else f"{percent(low)} to {percent(high)}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float) -> str:
    """Unspaced, so that it is never wrapped."""
    return "p<0.001" if p < 0.001 else f"p={p:.3f}"


def has_many_conditions(results: Results) -> bool:
    return len(results.conditions) > FEW_CONDITIONS


def condition_name(results: Results, condition: str) -> str:
    """With its corpus, if it has one of its own by another name."""
    corpus = results.corpus.other_corpora.get(condition, condition)
    return condition if corpus == condition else f"{condition} on {corpus}"


def title_in(title: str, conditions: list[str]) -> str:
    """A table of one condition names it in its title, and a table of several in each row."""
    return f"{title}, {conditions[0]}" if len(conditions) == 1 else title


def row_name(name: str, condition: str, conditions: list[str]) -> str:
    return name if len(conditions) == 1 else f"{condition}: {name}"


def system_names(results: Results) -> dict[str, str]:
    """As a verdict gives them."""
    names = {}
    for system in results.systems:
        applies = {"TEXT AS INPUT": system.reads_text, "UNCALIBRATED": system.uncalibrated}
        tags = ", ".join(tag for tag, cause in applies.items() if cause)
        names[system.name] = f"{system.name} ({tags})" if tags else system.name
    return names


def pair_of(results: Results, condition: str, better: str, worse: str) -> Difference | None:
    """None unless both have figures there, and rank in that order."""
    return next(
        (p for p in results.pairs(condition) if (p.better, p.worse) == (better, worse)), None
    )


def marks(results: Results) -> dict[str, str]:
    """What keeps the figures from being quoted as they stand: a short tag, and its sentence."""
    transcribed = [system.name for system in results.systems if not system.automatic]
    sentences = {
        "SYNTHETIC": "The speech is generated. These figures say nothing about any real corpus.",
        "DEV ONLY": "Dev also chose the options, so these figures may flatter.",
        "SMOKE RUN": f"Each split has at most {counted(results.limit or 0, 'utterance')} a language.",
        "NOT AUTOMATIC": (
            f"The corpus's own phone transcriptions are the input of: {', '.join(transcribed)}."
        ),
        "TEXT AS INPUT": (
            "The corpus's own text, a prompt or a person's transcript, is the input of:"
            f" {', '.join(given_text(results))}. Their figures do not measure recognition from speech."
        ),
        "UNCALIBRATED": (
            f"No dev scores were given on which to calibrate {some(_uncalibrated(results))}. A bias"
            " towards some languages stays in such scores, and can raise their EER a great deal."
        ),
        **audit_marks(results.audit),
    }
    return {mark: sentences[mark] for mark in results.marks}


def given_text(results: Results) -> list[str]:
    return [system.name for system in results.systems if system.reads_text]


def _uncalibrated(results: Results) -> list[str]:
    return [system.name for system in results.systems if system.uncalibrated]


def marked(title: str, results: Results) -> str:
    """A title that carries the marks, so that a table or a figure keeps them when copied alone."""
    return f"{title} ({', '.join(results.marks)})" if results.marks else title


def overview(run: Run) -> str:
    results, trials = run.results, run.trials
    counts = [
        counted(len(results.systems), "system"),
        counted(len(results.corpus.languages), "language"),
        counted(int((trials.whole & trials.known).sum()), f"{results.scored} utterance"),
    ]
    if unknown := int((trials.whole & ~trials.known).sum()):
        counts.append(counted(unknown, "out-of-set utterance"))
    if segments := int((~trials.whole).sum()):
        only_cut = not any(origin(id).condition for id in trials.ids)
        counts.append(counted(segments, "segment" if only_cut else "further trial"))
    if results.corpus.folds > 1:
        counts.append(f"pooled over {results.corpus.folds} folds")
    said = f"{', '.join(counts)}. Corpus: {results.corpus.name}."
    return " ".join([said, *about_protocol(results, results.conditions)])


def about_intervals(results: Results, kind: str = "95% intervals") -> str:
    return f"In brackets, {kind} by bootstrap over {results.resampled}."


def about_bars(results: Results, kind: str = "95% intervals") -> str:
    return f"The bars are {kind} by bootstrap over {results.resampled}."


def about_protocol(results: Results, conditions: list[str]) -> list[str]:
    """What a table of these conditions must say of how its figures came about."""
    said = about_training(results, conditions)
    if (count := len(results.seeds)) > 1:
        covered = "intervals and tests cover seeds and speakers"
        said.insert(0, f"Figures are means over {count} seeds; {covered}.")
    return said


def about_training(results: Results, conditions: list[str]) -> list[str]:
    others = results.corpus.other_corpora
    said = [_about_corpus(name, others[name]) for name in conditions if name in others]
    if results.refit:
        said.append("The test scores come from models trained on train and dev.")
    return said


def _about_corpus(condition: str, corpus: str) -> str:
    which = "" if corpus == condition else f", {corpus}"
    return f"The condition {condition} is scored on another corpus{which}."


def with_seeds(caption: str, results: Results) -> str:
    """The caption of a table with no intervals."""
    count = len(results.seeds)
    return f"{caption} Figures are means over {count} seeds.".strip() if count > 1 else caption


def of_first_seed(title: str, results: Results, differs: bool = True) -> str:
    """The title of what is drawn from the first seed alone, where another may give something else."""
    if not differs or all(len(row.eer_by_seed) < 2 for row in results.results):
        return title
    # Compared runs that differ in their seeds have no list of them.
    return f"{title}, seed {results.seeds[0]} only" if results.seeds else f"{title}, one seed only"


def row_cautions(rows: list[ResultRow]) -> list[str]:
    """Conditions of which the same is to be said share a sentence."""
    alike = defaultdict(list)
    by_size = {row.condition: row for row in sorted(rows, key=lambda row: row.utterances)}
    for condition in dict.fromkeys(row.condition for row in rows):
        row = by_size[condition]
        absent = [language for language, metrics in row.languages.items() if metrics is None]
        if not row.utterances:
            alike["no utterance is in this condition"].append(condition)
        elif absent:
            alike[f"no utterance in {some(absent)}"].append(condition)
    inverted = defaultdict(list)
    for row in rows:
        if row.inverted:
            inverted[row.system].append(row.condition)
    return [f"{', '.join(conditions)}: {said}." for said, conditions in alike.items()] + [
        f"{system}, {some(conditions)}: the scores look inverted; higher should mean likelier."
        for system, conditions in inverted.items()
    ]


def cautions(results: Results) -> list[str]:
    """What a reader of the main table must know about its rows and columns."""
    by_count: dict[int, list[str]] = {}
    for system in results.systems:
        by_count.setdefault(system.ties, []).append(system.name)
    return row_cautions(results.results) + [
        f"{count:,} of the utterances gave {some(names)} nothing to go on, such as no sound or"
        " too few phones. Such utterances stay in the trials, as ties."
        for count, names in by_count.items()
        if count
    ]
