"""`harness run` on the stand-in at the paper's size."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from recognizer import hmmlearn_decoding
from workbench import PAPER_SIZE, Workbench, report

from harness.scoring import metrics
from harness.scoring.calibration import calibrate
from harness_classifiers import SigmoidSvms
from harness_ngrams import TfidfLsi
from harness_subspace import Eigenframes, KernelLda


def stage_times(results: Any) -> str:
    return ", ".join(f"{s['name']} {s['kind']} {s['seconds']:.1f}" for s in results["stages"])


def _scores(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted((folder / "scores").iterdir())]


def cold_and_warm(workbench: Workbench) -> None:
    seconds = workbench.protocol.corpus.seconds  # synthesis, which is not timed
    for entry in workbench.cache.path("").iterdir():
        if entry.name != "generated":
            shutil.rmtree(entry)
    cold, results = workbench.run("ogi", "cold", "--set", PAPER_SIZE, "--jobs", 2)
    warm, _ = workbench.run("ogi", "warm", "--set", PAPER_SIZE, "--jobs", 2)
    rate, agreement = hmmlearn_decoding(workbench)
    evidence = f"peak {cold.gigabytes:.1f} GB; {stage_times(results)}"
    peer = "hmmlearn decoding it once, on two cores, scaled"
    report(
        f"Cold run, {seconds / 3600:.1f} h",
        cold.seconds,
        peer,
        rate * seconds / 2,
        evidence,
        agreement > 0.99,
    )
    same = _scores(workbench.folder / "cold") == _scores(workbench.folder / "warm")
    report(
        "The same run again", warm.seconds, "the cold run", cold.seconds, "the same scores", same
    )


def two_jobs(workbench: Workbench) -> None:
    """The shipped recognizer over the whole stand-in. Only the decoding is timed."""
    seconds = {}
    for jobs in (1, 2):
        before = set(workbench.cache.path("").iterdir())
        settings = (
            "--set",
            PAPER_SIZE,
            "--set",
            "front_end.train=none",
            "--only",
            "upr-lm",
            "--jobs",
            jobs,
        )
        _, results = workbench.run("ogi", f"jobs-{jobs}", *settings)
        (seconds[jobs],) = (
            stage["seconds"] for stage in results["stages"] if stage["kind"] == "decode"
        )
        for entry in set(workbench.cache.path("").iterdir()) - before:
            shutil.rmtree(entry)
    same = _scores(workbench.folder / "jobs-1") == _scores(workbench.folder / "jobs-2")
    report("Decoding with two jobs", seconds[2], "one job", seconds[1], "the same scores", same)


def approximations(workbench: Workbench) -> None:
    """What the routes for large corpora cost in dev EER, where the exact ones can still be run."""
    (train, languages), (dev, spoken) = workbench.phones("train"), workbench.phones("dev")
    truth, lengths = (
        np.unique(spoken, return_inverse=True)[1],
        np.array([len(u) for u in dev], float),
    )
    cases = {
        "svm, in ten parts": (TfidfLsi(), lambda n: SigmoidSvms(C=10, exact_up_to=n)),
        "klda, by conjugate gradients": (Eigenframes(), lambda n: KernelLda(exact_up_to=n)),
    }
    for name, (representation, back_end) in cases.items():
        fitting, scored = (
            representation.fit(train, languages).transform(train),
            representation.transform(dev),
        )
        rates = []
        for most in (len(train), len(train) // 10 + 1):
            scores = back_end(most).fit(fitting, languages).decision_function(scored)[None]
            rates.append(
                metrics.eer(
                    *metrics.trials(calibrate(scores, lengths, truth).apply(scores, lengths), truth)
                )
            )
        print(f"{name}: synthetic dev EER {rates[1]:.2%}; exact {rates[0]:.2%}", flush=True)
