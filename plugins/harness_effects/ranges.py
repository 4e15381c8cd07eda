"""Options that are a number, or a range from which each recording draws its own."""

import numpy as np

import harness

Range = float | tuple[float, float]


def check_range(option: str, value: Range, least: float, most: float) -> None:
    low, high = np.broadcast_to(value, 2)
    if not least <= low <= high <= most:
        raise harness.InputError(
            f"{option} must be a number from {least:g} to {most:g}, or [low, high] within those,"
            f" not {np.array(value).tolist()}"
        )


def draw(value: Range, random: np.random.Generator) -> float:
    """Uniformly. A number takes a draw too, so that the later draws are those of a range."""
    low, high = np.broadcast_to(value, 2)
    return float(random.uniform(low, high))
