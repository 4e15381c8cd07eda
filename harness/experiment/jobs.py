"""From a system and a fold to a job: augment, decode, and give each stage its seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, count

from harness.config.systems import Pipeline
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure
from harness.engine.cache import Cache
from harness.experiment.augmenting import Augmenter
from harness.experiment.decoding import Decoded, Decoder
from harness.experiment.fitting import Job, JobResult
from harness.protocol.folds import Fold, shuffled
from harness.protocol.plan import Protocol
from harness.runs.timing import Timings
from harness.stages.labels import with_labels


@dataclass(frozen=True)
class JobSpec:
    """One system at one point of its grid, learning from one fold with one seed."""

    system: str
    point: Pipeline
    fold: Fold
    seed: int
    with_background: bool = False
    """Its representations and back-end learn the fold's out-of-set training languages too."""


class JobMaker:
    def __init__(self, protocol: Protocol, cache: Cache, timings: Timings, first_seed: int) -> None:
        self._languages, self._first_seed = protocol.languages, first_seed
        self._decoder = Decoder(cache, timings, protocol.speech)
        self._augmenter = Augmenter(protocol.augment)
        self._random: dict[str, set[int]] = defaultdict(set)
        """For each system, the positions of the stages that have been seen to be random."""

    def is_random(self, system: str) -> bool:
        return bool(self._random[system])

    def observe(self, system: str, result: JobResult) -> None:
        for outcome in result.outcomes:
            self._random[system].update(compress(count(1), outcome.is_random))

    def make(
        self, spec: JobSpec, scored: Sequence[list[Utterance]], final: bool = False
    ) -> tuple[Decoded, Job]:
        """Each set is decoded by itself, so that none changes the batches of another."""
        point, fold, random = spec.point, spec.fold, self._random[spec.system]
        added = self._augmenter.copies(spec.system, fold, spec.seed)
        if spec.with_background:
            copies = self._augmenter.copies(spec.system, fold, spec.seed, of_background=True)
            added += [fold.background, *copies]
        for utterances in (fold.train + fold.dev, *added, *scored):
            decoded = self._decoder.decode(point.front_end, spec.seed, fold, utterances)
        if decoded.record.is_random:
            random.add(0)
        train = shuffled(filter(decoded.has_speech, chain(fold.train, *added)))
        if missing := sorted(set(self._languages) - {u.language for u in train}):
            raise StageFailure(
                f"{point.front_end.name}: found no speech to train on for: {', '.join(missing)}"
            )
        # A stage with no randomness keeps the first seed, and so its place in the cache.
        positions = range(1, len(point.stages))
        return decoded, Job(
            representations=point.representations,
            back_ends=tuple(with_labels(point.back_end, point.stages[-2]).points()),
            seeds=tuple(spec.seed if n in random else self._first_seed for n in positions),
            train=decoded.outputs(train),
            languages=tuple(u.language for u in train),
            speakers=tuple(u.group for u in train),
            scored=tuple(decoded.outputs(some) for some in scored),
            final=final,
        )
