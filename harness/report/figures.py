"""Figures, drawn with matplotlib on its own canvases: no window, and no global state left behind."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from harness import metrics
from harness.exhibits import ReportPlot
from harness.report.wording import marks, percent
from harness.results import Run

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "svg.hashsalt": "harness",
    "figure.constrained_layout.use": True,
}
# Okabe and Ito's colours, which stay apart for colour-blind readers, less the yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINES = ("-", "--", "-.", ":")
MARKERS = "os^Dv"
TICKS = (0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80)


def look(index: int) -> dict[str, Any]:
    """A series' colour, line and marker. The three cycles have no common factor."""
    return {
        "color": COLOURS[index % 7],
        "linestyle": LINES[index % 4],
        "marker": MARKERS[index % 5],
    }


def draw_det(axes: Axes, run: Run, condition: str) -> None:
    """Every system's DET curve on probit axes, with its EER marked."""
    results, trials = run.results, run.trials
    inside = trials.conditions[condition]
    rows = [row for row in results.results if row.condition == condition and row.utterances]
    rates = [row.eer or 0 for row in rows] or [0.1]
    low = 0.001 if min(rates) < 0.05 else 0.01
    high = 0.4 if max(rates) < 0.1 else 0.6 if max(rates) < 0.25 else 0.85

    def probit(rate: Any) -> np.ndarray:
        return ndtri(np.clip(rate, low, 1 - low))  # an error-free system runs along the edges

    handles, order = [], [system.name for system in results.systems]
    for row in rows:
        pooled = metrics.trials(trials.scores[row.system][inside], trials.truth[inside])
        style = look(order.index(row.system))
        handles += axes.plot(
            *probit(metrics.det_curve(*pooled)), **style, markevery=[], linewidth=1.4
        )
        axes.plot(*probit([[row.eer], [row.eer]]), **style, markersize=5, clip_on=False, zorder=3)
    limits = (float(ndtri(low)) - 0.04, float(ndtri(high)))
    ticks = [tick for tick in TICKS if low <= tick / 100 <= high]
    axes.plot(limits, limits, color="0.7", linewidth=0.6, zorder=0)
    for axis, label in ((axes.xaxis, "False alarms (%)"), (axes.yaxis, "Misses (%)")):
        axis.set_ticks(ndtri(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks])
        axis.set_label_text(label)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.grid(color="0.9", linewidth=0.6)
    title = f"{results.corpus.name}, {condition}"
    axes.set_title("\n".join(filter(None, [title, ", ".join(marks(results))])))
    if rows:
        labels = [f"{row.system} ({percent(row.eer)}%)" for row in rows]
        _legend(axes, handles, labels, "lower left" if min(rates) > 0.12 else "upper right")
    else:
        axes.text(0.5, 0.5, "No utterances", transform=axes.transAxes, ha="center")


def draw_plot(axes: Axes, plot: ReportPlot) -> None:
    handles = []
    for index, points in enumerate(plot.series.values()):
        style: dict[str, Any] = look(index) | (
            {} if plot.lines else {"linestyle": "", "alpha": 0.7}
        )
        handles += axes.plot(*np.reshape(points, (-1, 2)).T, **style, markersize=3.5)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.set_title(plot.title, wrap=True)
    if 1 < len(handles) <= 12:
        _legend(axes, handles, list(plot.series), "best")


def _legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str], where: Any) -> None:
    axes.legend(handles, labels, loc=where, fontsize=7.5, handlelength=3)


def render(draw: Any, *arguments: Any, formats: Sequence[str] = ("svg",)) -> dict[str, bytes]:
    """The files of the figure that `draw(axes, *arguments)` makes."""
    files = {}
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(4.8, 4.8))
        draw(figure.add_subplot(), *arguments)
        for format in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=format, dpi=150)
            files[format] = buffer.getvalue()
    return files
