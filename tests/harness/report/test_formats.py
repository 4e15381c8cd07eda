"""The terminal's view of a run, and `harness report` on one run."""

import csv
import os
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from builders import HARNESS, cli, phone_rows
from score_runs import ODD, score_run

AWKWARD = [*ODD, r"a\b{c}~^#&|", "*a--b", "ʃ中", "né"]
FAILING = """
import harness
from harness_ngrams import BackoffLanguageModels

class Bad(BackoffLanguageModels):
    def fit(self, X, y):
        raise ValueError

@harness.hookimpl
def harness_back_ends():
    return {"bad": Bad}
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    systems = {name: 1 + n / 4 for n, name in enumerate(AWKWARD)}
    conditions = {name: {} for name in ODD[1:5]}
    folder = tmp_path_factory.mktemp("odd")
    return score_run(folder, systems, tested=10, arguments=["--limit", 99], conditions=conditions)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return score_run(tmp_path_factory.mktemp("pair"), {"weak": 1, "good": 3})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_verdict_says_who_wins_by_how_much_and_how_surely(pair, tmp_path):
    good, weak = (100 * pair.row(name)["eer"] for name in ("good", "weak"))
    size = f"{weak - good:.1f} points ({100 - 100 * good / weak:.0f}%)"
    assert (
        f"good has the lowest EER, {good:.1f}%, and is significantly better than weak" in pair.text
    )
    assert f"good beats weak by {size}: significant, p<0.001." in pair.text
    close = score_run(tmp_path, {"a": 2, "b": 2}, tested=10).text
    assert "but is not significantly better" in close and ": not significant, p=" in close


def test_long_names_and_many_conditions_fit_80_columns_with_every_figure_whole(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "80")
    systems = {"a-long-name-" * 5: 1, "short": 2}
    conditions = {f"{'a-long-condition-' * n}{n}": {} for n in range(4)}
    finished = score_run(tmp_path, systems, tested=10, conditions=conditions)
    *lines, last = finished.output.splitlines()
    assert max(map(len, lines)) <= 80 and "\x1b" not in finished.output
    assert len(re.findall(r"\d+\.\d \[\d+\.\d, \d+\.\d\]", finished.output)) == 8
    assert last == f"Report: {finished.folder / 'report.html'}"


@pytest.mark.parametrize(("encoding", "shown"), [("ascii", r"n\xe9"), ("cp1252", "né")])
def test_a_stream_that_lacks_a_character_gets_its_code(odd, tmp_path, encoding, shown):
    command = [HARNESS, "report", odd.folder, "--out", tmp_path / "中"]
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    printed = subprocess.run(command, env=environment, capture_output=True, check=True)
    text = printed.stdout.decode(encoding)
    assert shown in text and r"\u0283\u4e2d" in text and not printed.stderr


def test_one_of_a_kind_is_singular(project):
    rows = phone_rows()
    next(row for row in rows if row["split"] == "test")["phones"] = rows[0]["phones"]
    rows[1] |= {"speaker": "", "phones": ""}
    text = project.write(rows).run().text
    for said in ("1 test utterance repeats", "1 utterance names", "1 utterance has no sound"):
        assert said in text


def test_the_report_is_rebuilt_from_the_folder_alone(project, tmp_path_factory, monkeypatch):
    finished = project.write().run()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    shutil.copytree(finished.folder, "moved")
    page = (finished.folder / "report.html").read_text()
    shutil.rmtree(project.folder)
    path = cli("report", "moved").output.splitlines()[-1].removeprefix("Report: ")
    assert path.startswith("reports") and Path(path).read_text() == page


def test_nothing_is_overwritten_unasked_and_results_never_are(pair, odd, tmp_path):
    folder = shutil.copytree(pair.folder, tmp_path / "run")
    (folder / "report.html").write_text("mine")
    (folder / "figures" / "mine.png").write_text("mine")
    before = contents(folder)
    assert "--overwrite" in cli("report", folder, "--out", folder, status=2).output
    assert (
        "a run's folder"
        in cli("report", odd.folder, "--out", folder, "--overwrite", status=2).output
    )
    assert contents(folder) == before
    cli("report", folder, "--out", folder, "--overwrite")
    changed = {path.name for path, data in contents(folder).items() if data != before[path]}
    assert "report.html" in changed and changed <= {"report.html", "det-all.svg"}
    assert contents(folder).keys() == before.keys()
    assert "not a finished run" in cli("report", tmp_path, status=2).output


def test_csv_has_the_exact_figures_and_no_formula(odd, tmp_path):
    printed = cli("report", odd.folder, "--format", "csv", "--out", tmp_path).stdout
    assert printed == (tmp_path / "results.csv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(printed.splitlines()))
    (row,) = (row for row in rows if row["system"] == row["condition"] == "'=1+1")
    assert float(row["eer"]) == odd.row("=1+1", "=1+1")["eer"] and "SMOKE RUN" in row["marks"]
    assert not re.search(
        r"(^|,)=", (tmp_path / "differences.csv").read_text(encoding="utf-8"), re.M
    )


def test_markdown_shows_names_as_typed(odd, tmp_path):
    text = cli("report", odd.folder, "--format", "markdown", "--out", tmp_path).stdout
    tokens = MarkdownIt().enable("table").parse(text)
    cells = [token.children for before, token in pairwise(tokens) if before.type == "td_open"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert [cell[0].content for cell in cells[: 5 * len(AWKWARD) : 5]] == AWKWARD
    assert "**SMOKE RUN.**" in text


@pytest.fixture(scope="module")
def paper(odd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    cli("report", odd.folder, "--format", "latex", "--out", folder)
    return folder


def test_figures_are_a_column_wide_and_hold_their_fonts(paper):
    pdf, svg = ((paper / f"det-a_b=25.{kind}").read_bytes() for kind in ("pdf", "svg"))
    assert b"/MediaBox [ 0 0 237.6 " in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert b'width="237.6pt"' in svg and b"<text" not in svg


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_the_latex_compiles_and_shows_names_as_typed(odd, paper):
    figures = [rf"\includegraphics{{{path.name}}}" for path in paper.glob("det-*.pdf")]
    (paper / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{table}" + "\n\n".join(figures) + r"\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=paper, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and len(figures) == 4, done.stdout
    assert "Overfull \\hbox" not in done.stdout
    if not shutil.which("pdftotext"):
        pytest.skip("it compiles; reading it back needs pdftotext on PATH")
    text = subprocess.check_output(["pdftotext", "-layout", "-l", "1", "paper.pdf", "-"], cwd=paper)
    shown = ["<b>x</b>", "b%", "$x$", "[red]", "=1+1", "../x", r"a\b{c}", "*a--b", "[U+0283]"]
    best = odd.row("né", "=1+1")
    for wanted in [*shown, "SMOKE RUN", f"{100 * best['eer']:.1f} [{100 * best['eer_low']:.1f},"]:
        assert wanted in " ".join(text.decode().split())


def test_a_run_whose_every_system_failed_still_exports(project):
    (project.folder / "bad.py").write_text(FAILING)
    systems = {"bad": {"representation": "ngram-counts", "back_end": "bad"}}
    folder = project.write(plugins=["bad.py"], systems=systems).run(status=1).folder
    for kind, said in {
        "latex": "bad & failed",
        "markdown": "| bad | failed |",
        "csv": ",eer,",
    }.items():
        assert said in cli("report", folder, "--format", kind, "--out", folder).stdout
