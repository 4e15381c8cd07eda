"""`harness report` on several runs, and the Python API."""

import json

import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

import harness
from builders import LM, VSM, Finished, Project, cli, phone_rows
from score_runs import score_run


def compared(*runs):
    return harness.load_run(*(run.folder for run in runs)).results


def test_two_runs_compare_as_one_run_of_both_systems_would(tmp_path):
    a, b = (score_run(tmp_path / name, {name: gap}) for name, gap in {"a": 1, "b": 2}.items())
    both = compared(score_run(tmp_path / "both", {"a": 1, "b": 2}))
    results = compared(a, b)
    assert results.results == both.results and results.differences == both.differences != []
    output = cli("report", a.folder, b.folder, "--out", tmp_path / "out").output
    page = (tmp_path / "out" / "report.html").read_text()
    for said in ("the same corpus and the same splits", "b beats a", "From a/run1: a."):
        assert said in output and said in page


def test_only_common_trials_count_and_every_contrast_is_named(project):
    conditions = {"all": {}, "extra": {}}
    whole = project.write(conditions=conditions).run()
    rows = [row for row in phone_rows() if row["speaker"] != "en-9" and row["language"] != "de"]
    next(row for row in rows if row["id"] == "es-4-0")["language"] = "en"
    part = project.write(rows).run("--limit", 99)
    run = harness.load_run(whole.folder, part.folder)
    assert run.trials.ids == sorted(part.scores("lm").keys() - {"es-4-0"})
    assert run.trials.scores["lm (run1)"].tolist() == [
        whole.scores("lm")[id][1:] for id in run.trials.ids
    ]
    assert run.trials.truth.tolist() == [0] * 4 + [1] * 7
    text = cli(
        "report", whole.folder, part.folder, "--format", "markdown", "--out", project.folder / "o"
    ).stdout
    for said in (
        "11 common utterances, of 24 in run1, 12 in run2",
        "differ between runs: es-4-0",
        "The corpora differ",
        "The splits differ",
        "run1 also has de",
        "extra is not in run2",
        "SMOKE RUN",
        "input of: lm (run1), lm (run2)",
    ):
        assert said in text


def test_a_synthetic_or_dev_only_run_marks_the_comparison(project):
    full, dev = project.write().run(), project.write(systems={"vsm": VSM}).run("--dev-only")
    results = dev.results
    results["corpus"]["synthetic"] = True
    (dev.folder / "results.json").write_text(json.dumps(results))
    run = harness.load_run(full.folder, dev.folder)
    _, vsm = harness.results_table(run)
    assert vsm["eer"] == dev.row("vsm")["eer"] and vsm["marks"].startswith("SYNTHETIC, DEV ONLY")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: {"id": "x" + row["id"]}, "no utterance id was scored by all"),
        (lambda row: {"language": row["language"].upper()}, "fewer than two languages"),
        (
            lambda row: {"language": {"de": "en", "en": "de"}.get(row["language"], "es")},
            "16 of the 24",
        ),
    ],
)
def test_runs_with_no_common_trials_are_refused(project, change, cause):
    a, b = project.write().run(), project.write([row | change(row) for row in phone_rows()]).run()
    output = cli("report", a.folder, b.folder, "--out", project.folder / "out", status=2).output
    assert "no trials in common" in output and cause in output
    assert not (project.folder / "out").exists()


def test_python_runs_a_suite_as_the_command_does(tmp_path):
    project = Project(tmp_path).write(systems={"lm": LM, "vsm": VSM})
    setting = "systems.lm.representation"
    command = project.run(
        "--set", setting + "={use: ngram-counts, order: 1}", "--only", "lm", "--limit", 6
    )
    options = {"out": tmp_path / "api", "jobs": 1, "only": "lm", "limit": 6}
    run = harness.run_experiment(
        project.suite, settings={setting: {"use": "ngram-counts", "order": 1}}, **options
    )
    assert Finished(run.folder).scores("lm") == command.scores("lm")
    assert (run.folder / "report.html").exists() and (tmp_path / "default-cache").exists()
    (row,) = harness.results_table(run)
    assert [row] == harness.results_table(harness.load_run(command.folder))
    assert row["eer"] == command.row("lm")["eer"]
    with pytest.raises(harness.InputError, match="earlier results"):
        harness.run_experiment(project.suite, **options)


def test_a_det_plot_goes_on_the_given_axes(tmp_path):
    finished = score_run(tmp_path, {"_$x^$": 2, "perfect": 30})
    run, figure = harness.load_run(finished.folder), Figure()
    harness.plot_det(axes := figure.add_subplot(), run)
    figure.savefig(tmp_path / "det.png")
    eer = finished.row("_$x^$")["eer"]
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == [f"_$x^$ ({100 * eer:.1f}%)", "perfect (0.0%)"]
    fair, perfect = (line.get_xydata()[0] for line in axes.lines if len(line.get_xdata()) == 1)
    assert fair == pytest.approx(norm.ppf([eer, eer])) and min(perfect) > axes.get_xlim()[0]
    with pytest.raises(harness.InputError, match="Did you mean 'all'"):
        harness.plot_det(axes, run, "al")


def test_other_test_signals_are_not_called_other_splits(project):
    other = [
        new if new["split"] == "test" else old
        for old, new in zip(phone_rows(), phone_rows(seed=1), strict=True)
    ]
    said = " ".join(compared(project.write().run(), project.write(other).run()).comparison)
    assert "The corpora differ" in said and "The splits differ" not in said


def test_stored_ids_that_are_row_numbers_meet_only_where_the_phones_agree(project):
    def numbered(rows):
        return [row | {"id": f"row-{n}"} for n, row in enumerate(rows, start=1)]

    first, again = (project.write(numbered(phone_rows())).run() for _ in range(2))
    moved = project.write(numbered(phone_rows()[1:])).run()
    assert len(compared(first, again).differences) == 1
    message = cli(
        "report", first.folder, moved.folder, "--out", project.folder / "o", status=2
    ).output
    assert "no trials in common" in message
