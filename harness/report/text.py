"""Tables and lists in a terminal. Users' text is printed as text, never as rich's markup."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.exhibits import ReportTable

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
