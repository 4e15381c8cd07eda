"""Núñez's Table 3 and Figure 2, for the report. Each list has an item for each language."""

import numpy as np

import harness
from harness_articulatory.trigrams import Trigrams

PLOTTED_TRIGRAMS = 500


def reduction_table(
    languages: list[str], every: list[np.ndarray], distinct: list[np.ndarray]
) -> harness.ReportTable:
    return harness.ReportTable(
        "Training trigrams before and after reduction",
        ["Language", "Before", "After", "Kept"],
        [
            [name, len(before), len(after), f"{len(after) / len(before):.1%}"]
            for name, before, after in zip(languages, every, distinct, strict=True)
        ],
        "As in Núñez's Table 3: one copy of each distinct trigram is kept for each language.",
    )


def components_plot(
    languages: list[str], distinct: list[np.ndarray], trigrams: Trigrams
) -> harness.ReportPlot:
    rng, each = np.random.default_rng(0), max(PLOTTED_TRIGRAMS // len(languages), 2)
    samples = [trigrams.expand(rng.permutation(cells)[:each]) for cells in distinct]
    centre = np.concatenate(samples).mean(axis=0)
    axes = np.linalg.svd(np.concatenate(samples) - centre, full_matrices=False)[2][:2]
    return harness.ReportPlot(
        "Principal components of the training trigrams",
        "First component",
        "Second component",
        {
            name: ((sample - centre) @ axes.T).round(3).tolist()
            for name, sample in zip(languages, samples, strict=True)
        },
        caption=f"As in Núñez's Figure 2: {sum(map(len, samples))} distinct trigrams, drawn at random.",
    )
