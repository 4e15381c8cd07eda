"""Files of time-aligned phone labels. A format is one function in `_READERS`."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import Alphabet, InputError, Labels, Seconds, read_text
from harness_phonetics.alphabets import is_release_of


class Segment(NamedTuple):
    start: Seconds
    end: Seconds
    symbol: str


def read_segments(path: Path) -> list[Segment]:
    """The labels of a file, in the format that its suffix names. The error lists every bad line."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: a label file's name must end in {' or '.join(_READERS)}")
    return reader(path)


def as_labels(segments: Sequence[Segment], alphabet: Alphabet) -> Labels:
    times = np.array([segment[:2] for segment in segments], dtype=float).reshape(-1, 2)
    return Labels(tuple(segment.symbol for segment in segments), alphabet, times)


def read_ptlola(path: Path) -> list[Segment]:
    """CSLU's format: a header, then `start end label` in frames. A closure joins its release."""
    lines = [" ".join(line.split()) for line in read_text(path).rstrip("\x00\x1a").splitlines()]
    size = next((n for n, line in enumerate(lines, 1) if "END OF HEADER" in line.upper()), 0)
    scale = re.search(r"(?i)MillisecondsPerFrame\s*:?\s*(\d*[.,]?\d+)", "\n".join(lines[:size]))
    if not scale or not (milliseconds := float(scale[1].replace(",", "."))):
        raise InputError(f"{path}: expected `MillisecondsPerFrame: N`, then `END OF HEADER`")
    segments: list[Segment] = []
    problems = []
    for number, line in enumerate(lines[size:], start=size + 1):
        if not (fields := line.split()):
            continue
        try:
            start, end = (float(field) * milliseconds / 1000 for field in fields[:2])
            symbol = fields[2]
        except (ValueError, IndexError):
            problems.append(f"{path}:{number}: expected `start end label`, not '{line[:40]}'")
            continue
        if not 0 <= start <= end < math.inf:
            problems.append(f"{path}:{number}: no segment can run from {fields[0]} to {fields[1]}")
        segments.append(Segment(start, end, symbol))
    if problems:
        raise InputError("\n".join(problems))
    return _join_closures(sorted(segments, key=lambda segment: segment.start))


def _join_closures(segments: list[Segment]) -> list[Segment]:
    joined: list[Segment] = []
    for segment in segments:
        if joined and is_release_of(joined[-1].symbol, segment.symbol):
            segment = segment._replace(start=joined.pop().start)
        joined.append(segment)
    return joined


_READERS: dict[str, Callable[[Path], list[Segment]]] = {".ptlola": read_ptlola}
