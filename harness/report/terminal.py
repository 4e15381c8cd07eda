"""A run in the terminal. Users' text is printed as text, never as rich's markup."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.exhibits import ReportTable
from harness.report import tables, wording
from harness.results import Audit, CorpusInfo, Results

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object, style: str = "") -> Text:
    """Text with nothing in it that a terminal would obey."""
    return Text(_CONTROLS.sub(lambda found: repr(found[0])[1:-1], str(text)), style)


def print_table(console: Console, table: ReportTable) -> None:
    """A table that is too wide is printed in parts, each with the first column."""
    cells = [
        [plain(cell, "bold green" * str(cell).endswith(" *")) for cell in row] for row in table.rows
    ]
    widths = [
        max(
            [*(row[i].cell_len for row in cells), *(plain(word).cell_len for word in name.split())],
            default=0,
        )
        + 3
        for i, name in enumerate(table.columns)
    ]
    parts: list[list[int]] = [[0]]
    for column in range(1, len(widths)):
        if (
            len(parts[-1]) > 1
            and sum(widths[i] for i in parts[-1]) + widths[column] - 3 > console.width
        ):
            parts.append([0])
        parts[-1].append(column)

    console.print()
    console.print(plain(table.title, "bold"))
    for part in parts:
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for i in part:
            drawn.add_column(
                plain(table.columns[i]), overflow="fold", min_width=min(widths[i] - 3, 24)
            )
        for row in cells:
            drawn.add_row(*(row[i] for i in part))
        console.print(drawn)
    if table.caption:
        console.print(plain(table.caption, "dim"))


def print_list(console: Console, heading: str, lines: Iterable[str], style: str = "") -> None:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row("-", plain(line, style))
    if grid.row_count:
        console.print()
        console.print(plain(heading, "bold"))
        console.print(grid)


def print_corpus(console: Console, corpus: CorpusInfo, audit: Audit) -> None:
    print_table(console, tables.corpus_table(corpus))
    print_list(console, "Notes", corpus.notes)
    print_list(console, "Audit", tables.audit_findings(audit))


def print_results(console: Console, results: Results) -> None:
    notes = [note for system in results.systems for note in system.notes]
    print_list(console, "Notes", dict.fromkeys([*results.corpus.notes, *notes]))
    print_list(console, "Audit", tables.audit_findings(results.audit))
    if len(results.systems) == 1:  # nothing to compare it with, so there is room for detail
        for exhibit in results.systems[0].exhibits:
            if isinstance(exhibit, ReportTable):
                print_table(console, tables.exhibit_of(results, results.systems[0], exhibit))
        for row in results.results:
            if row.utterances:
                print_table(console, tables.errors_table(results, row))

    console.print()
    for tag, sentence in wording.marks(results).items():
        console.print(plain(f"{tag}: {sentence}", "bold yellow"))
    print_table(console, tables.eer_table(results))
    print_list(console, "Take care", wording.cautions(results), "yellow")
    for condition, sentences in wording.verdicts(results).items():
        print_list(console, f"Verdict on {condition}", sentences)
