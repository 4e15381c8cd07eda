"""report.html: one file that works offline, and the figures beside it."""

import base64
from pathlib import Path

import jinja2

from harness.exhibits import ReportPlot, ReportTable
from harness.report import figures, tables, wording
from harness.results import Run
from harness.run_folder import file_name


def write_report(run: Run, folder: Path) -> None:
    results = run.results
    (folder / "figures").mkdir(exist_ok=True)

    def figure(name: str, files: dict[str, bytes]) -> str:
        for format, data in files.items():
            (folder / "figures" / f"{file_name(name)}.{format}").write_bytes(data)
        return "data:image/svg+xml;base64," + base64.b64encode(files["svg"]).decode()

    formats = ("svg", "png")
    curves = {
        name: figure(f"det-{name}", figures.render(figures.draw_det, run, name, formats=formats))
        for name in results.conditions
    }
    exhibits: list[tuple[ReportTable | ReportPlot, str | None]] = []
    for system in results.systems:
        for number, exhibit in enumerate(system.exhibits, start=1):
            if isinstance(exhibit, ReportTable):
                exhibits.append((tables.exhibit_of(results, system, exhibit), None))
            else:
                plot = tables.exhibit_of(results, system, exhibit)
                files = figures.render(figures.draw_plot, plot, formats=formats)
                exhibits.append((plot, figure(f"plot-{system.name}-{number}", files)))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = environment.get_template("page.jinja").render(
        results=results, tables=tables, wording=wording, curves=curves, exhibits=exhibits
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
