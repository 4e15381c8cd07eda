"""`harness score`: the metrics of another toolkit's scores."""

from pathlib import Path

import click


@click.command()
@click.argument("scores", type=click.Path(path_type=Path))
@click.option(
    "--key", required=True, type=click.Path(path_type=Path), help="Each utterance's language."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def score(scores: Path, key: Path, as_json: bool) -> None:
    """Measure SCORES, natural-log likelihoods, as they stand.

    SCORES is a table with `id` and a column per language, or `language utterance score` lines.
    """
    from rich.console import Console

    from harness.cli.console import complain, print_json
    from harness.report import tables, text, wording
    from harness.runs.evaluation import evaluate, outside_trials, resampled

    trials, languages, unlisted = outside_trials(scores, key)
    synthetic = all(id.startswith("synthetic-") for id in trials.ids)
    rows, _ = evaluate(trials, languages, synthetic)
    if unlisted:
        complain(
            f"Left out, as the key lacks them: {wording.counted(unlisted, 'scored utterance')}."
        )
    if extra := [name for column, name in enumerate(languages) if column not in trials.truth]:
        complain(
            f"Taken as languages, though the key has no utterance in them: {', '.join(extra)}."
        )
    if as_json:
        print_json(rows)
        return
    title = (
        f"{len(trials.ids):,} utterances in {len(languages)} languages" + " (SYNTHETIC)" * synthetic
    )
    notes = [
        f"The 95% interval is by bootstrap over {resampled(trials)}.",
        *wording.row_cautions(rows),
    ]
    text.print_table(Console(), tables.metrics_table(rows, title))
    text.print_list(Console(), "Notes", notes)
