"""The run folder: text files from which every view can be drawn again. docs/runs.md lists them."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

import pydantic
import yaml

from harness.errors import InputError
from harness.results import Results, Run, Trials
from harness.sheets import write_table

RESULTS = "results.json"
RUN_FILES = (
    RESULTS,
    "report.html",
    "suite.yaml",
    "key.tsv",
    "trials.tsv",
    "phones.tsv",
    "scores",
    "dev",
    "figures",
)
"""A folder that has the first is whole."""
SWEEP_FILES = ("sweep.tsv", "sweep.svg", "sweep.png")


def file_name(name: str) -> str:
    """Any name as one harmless file name. Different names stay different."""
    unsafe = r"[^\w.+@ -]|^[. ]|[. ]$"
    return re.sub(unsafe, lambda found: "%" + found[0].encode().hex("%").upper(), name)


def check_free(folder: Path | None, names: tuple[str, ...], overwrite: bool) -> None:
    """Called before the work as well, so that a refusal costs nothing."""
    if folder and not overwrite and (taken := [n for n in names if os.path.lexists(folder / n)]):
        raise InputError(
            f"{folder}: it already holds {', '.join(taken)}."
            " Choose another --out, or pass --overwrite to replace them."
        )


def new_folder(parent: Path, name: str) -> Path:
    """Make a folder that no other run has, even one that started in the same second."""
    stem = f"{file_name(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = parent / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            if not parent.is_dir():
                raise
    return folder


@contextmanager
def publishing(folder: Path, names: tuple[str, ...], overwrite: bool) -> Iterator[Path]:
    """A folder to write in. Its files then move into `folder`, and the first of `names` last."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as partial:
        yield Path(partial)
        check_free(folder, names, overwrite)
        for old in (folder / name for name in names):
            if old.is_dir() and not old.is_symlink():
                shutil.rmtree(old)
            else:
                old.unlink(missing_ok=True)
        for new in sorted(Path(partial).iterdir(), key=lambda path: path.name == names[0]):
            new.rename(folder / new.name)


def write_run(run: Run, folder: Path) -> None:
    results = run.results
    _write_trials(run.dev, results, folder / "dev")
    if run.test:
        _write_trials(run.test, results, folder)
    heading = "# SYNTHETIC: this run's corpus is generated.\n" if results.corpus.synthetic else ""
    suite = yaml.safe_dump(run.suite, sort_keys=False, allow_unicode=True, default_flow_style=None)
    (folder / "suite.yaml").write_text(heading + suite, encoding="utf-8")
    (folder / RESULTS).write_bytes(pydantic.TypeAdapter(Results).dump_json(results, indent=1))


def _write_trials(trials: Trials, results: Results, folder: Path) -> None:
    ids, languages = trials.ids, results.corpus.languages
    write_table(
        folder / "key.tsv",
        ["id", "language", "speaker", "seconds"],
        zip(
            ids, [languages[i] for i in trials.truth], trials.speakers, trials.seconds, strict=True
        ),
    )
    inside = [mask.astype(int).tolist() for mask in trials.conditions.values()]
    write_table(
        folder / "trials.tsv",
        ["id", "fold", "group", *(f"in {name}" for name in trials.conditions)],
        zip(ids, trials.folds, trials.groups, *inside, strict=True),
    )
    # Systems that share a front-end share a column.
    columns: dict[tuple[str, ...], list[str]] = {}
    for system, phones in trials.phones.items():
        columns.setdefault(tuple(phones), []).append(file_name(system))
    header = ["id", *("|".join(systems) for systems in columns.values())]
    write_table(folder / "phones.tsv", header, zip(ids, *columns, strict=True))
    for system, scores in trials.scores.items():
        rows = ([id, *row] for id, row in zip(ids, scores.tolist(), strict=True))
        write_table(folder / "scores" / f"{file_name(system)}.tsv", ["id", *languages], rows)
