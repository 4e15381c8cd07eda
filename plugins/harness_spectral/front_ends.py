"""Log mel energies and MFCCs, from 25 ms of sound every 10 ms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Gt, Interval

import harness
from harness_spectral.shifted_deltas import ShiftedDeltas

Normalisation = Literal["none", "mean", "mean-variance"]
Decibels = Annotated[float, Gt(0)]


@dataclass
class Filterbank:
    """Log mel filterbank energies, every 10 ms."""

    takes: ClassVar[str] = "audio"
    gives: ClassVar[str] = "frames"

    sample_rate: Annotated[int, Ge(1000)] = 8000
    filters: Annotated[int, Ge(1)] = 40
    lowest_hertz: Annotated[float, Ge(0)] = 100
    highest_hertz: Annotated[float, Gt(0)] | None = None
    """By default, 95% of half the sample rate."""
    drop_below: Decibels | None = None
    """Frames that are this many decibels under the utterance's loud ones are left out."""
    normalise: Normalisation = "mean"
    """Over the frames that are kept of each utterance."""

    def check_before_run(self, languages: Sequence[str]) -> None:
        self._check_options()

    def transform(self, signals: Sequence[np.ndarray]) -> list[np.ndarray]:
        self._check_options()
        return [self._frames(samples) for samples in signals]

    def _check_options(self) -> None:
        low, high = self._band()
        if not low < high <= self.sample_rate / 2:
            raise harness.InputError(
                f"The filters would span {low:g} to {high:g} Hz. `lowest_hertz` must be under"
                f" `highest_hertz`, and that at most half the `sample_rate` of {self.sample_rate}."
            )
        if not self._mel_filters().any(axis=0).all():
            raise harness.InputError(
                f"With {self.filters} `filters` from {low:g} to {high:g} Hz, some are too narrow"
                " to hold any frequency of the spectrum. Use fewer."
            )

    def _frames(self, samples: np.ndarray) -> np.ndarray:
        from harness_acoustics import mfcc

        log_energies = mfcc.log_mel(samples, self.sample_rate, self._mel_filters())
        features = self._features(log_energies)
        if not len(features):
            return features
        if self.drop_below is not None:
            levels = 10 * np.log10(np.exp(log_energies).sum(axis=1))
            # A percentile, so that a click does not set the level.
            features = features[levels >= np.percentile(levels, 95) - self.drop_below]
        if self.normalise != "none":
            mfcc.normalise(features, variance=self.normalise == "mean-variance")
        return features

    def _features(self, log_energies: np.ndarray) -> np.ndarray:
        return log_energies

    def _band(self) -> tuple[float, float]:
        return self.lowest_hertz, self.highest_hertz or 0.475 * self.sample_rate

    def _mel_filters(self) -> np.ndarray:
        from harness_acoustics.mfcc import mel_filters

        return mel_filters(self.sample_rate, self.filters, *self._band())


@dataclass
class Mfcc(Filterbank):
    """Mel cepstra every 10 ms, with their deltas or their shifted deltas."""

    filters: Annotated[int, Ge(1)] = 23
    drop_below: Decibels | None = 30
    normalise: Normalisation = "mean-variance"
    cepstra: Annotated[int, Ge(1)] | None = None
    """With C0. By default 13, or the N of `shifted_deltas`."""
    deltas: Annotated[int, Interval(ge=0, le=3)] | None = None
    """1 adds deltas, and 2 double deltas too. By default 2, or none with `shifted_deltas`."""
    shifted_deltas: str | None = None
    """N-d-P-k, such as 7-1-3-7."""

    def _check_options(self) -> None:
        super()._check_options()
        count, _, shifted = self._layout()
        if count > self.filters:
            raise harness.InputError(f"{count} cepstra need as many `filters`, not {self.filters}.")
        if shifted and shifted.cepstra > count:
            raise harness.InputError(
                f"`shifted_deltas` {self.shifted_deltas} needs {shifted.cepstra} `cepstra`,"
                f" not {count}."
            )

    def _features(self, log_energies: np.ndarray) -> np.ndarray:
        from harness_acoustics import mfcc

        count, order, shifted = self._layout()
        cepstra = mfcc.cepstra(log_energies, count)
        features = mfcc.with_deltas(cepstra, order)
        return np.hstack([features, shifted.of(cepstra)]) if shifted else features

    def _layout(self) -> tuple[int, int, ShiftedDeltas | None]:
        """The number of cepstra, the order of the deltas, and the shifted deltas."""
        if self.shifted_deltas is None:
            return self.cepstra or 13, 2 if self.deltas is None else self.deltas, None
        shifted = ShiftedDeltas.parse(self.shifted_deltas)
        return self.cepstra or shifted.cepstra, self.deltas or 0, shifted
