"""Tables and plots as plain data. A fitted stage adds its own to the report with `exhibits()`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: list[str]
    rows: list[list[Any]]
    """Text and numbers."""
    caption: str = ""


@dataclass(frozen=True)
class ReportPlot:
    title: str
    x_label: str
    y_label: str
    series: dict[str, list[tuple[float, float]]]
    """Each name's (x, y) points."""
    lines: bool = False
    """Join the points, in order."""
    caption: str = ""


Exhibit = ReportTable | ReportPlot


def epoch_plot(title: str, y_label: str, values: Mapping[str, Iterable[float]]) -> ReportPlot:
    """A line for each name, through its value in each epoch."""
    series = {
        name: [(float(epoch), float(value)) for epoch, value in enumerate(own, start=1)]
        for name, own in values.items()
    }
    return ReportPlot(title, "Epoch", y_label, series, lines=True)
