"""The i-vector representation: its sizes, its training and its extraction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from annotated_types import Ge

import harness
from harness_ivector.frames import FrameSummary, checked, sample_frames
from harness_ivector.ubm import Ubm, train_ubm

if TYPE_CHECKING:
    from harness_ivector.total_variability import Statistics

Count = Annotated[int, Ge(1)]
USUAL_COMPONENTS, USUAL_RANK = 2048, 400
FRAMES_A_COMPONENT, FEWEST_FRAMES_A_COMPONENT = 1000, 20
UBM_FRAMES_A_COMPONENT = 2000
UTTERANCES_A_DIMENSION = 4
FEW_COMPONENTS = 32
UTTERANCES_A_BATCH = 128
HELD_BYTES = 2**30
"""Of statistics. Those of further utterances are computed again in each iteration."""


@dataclass
class IVectors(harness.Estimator):
    """The posterior mean of the factors that move a background model's means to an utterance's."""

    takes: ClassVar[str] = "frames"
    gives: ClassVar[str] = "vectors"
    citation: ClassVar[str] = (
        "N. Dehak, P. Kenny, R. Dehak, P. Dumouchel and P. Ouellet (2011). Front-end factor analysis"
        " for speaker verification."
    )

    components: Count | None = None
    """Of the UBM. By default a power of two, up to 2,048, that leaves 1,000 frames for each."""
    rank: Count | None = None
    """The length of an i-vector. By default a quarter of the training utterances, up to 400."""
    iterations: Count = 10
    """Of EM for the total variability matrix."""
    most_dimensions: Count = 64
    """Wider frames are projected on this many principal components."""
    most_utterances: Annotated[int, Ge(2)] = 20_000
    """The total variability matrix is trained on a random sample of no more than this."""
    seed: int = 0

    def fit(self, utterances: Sequence[np.ndarray], languages: np.ndarray | None = None) -> Self:
        random = np.random.default_rng(self.seed)
        summary = FrameSummary.of(utterances, self.most_dimensions)
        self.mean_, self.projection_ = summary.mean, summary.projection
        shape = int(summary.lengths.sum()), self.projection_.shape[1]
        usable = np.flatnonzero(summary.lengths)
        rows = np.sort(random.permutation(usable)[: self.most_utterances])
        components = self._components(shape[0])
        rank = self._rank(len(rows), components * shape[1])

        most = UBM_FRAMES_A_COMPONENT * components
        ubm = train_ubm(
            sample_frames(map(self._standard, utterances), shape, most, random), components, random
        )
        self.weights_, self.means_, self.variances_ = ubm.weights, ubm.means, ubm.variances
        self.loadings_ = self._train_loadings(utterances, rows.tolist(), rank, random)

        self.notes_ = []
        if self.components is None and components < FEW_COMPONENTS:
            self.notes_.append(
                f"With under {FEW_COMPONENTS * FRAMES_A_COMPONENT:,} training frames, the i-vectors'"
                f" background model has fewer than {FEW_COMPONENTS} components. That is too little"
                " speech to show what the method can do."
            )
        if len(rows) < len(usable):
            self.notes_.append(
                f"The i-vectors' total variability was trained on {len(rows):,} of the utterances."
                " Raise `most_utterances` to use more."
            )
        return self

    def transform(self, utterances: Sequence[np.ndarray]) -> np.ndarray:
        from harness_ivector.total_variability import TotalVariability

        model = TotalVariability(self.loadings_)
        vectors = np.empty((len(utterances), model.rank), np.float32)
        batches = self._statistics(utterances, range(len(utterances)))
        for row, vector in enumerate(chain.from_iterable(map(model.i_vectors, batches))):
            vectors[row] = vector
        return vectors

    def _components(self, frames: int) -> int:
        if self.components is None:
            affordable = max(frames // FRAMES_A_COMPONENT, 1)
            return min(1 << (affordable.bit_length() - 1), USUAL_COMPONENTS)
        if frames < FEWEST_FRAMES_A_COMPONENT * self.components:
            raise harness.InputError(
                f"{self.components:,} `components` need at least"
                f" {FEWEST_FRAMES_A_COMPONENT * self.components:,} training frames, and there are"
                f" {frames:,}. Lower the option, or leave it out to have it suit the data."
            )
        return self.components

    def _rank(self, utterances: int, supervector: int) -> int:
        if utterances < 2:
            raise harness.InputError("i-vectors need at least two training utterances with frames")
        if self.rank is None:
            return min(max(utterances // UTTERANCES_A_DIMENSION, 2), USUAL_RANK, supervector)
        if self.rank > min(utterances, supervector):
            raise harness.InputError(
                f"a `rank` of {self.rank:,} is more than the {utterances:,} training utterances or"
                f" the {supervector:,} means of the background model. Lower the option, or leave it"
                " out to have it suit the data."
            )
        return self.rank

    def _train_loadings(
        self,
        utterances: Sequence[np.ndarray],
        rows: list[int],
        rank: int,
        random: np.random.Generator,
    ) -> np.ndarray:
        from harness_ivector.total_variability import TotalVariability

        # In whole batches, so that the sums do not depend on how much is held.
        count = HELD_BYTES // (4 * self.means_.size * UTTERANCES_A_BATCH) * UTTERANCES_A_BATCH
        held = list(self._statistics(utterances, rows[:count]))
        loadings = random.standard_normal((*self.means_.shape, rank), np.float32)
        loadings *= 0.1 / np.sqrt(rank)
        for _ in range(self.iterations):
            batches = chain(held, self._statistics(utterances, rows[count:]))
            loadings = TotalVariability(loadings).improved(batches)
        return loadings

    def _statistics(
        self, utterances: Sequence[np.ndarray], rows: Sequence[int]
    ) -> Iterator[Statistics]:
        from harness_ivector.total_variability import Statistics

        ubm, spreads = Ubm(self.weights_, self.means_, self.variances_), np.sqrt(self.variances_)
        for batch in batched(rows, UTTERANCES_A_BATCH, strict=False):
            counts = np.empty((len(batch), len(ubm.weights)), np.float32)
            offsets = np.empty((len(batch), ubm.means.size), np.float32)
            for n, row in enumerate(batch):
                count, sums = ubm.statistics(self._standard(utterances[row]), order=1)
                counts[n] = count
                offsets[n] = ((sums - count[:, None] * ubm.means) / spreads).ravel()
            yield Statistics(counts, offsets)

    def _standard(self, utterance: np.ndarray) -> np.ndarray:
        centred = (checked(utterance, len(self.mean_)) - self.mean_).astype(np.float32)
        return centred @ self.projection_.astype(np.float32)
