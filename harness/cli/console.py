"""Where commands write: results to standard output; progress and trouble to standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from harness.report.text import plain


def say(text: str, style: str = "") -> None:
    """One line, never wrapped, so that a path in it can be copied."""
    Console().print(plain(text, style), soft_wrap=True)


def complain(text: str, style: str = "red") -> None:
    Console(stderr=True).print(plain(text, style), soft_wrap=True)


def print_json(value: Any) -> None:
    import pydantic

    click.echo(pydantic.TypeAdapter(Any).dump_json(value, indent=1))


class _Log(Progress):
    """For a log file or a pipe: a line as each kind of work starts, in place of bars."""

    _last = ""

    def add_task(self, description: str, *arguments: Any, **options: Any) -> Any:
        if description != self._last:
            self.console.print(plain(f"{description}..."))
        self._last = description
        return super().add_task(description, *arguments, **options)


@contextmanager
def progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Log(console=console, disable=True)
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, TimeElapsedColumn(), console=console, transient=True) as bars:
        yield bars
