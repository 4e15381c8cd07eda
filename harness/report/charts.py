"""Plots as plain data, which the page draws as SVG and `figures` draws with matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from harness.data.exhibits import ReportPlot
from harness.report.wording import marked, of_first_seed, percent
from harness.runs.results import Results, Run, SystemInfo
from harness.scoring import metrics

# Okabe and Ito's colours, which stay apart for colour-blind readers, less the yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ((), (4, 1.6), (1, 1.4), (5, 1.4, 1, 1.4), (8, 2.5), (4, 1.2, 1, 1.2, 1, 1.2))
MARKERS = "os^Dv"
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60, 80), (1, 2, 5, 10, 20, 40, 60, 80)
DET_LIMITS = {0.1: 0.45, 0.25: 0.65, 1: 0.85}
"""Where the axes end, if every EER is under the key."""


@dataclass(frozen=True)
class Look:
    colour: str
    dashes: tuple[float, ...]
    """In line widths."""
    marker: str


def look(index: int) -> Look:
    """The three cycles have no common factor, so 30 series stay apart even in grey."""
    return Look(COLOURS[index % 7], DASHES[index % 6], MARKERS[index % 5])


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float]
    ticks: dict[float, str]

    def share(self, values: np.ndarray | float) -> np.ndarray:
        """How far along the axis, from 0 to 1."""
        return (np.asarray(values) - self.limits[0]) / (self.limits[1] - self.limits[0])


@dataclass(frozen=True)
class Series:
    label: str
    index: int
    """Gives its look. A system's is its place in the run."""
    line: np.ndarray
    """(points, 2)"""
    markers: np.ndarray
    """(points, 2)"""
    readings: list[str]
    """What hovering shows, for each marker and then perhaps for each point of the line."""
    bars: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2)))
    """(bars, 2, 2) the two ends of each interval."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    caption: str = ""
    diagonal: bool = False
    """Both axes have one scale, and the line x = y is drawn."""
    of_systems: bool = True
    rows: int = 0
    """If not 0, y's ticks are names, the plot is as tall as this many markers, and x = 0 is drawn."""


def linear_axis(label: str, values: Sequence[float] | np.ndarray) -> Axis:
    low, high = (float(np.min(values)), float(np.max(values))) if len(values) else (0.0, 1.0)
    margin = 0.06 * (high - low) or 0.06 * abs(high) or 1
    low, high = low - margin, high + margin
    are_whole = bool(np.all(np.mod(values, 1) == 0))
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=are_whole).tick_values(low, high)
    return Axis(label, (low, high), {t: f"{t + 0:.6g}" for t in ticks if low <= t <= high})


def named_axis(label: str, names: Sequence[str]) -> Axis:
    """The names stand at 0, 1, 2, ..."""
    return Axis(label, (-0.4, len(names) - 0.6), dict(enumerate(names)))


def system_indices(results: Results) -> dict[str, int]:
    return {system.name: index for index, system in enumerate(results.systems)}


def det_chart(run: Run, condition: str) -> Chart:
    """Every system's DET curve on probit axes, with its EER marked."""
    results, trials = run.results, run.trials
    inside, rows = trials.conditions[condition], results.measured(condition)
    # The curves are the first seed's, so the markers must be too.
    eers = {row.system: row.eer_by_seed[0] if row.eer_by_seed else row.eer or 0 for row in rows}
    rates = list(eers.values()) or [0.1]
    low, ticks = (0.001, DET_TICKS[0]) if min(rates) < 0.05 else (0.01, DET_TICKS[1])
    high = next(limit for worst, limit in DET_LIMITS.items() if max(rates) < worst)

    task, series = trials.task(condition, results.corpus.languages, results.scoring), []
    for system, eer in eers.items():
        # A curve ends just outside the frame; but one that would miss the frame runs along its edges.
        floor = low if eer < low else low / 2
        curve = _det_points(trials.decisions(system, inside, task)[0].ratios, trials.truth[inside])
        line = ndtri(curve.clip(floor, 1 - floor))
        # Points closer than a pixel add nothing but bytes.
        moved = np.diff(np.round(line / 0.015), axis=0, prepend=np.inf).any(axis=1)
        readings = [
            f"false alarms {percent(x)}%, misses {percent(y)}%" for x, y in curve[moved].tolist()
        ]
        series.append(
            Series(
                f"{system} ({percent(eer)}%)",
                system_indices(results)[system],
                line[moved],
                ndtri(np.full((1, 2), max(eer, low))),
                [f"EER {percent(eer)}%", *readings],
            )
        )
    caption = "Markers are at the EER."
    if min(rates) < low:
        caption += f" One under {low:.1%} is drawn there."
    limits = float(ndtri(low)) - 0.05, float(ndtri(high))
    named = {float(ndtri(tick / 100)): f"{tick:g}" for tick in ticks if tick / 100 <= high}
    corpus = results.corpus.other_corpora.get(condition, results.corpus.name)
    kind = "Open-set DET" if task.is_open else "DET"
    where = corpus if corpus == condition else f"{corpus}, {condition}"
    title = of_first_seed(f"{kind} on {where}", results, bool(trials.later_seeds))
    return Chart(
        marked(title, results),
        Axis("False alarms (%)", limits, named),
        Axis("Misses (%)", limits, named),
        series,
        caption if rows else "No utterances.",
        diagonal=True,
    )


def _det_points(ratios: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(points, 2) the ROC's corners, and points between them: its straight edges bend on probit axes."""
    false_alarms, misses = metrics.det_curve(*metrics.trials(ratios, truth, are_llrs=True))
    along = misses - false_alarms
    at = np.union1d(along, np.linspace(-1, 1, 201))
    return np.column_stack([np.interp(at, along, false_alarms), np.interp(at, along, misses)])


def exhibit_chart(results: Results, system: SystemInfo, plot: ReportPlot) -> Chart:
    """A plugin's plot. Points that are not finite are left out."""
    series = []
    for index, (name, given) in enumerate(plot.series.items()):
        points = np.array(given, float).reshape(-1, 2)
        points = points[np.isfinite(points).all(axis=1)]
        readings = [f"{x:.3g}, {y:.3g}" for x, y in points.tolist()]
        series.append(Series(name, index, points if plot.lines else points[:0], points, readings))
    x, y = np.concatenate([np.empty((0, 2)), *(one.markers for one in series)]).T
    return Chart(
        marked(of_first_seed(f"{plot.title}: {system.name}", results), results),
        linear_axis(plot.x_label, x),
        linear_axis(plot.y_label, y),
        series,
        plot.caption,
        of_systems=False,
    )
