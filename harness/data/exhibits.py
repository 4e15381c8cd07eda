"""Tables and plots as plain data. A fitted stage adds its own to the report with `exhibits()`."""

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
