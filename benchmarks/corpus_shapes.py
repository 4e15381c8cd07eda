"""Cold runs on corpora of other sizes and shapes, and the time of every command."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import yaml
from whole_runs import stage_times
from workbench import Timed, Workbench, best_of

import harness
from harness.files.sheets import write_table

SOUND_COLUMNS = ["language", "speaker", "split", "path", "start", "end"]


def _suite(
    workbench: Workbench, name: str, header: list[str], rows: Iterable[Any], **keys: Any
) -> Path:
    """The systems and grids of suites/ogi.yaml, on a manifest."""
    write_table(workbench.folder / f"{name}.tsv", header, rows)
    suite = {"extends": "ogi", "corpus": {"use": "manifest", "root": f"{name}.tsv"}} | keys
    (workbench.folder / f"{name}.yaml").write_text(yaml.safe_dump(suite))
    return workbench.folder / f"{name}.yaml"


def _cold(workbench: Workbench, suite: Path) -> Timed:
    cache = workbench.folder / "own-cache"
    shutil.rmtree(cache, ignore_errors=True)
    timed, results = workbench.run(suite, suite.stem, "--jobs", 2, cache=cache)
    again, _ = workbench.run(suite, suite.stem, cache=cache)
    print(
        f"{suite.stem}: {timed.seconds:.0f} s, peak {timed.gigabytes:.1f} GB; again {again.seconds:.1f} s;"
        f" {stage_times(results)}",
        flush=True,
    )
    return timed


def _phone_suite(workbench: Workbench, name: str, utterances: int, languages: int) -> Path:
    """Strings from Markov chains that blend the stand-in's decoded bigrams, at its lengths."""
    phones, spoken = workbench.phones("train")
    symbols, rng = np.array(phones[0].inventory.symbols), np.random.default_rng(0)
    counts = np.full((10, len(symbols), len(symbols)), 0.01)
    for heard, language in zip(phones, np.unique(spoken, return_inverse=True)[1], strict=True):
        np.add.at(counts[language], (heard.ids[:-1], heard.ids[1:]), 1)
    blends = np.tensordot(
        (rng.dirichlet([0.1] * 10, languages) + np.resize(np.eye(10), (languages, 10))) / 2,
        counts,
        1,
    )
    cumulative = (blends / blends.sum(axis=2, keepdims=True)).cumsum(axis=2)
    speakers, lengths = (
        np.arange(utterances) // 9,
        rng.choice([len(heard) for heard in phones], utterances),
    )
    ids = np.zeros((utterances, lengths.max() + 1), np.int8)
    for t in range(lengths.max()):
        rows = np.flatnonzero(lengths > t)
        ids[rows, t + 1] = (
            cumulative[speakers[rows] % languages, ids[rows, t], :-1] < rng.random((len(rows), 1))
        ).sum(1)

    def rows_of_manifest() -> Iterator[list[str]]:
        for speaker, row, length in zip(speakers, ids, lengths, strict=True):
            split = ("train", "dev", "test")[
                speaker // languages % 9 % 4 % 3 if speaker // languages % 9 < 8 else 0
            ]
            yield [
                f"l{speaker % languages}",
                f"s{speaker}",
                split,
                " ".join(symbols[row[1 : length + 1]]),
            ]

    no_scale = {
        "upr-subspace": {"representation": {"scale": 1}}
    }  # strings have no posteriors to scale
    header = ["language", "speaker", "split", "phones"]
    return _suite(
        workbench, name, header, rows_of_manifest(), front_end="transcripts", systems=no_scale
    )


def ten_times(workbench: Workbench) -> None:
    small, large = (
        _cold(workbench, _phone_suite(workbench, f"phones-{n}", n, 10)) for n in (8400, 84_000)
    )
    print(f"Ten times the utterances take {large.seconds / small.seconds:.1f} times as long.")


def odd_shapes(workbench: Workbench) -> None:
    fold = workbench.protocol.folds[0]
    everything = fold.train + fold.dev + fold.test
    clips = [
        [u.language, u.speaker, u.split, u.audio.path, start, start + 1]
        for u in everything
        for start in range(min(int(u.seconds), 2))
    ]
    _cold(workbench, _suite(workbench, f"{len(clips)}-one-second-clips", SOUND_COLUMNS, clips))

    hours = []
    for language in ("english", "tamil"):
        for split in ("train", "dev", "test"):
            sounds = [
                harness.read_audio(u.audio, 8000)
                for u in getattr(fold, split)
                if u.language == language
            ]
            path = workbench.folder / f"{language}-{split}.wav"
            soundfile.write(path, np.resize(np.concatenate(sounds), 3600 * 8000), 8000)
            hours.append([language, path.stem, split, path, "", ""])
    _cold(
        workbench,
        _suite(
            workbench,
            "six-hour-long-recordings",
            SOUND_COLUMNS,
            hours,
            conditions={"30s": {"cut_seconds": 30}},
        ),
    )
    _cold(workbench, _phone_suite(workbench, "100-languages", 8100, 100))


def commands(workbench: Workbench) -> None:
    """On 60 short clips in two languages, and on the run that `run` leaves at the paper's size."""
    fold, folder = workbench.protocol.folds[0], workbench.folder
    rows = []
    for split in (fold.train, fold.dev, fold.test):
        for language in ("english", "tamil"):
            some = [u for u in split if u.language == language and u.seconds < 10][:10]
            rows += [[u.language, u.speaker, u.split, u.audio.path, "", ""] for u in some]
    tiny, cache = _suite(workbench, "tiny", SOUND_COLUMNS, rows), ("--cache", folder / "own-cache")
    _cold(workbench, tiny)
    shutil.rmtree(folder / "made", ignore_errors=True)
    (folder / "made").mkdir()
    lines: list[tuple[object, ...]] = [
        ("--help",),
        ("plugins",),
        ("cache", *cache),
        ("check", "klda"),
    ]
    lines += [
        ("corpus", tiny.name, *cache),
        ("init", "tiny.tsv", "--out", "made/suite.yaml", "--no-download", *cache),
    ]
    lines += [("sweep", tiny.name, "upr-lm", "order=1,2,3", "--out", "made/sweep", *cache)]
    for run in ["tiny"] + ["warm"] * (folder / "warm").exists():
        lines += [
            ("score", f"{run}/scores/upr-lm.tsv", "--key", f"{run}/key.tsv"),
            ("identify", run, rows[0][3]),
            ("export", run, f"made/{run}.ctm"),
            ("report", run, "--out", f"made/{run}"),
        ]
    for line in lines:
        print(
            f"harness {' '.join(map(str, line[:2]))}: {workbench.command(*line).seconds:.2f} s",
            flush=True,
        )
    seconds, _ = best_of(
        2, lambda: harness.run_experiment(tiny, out=folder / "tiny", overwrite=True, cache=cache[1])
    )
    print(f"From Python, the tiny run again: {seconds:.2f} s")
