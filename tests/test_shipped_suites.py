"""The suites in suites/, on small stand-ins and on OGI-TS's layouts."""

import numpy as np
import pytest

import ogi_trees
from builders import REPOSITORY, Finished, cli, read_rows

SYSTEMS = ["upr-lm", "upr-vsm", "upr-subspace", "articulatory-svm"]


def run(tmp_path, suite, *arguments):
    out = tmp_path / "out"
    return Finished(
        out, cli("run", REPOSITORY / "suites" / f"{suite}.yaml", "--out", out, *arguments).output
    )


def test_with_no_corpus_ogi_runs_on_the_stand_in_and_marks_everything(tmp_path):
    small = (
        "stand_in.calls=[3,1,1]",
        "stand_in.languages=[english,german,tamil]",
        "front_end.mixtures=2",
        "front_end.phones=25",
    )
    finished = run(
        tmp_path, "ogi", "--jobs", 1, *(part for setting in small for part in ("--set", setting))
    )
    assert (
        "stand-in" in finished.output.splitlines()[0]
        and "--corpus PATH" in finished.output.splitlines()[1]
    )
    rows = finished.results["results"]
    assert [(row["system"], row["condition"]) for row in rows] == [
        (s, c) for s in SYSTEMS for c in ("3s", "1-50s")
    ]
    assert all(row["synthetic"] for row in rows) and finished.results["corpus"]["synthetic"]
    assert all(finished.row(system, "1-50s")["eer"] < 0.35 for system in SYSTEMS)
    list_of_files = finished.folder / ".harness-files.json"
    for path in set(finished.folder.rglob("*.*")) - {list_of_files}:
        if path.suffix in (".tsv", ".json", ".yaml", ".html", ".svg"):
            assert "synthetic" in path.read_text().lower(), path
    assert "EER % on synthetic test (SYNTHETIC)" in finished.output


@pytest.mark.parametrize("release", ["1994", "v1.2", "both"])
def test_ogi_runs_on_each_release_as_it_lies_on_disc(tmp_path, release):
    languages = ("english", "german", "vietnamese")
    roots = []
    if release != "v1.2":
        roots += ["--corpus", ogi_trees.write_1994(tmp_path / "1994", languages)]
    if release != "1994":
        roots += ["--corpus", ogi_trees.write_v12(tmp_path / "v12", (*languages, "hindi"))]
    finished = run(
        tmp_path, "ogi", *roots, "--jobs", 1, "--only", "upr-lm", "--only", "upr-subspace"
    )
    assert (
        finished.results["corpus"]["languages"] == list(languages)
        and "SYNTHETIC" not in finished.output
    )
    assert ("the shipped one" if release == "1994" else "trained from the labels") in finished.text
    assert (
        finished.row("upr-lm", "1-50s")["eer"] < 0.2
        and finished.row("upr-lm", "3s")["utterances"] == 6
    )


@pytest.mark.parametrize("corpus", ["stand-in", "v1.2"])
def test_the_articulatory_experiment_gives_the_papers_tables_and_figure(tmp_path, corpus):
    arguments = [
        "--jobs",
        1,
        "--set",
        "systems.articulatory-svm.back_end={C: 1, gamma: {tune: [0.3, 1]}}",
        "--set",
        "tune_folds=3",
    ]
    if corpus == "stand-in":
        arguments += ["--set", "stand_in.calls=[4,2,2]"]
    else:
        arguments += [
            "--corpus",
            ogi_trees.write_v12(tmp_path / "v12", ("english", "spanish", "hindi"), calls=12),
        ]
    finished = run(tmp_path, "articulatory", *arguments)
    seconds = np.array([float(row["seconds"]) for row in read_rows(finished.folder / "key.tsv")])
    assert seconds.max() < 10 and (corpus != "stand-in" or np.mean(seconds < 3) > 0.5)
    assert finished.row("articulatory-svm")["eer"] < 0.2
    page = (finished.folder / "report.html").read_text()
    for title in ("before and after reduction", "errors by language", "NOT AUTOMATIC"):
        assert title in page and title in finished.text
    assert "Principal components" in page
