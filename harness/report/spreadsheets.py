"""A run's figures as CSV files: unrounded, with rates as fractions."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

from harness.files.sheets import as_text
from harness.report import breakdown, losses
from harness.report.measures import headline
from harness.report.paths import values_without_paths
from harness.report.wording import given_text
from harness.runs.results import Results, Run
from harness.runs.rows import CurvePoint, Difference, Gap, Loss, OpenDifference, figure_fields

_RESULT_COLUMNS = (
    *("system", "condition", "utterances", "eer", "eer_low", "eer_high"),
    *("cavg", "min_cavg", "cllr", "min_cllr", "error_rate"),
    *("accuracy", "macro_f1", "precision", "recall", "cprimary", "min_cprimary", "olr_cavg"),
)
_REJECTED_COLUMNS = (
    *("cavg_low", "cavg_high", "unknown_utterances"),
    *("unknown_rejected", "unknown_rejected_low", "unknown_rejected_high"),
    *("known_rejected", "known_rejected_low", "known_rejected_high"),
)
_CURVE_COLUMNS = ("system", "condition", "share", "speakers", "utterances", "seconds")
Sheet = tuple[Sequence[Any], Sequence[str]]
"""Rows, and the attributes of theirs that are written."""


def result_columns(results: Results, of_groups: bool = False) -> list[str]:
    columns = [*_RESULT_COLUMNS, *figure_fields(results.scoring.metric)]
    if results.open_set and not of_groups:
        columns += _REJECTED_COLUMNS
    return list(dict.fromkeys(columns))


def records(results: Results, rows: Iterable[Any], columns: Sequence[str]) -> list[dict[str, Any]]:
    """Each row's values, and what must be known of the run: a row may be copied alone."""
    corpus, about_run = results.corpus, _about_run(results)
    found = []
    for row in rows:
        record = {name: getattr(row, name) for name in columns} | about_run
        if results.refit:
            record["trained_on"] = "train" if isinstance(row, CurvePoint) else "train and dev"
        if corpus.other_corpora:
            record["corpus"] = corpus.other_corpora.get(record.get("condition", ""), corpus.name)
        found.append(record)
    return found


def _about_run(results: Results) -> dict[str, Any]:
    about: dict[str, Any] = {"marks": ", ".join(results.marks)}
    if names := given_text(results):
        about["systems_given_text"] = ", ".join(names)
    if len(results.seeds) > 1:
        about["seeds"] = len(results.seeds)
    if results.scoring.metric != "eer":
        about["headline"] = results.scoring.metric
    return about


def csv_files(run: Run) -> dict[str, bytes]:
    results = run.results

    def sheet(rows: Sequence[Any], columns: Sequence[str]) -> bytes:
        found = values_without_paths(records(results, rows, columns))
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(found[0] if found else [*columns, "marks"])
        writer.writerows(map(as_text, record.values()) for record in found)
        return text.getvalue().encode()

    optional = _study_sheets(run) | _detail_sheets(results)
    return {
        "results.csv": sheet(results.results, result_columns(results)),
        "differences.csv": sheet(results.differences, _columns(Difference)),
        **{name: sheet(rows, columns) for name, (rows, columns) in optional.items() if rows},
    }


def _study_sheets(run: Run) -> dict[str, Sheet]:
    results, metric = run.results, run.results.scoring.metric
    groups = [SimpleNamespace(**vars(row), thin=breakdown.is_thin(row)) for row in results.groups]
    about_group = ["attribute", "value", "speakers", "thin"]
    by_seed = [
        {"system": row.system, "condition": row.condition, "seed": seed, "eer": eer, metric: value}
        for row in results.results
        for seed, eer, value in zip(
            results.seeds, row.eer_by_seed, headline(results).by_seed(row), strict=False
        )
    ]
    means = [
        {
            "system": mean.system,
            "conditions": mean.conditions,
            f"mean_{metric}": mean.mean,
            "worst_condition": mean.worst_condition,
            f"worst_{metric}": mean.worst,
        }
        for mean in losses.means(run)
    ]
    return {
        "losses.csv": (results.losses, _columns(Loss)),
        "means.csv": _of_dicts(means),
        "seeds.csv": _of_dicts(by_seed),
        "groups.csv": (groups, about_group + result_columns(results, of_groups=True)),
        "gaps.csv": (results.gaps, _columns(Gap)),
        "learning-curve.csv": (results.learning_curve, [*_CURVE_COLUMNS, *figure_fields(metric)]),
    }


def _detail_sheets(results: Results) -> dict[str, Sheet]:
    languages, clusters, unknown = [], [], []
    for row in results.results:
        about: dict[str, Any] = {"system": row.system, "condition": row.condition}
        languages += [about | {"language": k} | vars(v) for k, v in row.languages.items() if v]
        clusters += [about | {"cluster": k, "cavg": v} for k, v in row.cavg_by_cluster.items()]
        rejected = row.rejected_by_language
        unknown += [about | {"language": k, "rejected": v} for k, v in rejected.items()]
    return {
        "languages.csv": _of_dicts(languages),
        "clusters.csv": _of_dicts(clusters),
        "unknown-languages.csv": _of_dicts(unknown),
        "open-set-differences.csv": (results.open_differences, _columns(OpenDifference)),
    }


def _of_dicts(rows: list[dict[str, Any]]) -> Sheet:
    return [SimpleNamespace(**row) for row in rows], list(rows[0]) if rows else []


def _columns(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]
