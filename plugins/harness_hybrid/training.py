"""Train a `StateClassifier` on aligned clips, perturbed anew for each epoch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from harness_acoustics import STATES
from harness_hybrid import network
from harness_hybrid.augment import perturb
from harness_hybrid.classifier import StateClassifier
from harness_upr import Alignments

AXES = 160
PAUSES_KEPT = 0.2


def train_classifier(
    data: Alignments,
    extract: Callable[[np.ndarray], Iterable[np.ndarray]],
    name: str,
    hidden: Sequence[int],
    epochs: int,
    repeat: int = 1,
    passes: int = 1,
) -> StateClassifier:
    """`extract` gives the inputs called `name`, in parts; each frame lasts `repeat` × 10 ms.

    An epoch holds a frame for each 20 ms. Several `passes` over it spare a slow `extract`.
    """
    random = np.random.default_rng(0)

    def examples() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for samples, classes in data.clips:
            samples, speed = perturb(samples, random)
            inputs = np.concatenate(list(extract(samples)))
            places = (np.arange(len(inputs)) * repeat + 0.5) * speed
            classes = classes.take(places.astype(int), mode="clip")
            kept = (
                random.random(len(inputs)) < np.where(classes < STATES, PAUSES_KEPT, 1) * repeat / 2
            )
            yield inputs[kept], classes[kept]

    def epoch() -> tuple[np.ndarray, np.ndarray]:
        inputs, classes = zip(*examples(), strict=True)
        return np.concatenate(inputs), np.concatenate(classes)

    inputs, classes = first = epoch()
    counts = np.bincount(classes, minlength=STATES * len(data.inventory)) + 1
    fresh = chain([first], (epoch() for _ in range(epochs - 1)))
    chunks = (chunk for chunk in fresh for _ in range(passes))
    layers = network.train([inputs.shape[1], *hidden, len(counts)], chunks, epochs * passes)

    units = network.activations(layers, inputs[classes >= STATES][::5])[-2]
    axes = np.linalg.eigh(np.cov(units.T))[1][:, ::-1][:, :AXES]
    log_priors = np.log(counts / counts.sum())
    return StateClassifier(
        data.inventory, layers, log_priors, units.mean(axis=0), axes, name, data.speakers
    )
