"""report.html: one file that works offline, and its main plots beside it."""

from pathlib import Path
from typing import Any, ClassVar

import jinja2
import yaml
from jinja2.bccache import Bucket

from harness.data.exhibits import ReportPlot
from harness.engine.cache import Cache
from harness.report import (
    audit,
    breakdown,
    cells,
    charts,
    diagnostics,
    drawing,
    grids,
    learning_curve,
    losses,
    metric_tables,
    open_set,
    ranking,
    tables,
    verdicts,
    wording,
)
from harness.report.figures import cached_figure_files, figure_files
from harness.report.measures import headline
from harness.report.paths import values_without_paths, without_paths
from harness.runs.results import Run


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling the templates takes longer than filling them in, so a process does it once."""

    _kept: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        if bucket.key in self._kept:
            bucket.bytecode_from_string(self._kept[bucket.key])

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._kept[bucket.key] = bucket.bytecode_to_string()


def html_files(run: Run, cache: Cache | None = None) -> dict[str, bytes]:
    curves = {name: charts.det_chart(run, name) for name in run.results.conditions}
    plots = {f"det-{name}": curve for name, curve in curves.items()}
    plots |= learning_curve.curve_charts(run.results)
    if lost := losses.losses_chart(run.results):
        plots["losses"] = lost
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_CompiledTemplates(),
    )
    environment.tests["plot"] = lambda exhibit: isinstance(exhibit, ReportPlot)
    environment.filters["yaml"] = _as_yaml
    environment.globals.update(
        run=run,
        results=run.results,
        many=wording.has_many_conditions(run.results),
        marks=wording.marks(run.results),
        headline=headline(run.results),
        indices=charts.system_indices(run.results),
        audit=audit,
        breakdown=breakdown,
        cells=cells,
        charts=charts,
        diagnostics=diagnostics,
        drawing=drawing,
        grids=grids,
        learning_curve=learning_curve,
        losses=losses,
        metric_tables=metric_tables,
        open_set=open_set,
        ranking=ranking,
        tables=tables,
        verdicts=verdicts,
        wording=wording,
    )
    page = environment.get_template("page.jinja").render(curves=curves, lost=lost)
    formats = ("svg", "png")
    drawn = cached_figure_files(plots, formats, cache) if cache else figure_files(plots, formats)
    figures = {f"figures/{name}": data for name, data in drawn.items()}
    return {"report.html": page.encode(errors="replace"), **figures}


def _shown(value: Any) -> Any:
    """Every value that the templates print passes through here, and is then escaped."""
    is_plain = isinstance(value, int | float) or hasattr(value, "__html__")
    return value if is_plain else without_paths(str(value))


def _as_yaml(suite: dict[str, Any]) -> str:
    return yaml.safe_dump(
        values_without_paths(suite), sort_keys=False, allow_unicode=True, default_flow_style=None
    )
