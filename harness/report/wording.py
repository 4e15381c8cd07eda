"""The sentences that every view says of a run."""

from harness.results import Difference, Results, Row

SIGNIFICANT = 0.05
EER_DEFINITION = (
    "EER is where the convex hull of the ROC crosses Pmiss = Pfa, pooled over all trials."
)


def percent(rate: float | None, digits: int = 1) -> str:
    return "–" if rate is None else f"{100 * rate:.{digits}f}"


def interval(low: float | None, high: float | None) -> str:
    return "unbounded" if low is None or high is None else f"{percent(low)} to {percent(high)}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def marks(results: Results) -> dict[str, str]:
    """What keeps the figures from being quoted as they stand: a short tag, and its sentence."""
    found = {}
    if results.corpus.synthetic:
        found["SYNTHETIC"] = (
            "The speech is generated. These figures say nothing about any real corpus."
        )
    if results.scored == "dev":
        found["DEV ONLY"] = (
            "Dev also chose the options and the calibration, so these figures flatter."
        )
    if results.limit is not None:
        found["SMOKE RUN"] = (
            f"At most {results.limit} utterances a language were used for each split."
        )
    if given := [system.name for system in results.systems if not system.automatic]:
        found["NOT AUTOMATIC"] = (
            f"The corpus's own phone transcriptions are the input of: {', '.join(given)}."
        )
    return found


def marked(title: str, results: Results) -> str:
    """A title that carries the marks, so that a table or a figure keeps them when copied alone."""
    return f"{title} ({', '.join(marks(results))})" if marks(results) else title


def verdicts(results: Results) -> dict[str, list[str]]:
    """For each condition, how the best system compares with each of the others."""
    found = {}
    for condition in results.conditions:
        best = row.system if (row := results.best(condition)) else None
        if pairs := [
            d for d in results.differences if (d.condition, d.better) == (condition, best)
        ]:
            found[condition] = [_verdict(pair) for pair in pairs]
    return found


def _verdict(pair: Difference) -> str:
    if not pair.difference:
        return f"{pair.better} and {pair.worse} have the same EER."
    size = f"{percent(pair.difference)} points ({percent(pair.reduction, 0)}%)"
    p = f"p {p_value(pair.p_holm)}" if pair.p_holm < 0.001 else f"p = {p_value(pair.p_holm)}"
    if pair.p_holm < SIGNIFICANT:
        return f"{pair.better} beats {pair.worse} by {size}: significant, {p}."
    return f"{pair.better} leads {pair.worse} by {size}: not significant, {p}."


def row_cautions(rows: list[Row]) -> list[str]:
    found = []
    for condition, row in {row.condition: row for row in rows}.items():
        absent = [language for language, metrics in row.languages.items() if metrics is None]
        if not row.utterances:
            found.append(f"{condition}: no utterance is in this condition.")
        elif absent:
            found.append(f"{condition}: no utterance in {some(absent)}.")
    return found + [
        f"{row.system}, {row.condition}: the scores look inverted; higher should mean likelier."
        for row in rows
        if row.inverted
    ]


def cautions(results: Results) -> list[str]:
    """What a reader of the EER table must know about its rows and columns."""
    by_count: dict[int, list[str]] = {}
    for system in results.systems:
        by_count.setdefault(system.ties, []).append(system.name)
    return row_cautions(results.results) + [
        f"{count:,} of the utterances gave {some(names)} nothing to go on, such as no sound or"
        " too few phones. They stay in the trials, as ties."
        for count, names in by_count.items()
        if count
    ]


def some(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
