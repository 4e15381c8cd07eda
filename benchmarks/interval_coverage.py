"""How often the intervals of `compare` hold the truth, on simulated scores with a known EER.

python benchmarks/interval_coverage.py [REPEATS]
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from harness.scoring.intervals import ALPHA, compare
from harness.scoring.metrics import eer, trials

SEED = 2027
UTTERANCES = 9
SPEAKER_SHARE = 1 / 3
REDUCTION = 0.2
"""How much lower the better system's EER is."""
POPULATION = 2_000_000
"""Utterances, each from a speaker of its own, on which the true EERs are measured."""


@dataclass(frozen=True)
class Setting:
    name: str
    speakers: int = 8
    """In each language."""
    languages: int = 10
    eer: float = 0.1
    correlation: float = 0.5
    """Between two systems' noise."""
    unequal: bool = False
    """Log-normal (σ = 1) numbers of utterances a speaker, with about the same mean."""


SETTINGS = [
    Setting("8 speakers a language"),
    Setting("20 speakers a language", speakers=20),
    Setting("EER 3%", eer=0.03),
    Setting("EER 25%", eer=0.25),
    Setting("Unequal utterances a speaker", unequal=True),
    Setting("Systems correlated 0.9", correlation=0.9),
    Setting("2 languages", languages=2),
    Setting("2 speakers a language", speakers=2),
    Setting("1 speaker a language", speakers=1),
]


def simulate(
    rng: np.random.Generator, setting: Setting, separations: Sequence[float]
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Scores for each separation, the truth and the speakers, for one test set."""
    count = setting.speakers * setting.languages
    sizes = np.full(count, UTTERANCES)
    if setting.unequal:
        sizes = np.round(sizes * rng.lognormal(-0.5, 1, count)).clip(min=1).astype(int)
    speakers = np.repeat(np.arange(count), sizes)
    truth = speakers % setting.languages

    def noise() -> np.ndarray:
        voice = rng.normal(0, np.sqrt(SPEAKER_SHARE), (count, setting.languages))[speakers]
        return voice + rng.normal(0, np.sqrt(1 - SPEAKER_SHARE), voice.shape)

    shared, own = np.sqrt(setting.correlation) * noise(), np.sqrt(1 - setting.correlation)
    scores = [_scores(shared + own * noise(), truth, each) for each in separations]
    return scores, truth, speakers


def true_eer(separation: float, languages: int, utterances: int = POPULATION) -> float:
    truth = np.arange(utterances) % languages
    noise = np.random.default_rng(SEED).normal(size=(utterances, languages))
    return eer(*trials(_scores(noise, truth, separation), truth))


def separation_for(rate: float, languages: int) -> float:
    """The distance between the target and non-target means that gives about this EER."""
    return brentq(lambda d: true_eer(d, languages, 50_000) - rate, 0.1, 6, xtol=1e-3)


def _scores(noise: np.ndarray, truth: np.ndarray, separation: float) -> np.ndarray:
    """The exact log-likelihoods of unit Gaussians whose means lie on the axes."""
    return separation * (noise + separation * (truth[:, None] == np.arange(noise.shape[1])))


def row(rng: np.random.Generator, setting: Setting, repeats: int) -> str:
    rates = setting.eer, setting.eer * (1 - REDUCTION)
    plain, good = (separation_for(rate, setting.languages) for rate in rates)
    plain_eer, good_eer = true_eer(plain, setting.languages), true_eer(good, setting.languages)
    true = {"base": plain_eer, "twin": plain_eer, "good": good_eer}
    outcomes = []
    for repeat in range(repeats):
        scores, truth, speakers = simulate(rng, setting, [plain, plain, good])
        result = compare(dict(zip(true, scores, strict=True)), truth, speakers, seed=repeat)
        pairs = {frozenset((pair.better, pair.worse)): pair for pair in result.pairs}
        equal, unequal = pairs[frozenset(("base", "twin"))], pairs[frozenset(("base", "good"))]
        difference = true[unequal.worse] - true[unequal.better]
        low, high = result.intervals["base"]
        least, most = unequal.reduction_low, unequal.reduction_high
        outcomes.append(
            (
                plain_eer,
                high - low,
                low <= plain_eer <= high,
                unequal.difference_low <= difference <= unequal.difference_high,
                least is None or most is None or least <= difference / true[unequal.worse] <= most,
                least is None,
                equal.p_value < ALPHA,
                unequal.p_value < ALPHA and unequal.better == "good",
            )
        )
    cells = [setting.name, *(f"{100 * share:.1f}" for share in np.mean(outcomes, axis=0))]
    return f"| {' | '.join(cells)} |"


def main(repeats: int = 1000) -> None:
    print(f"Percentages over {repeats} repeats\n")
    print(
        "| Setting | True EER | Width | EER covered | Difference covered | Reduction covered "
        "| Reduction unbounded | Equal called different | Power |"
    )
    print("|---" * 9 + "|")
    generators = np.random.default_rng(SEED).spawn(len(SETTINGS))
    for rng, setting in zip(generators, SETTINGS, strict=True):
        print(row(rng, setting, repeats), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
