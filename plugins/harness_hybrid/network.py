"""A multilayer perceptron in numpy, and its training by AdamW on cross-entropy."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

Layers = list[np.ndarray]
"""Each is (inputs + 1, outputs) float32, with the biases as its last row."""

BATCH, LEARNING_RATE, WEIGHT_DECAY = 1024, 3e-3, 0.05
WARM_UP = 0.03
"""The share of the training in which the learning rate rises. It then falls to zero."""


def activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer after its ReLU, and the classes' log-posteriors."""
    values = [inputs]
    for layer in layers:
        output = values[-1] @ layer[:-1]
        output += layer[-1]
        values.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    output -= output.max(axis=1, keepdims=True)
    output -= np.log(np.exp(output).sum(axis=1, keepdims=True))
    return values


def gradients(layers: Layers, inputs: np.ndarray, classes: np.ndarray) -> Layers:
    """Of the mean cross-entropy."""
    *values, log_posteriors = activations(layers, inputs)
    error = np.exp(np.maximum(log_posteriors, -30))  # subnormal floats are very slow
    error[np.arange(len(classes)), classes] -= 1
    error /= len(classes)
    found = []
    for layer, value in zip(layers[::-1], values[::-1], strict=True):
        found.append(np.vstack([value.T @ error, error.sum(axis=0)]))
        if value is not inputs:
            error = error @ layer[:-1].T
            error *= value > 0
    return found[::-1]


def train(
    sizes: Sequence[int], chunks: Iterable[tuple[np.ndarray, np.ndarray]], count: int
) -> Layers:
    """One pass over `count` chunks of inputs and classes. `sizes` runs from inputs to classes."""
    random = np.random.default_rng(0)
    layers = [
        random.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in pairwise(sizes)
    ]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    step = 0
    for done, (inputs, classes) in enumerate(chunks):
        batches = np.array_split(random.permutation(len(classes)), len(classes) // BATCH + 1)
        for index, rows in enumerate(batches):
            step += 1
            progress = (done + (index + 0.5) / len(batches)) / count
            rate = LEARNING_RATE * min(progress / WARM_UP, 1 - progress)
            unbiased = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            found = gradients(layers, inputs[rows].astype(np.float32, copy=False), classes[rows])
            for layer, gradient, (mean, square) in zip(layers, found, moments, strict=True):
                gradient += 1e-15  # a dead unit's moments would decay into subnormals
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer *= 1 - rate * WEIGHT_DECAY
                layer -= rate * unbiased * mean / (np.sqrt(square) + 1e-8)
    return layers
