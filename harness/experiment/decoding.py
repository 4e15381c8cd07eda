"""Train front-ends and run them over the signals, once for all the systems and folds that share one.

Outputs are cached in packs, by signal, so only new and changed utterances are decoded. This process
reads only each pack's summaries.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any

from harness.data import reads
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure, blaming
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.data.phones import Phones
from harness.data.speech import Speech
from harness.engine.cache import Cache
from harness.engine.checkpoints import resumable
from harness.engine.parallel import batches, parallel_map
from harness.experiment.outputs import OutputList
from harness.protocol.corpora import with_corpora
from harness.protocol.folds import Fold
from harness.protocol.speech import SpeechFinder
from harness.runs.timing import Timings
from harness.runs.trials import DecodedPhones
from harness.stages.fitted import (
    FittedStage,
    StageRecord,
    Training,
    needed_for_training,
    wanted_resources,
)
from harness.stages.inputs import has_speech, is_empty, vector_size
from harness.stages.resources import ONE_THREAD
from harness.stages.stage import Stage

SECONDS_A_PACK = 600


@dataclass(frozen=True)
class Summary:
    """Of one output."""

    pack: str
    is_empty: bool
    vector_size: int | None
    phones: DecodedPhones | None


@dataclass
class Decoded:
    """A trained front-end, and what it has decoded so far."""

    key: str
    stage: Stage
    record: StageRecord
    finder: SpeechFinder
    summaries: dict[str, Summary] = field(default_factory=dict)
    """By signal."""
    indexed: dict[str, frozenset[str]] = field(default_factory=dict)
    """The signals in each pack whose index has been read, whether or not it was of use."""

    def speech(self, utterance: Utterance) -> Speech | None:
        return self.finder.of(utterance) if self.stage.takes == "audio" else None

    def signal(self, utterance: Utterance) -> str:
        if self.stage.takes == "features":
            return utterance.stream(self.stage.stream).features_fingerprint
        if self.stage.takes in ("labels", "words"):
            return fingerprint(utterance.signal(self.stage.takes, self.stage.stream))
        if (speech := self.speech(utterance)) and speech.shortens:
            return fingerprint(utterance.signal_fingerprint, speech.kept)
        return utterance.signal_fingerprint

    def has_speech(self, utterance: Utterance) -> bool:
        if (speech := self.speech(utterance)) and not speech.spans:
            return False
        return has_speech(
            utterance, self.stage.takes, self.summaries[self.signal(utterance)].is_empty
        )

    def phones(self, utterance: Utterance) -> DecodedPhones | None:
        """With their times in the recording."""
        phones, speech = self.summaries[self.signal(utterance)].phones, self.speech(utterance)
        if phones is None or speech is None:
            return phones
        if not speech.spans:
            return DecodedPhones("", None if phones.times is None else phones.times[:0])
        if speech.shortens and phones.times is not None:
            return DecodedPhones(phones.symbols, speech.in_recording(phones.times))
        return phones

    def outputs(self, utterances: Sequence[Utterance]) -> OutputList:
        speech = tuple(map(self.has_speech, utterances))
        signals = tuple(map(self.signal, compress(utterances, speech)))
        packs = tuple(self.summaries[signal].pack for signal in signals)
        sizes = tuple(self.summaries[signal].vector_size for signal in signals)
        return OutputList(self.key, speech, signals, packs, sizes)


class Decoder:
    def __init__(self, cache: Cache, timings: Timings, finder: SpeechFinder) -> None:
        self._cache, self._timings, self._finder = cache, timings, finder
        self._keys: dict[tuple[str, Fold], str] = {}
        self._decoded: dict[str, Decoded] = {}
        self._failures: dict[tuple[str, frozenset[object]], StageFailure] = {}

    def decode(self, stage: Stage, seed: int, fold: Fold, utterances: list[Utterance]) -> Decoded:
        """Raises `StageFailure`, and at once for each later system with the same stage and effects."""
        stage = with_corpora(stage, fold.corpora)
        name = fingerprint(stage, seed)
        attempt = name, frozenset(u.effects for u in utterances)
        if attempt in self._failures:
            raise self._failures[attempt]
        try:
            if stage.takes == "audio":
                self._find_speech(utterances)
            if (name, fold) not in self._keys:
                # One with no randomness keeps seed 0, so that another seed needs no new decoding.
                key = self._train(stage, seed if stage.follows_seed else 0, fold)
                if self._decoded[key].record.is_random:
                    key = self._train(stage, seed, fold)
                self._keys[name, fold] = key
            decoded = self._decoded[self._keys[name, fold]]
            self._fill(decoded, utterances)
        except StageFailure as failure:
            self._failures[attempt] = failure
            raise
        return decoded

    def _find_speech(self, utterances: list[Utterance]) -> None:
        if self._finder.stage:
            with self._timings.of(self._finder.stage.name, "read") as timing:
                listened = self._finder.listened
                self._finder.find(utterances)
                timing.cached &= self._finder.listened == listened

    def _train(self, stage: Stage, seed: int, fold: Fold) -> str:
        train = needed_for_training(stage, seed, fold.train + fold.recognizer)
        if stage.takes == "audio":
            train = self._finder.for_training(train)
        labels = [u.labels for u in train] if stage.takes == "labels" else None
        key = fingerprint(code_fingerprint(__name__), stage, seed, train, labels)
        if key not in self._decoded:
            with self._timings.of(stage.name, "train") as timing:
                entry = self._cache.load(f"{key}/front-end")
                if entry is None:
                    self._cache.before_work("train")
                    timing.cached = False
                    with reads.collecting(), blaming(stage.name), resumable(self._cache, key):
                        front_end = FittedStage.fit(stage, seed, Training(train))
                        entry = self._cache.store(
                            f"{key}/front-end", (front_end, front_end.record())
                        )
            self._decoded[key] = Decoded(key, stage, entry[1], self._finder)
        return key

    def _fill(self, decoded: Decoded, utterances: list[Utterance]) -> None:
        cache, name, known = self._cache, decoded.stage.name, decoded.summaries
        # Packs follow the order of the folds' lists, so that a stage can stream them.
        ordered = sorted(utterances, key=lambda utterance: utterance.signal_fingerprint)
        wanted = {decoded.signal(utterance): utterance for utterance in ordered}
        if wanted.keys() <= known.keys():
            return
        with self._timings.of(name, "decode") as timing:
            self._take_from_cache(decoded, wanted.keys())
            missing = [
                (signal, replace(u, speech=decoded.speech(u)))
                for signal, u in wanted.items()
                if signal not in known
            ]
            if missing:
                cache.before_work("decode")
                timing.cached = False
            tasks = batches(missing, [u.seconds or 1 for _, u in missing], SECONDS_A_PACK)
            task = partial(_decode, cache, decoded.key, decoded.stage.without_corpora())
            resources = wanted_resources(decoded.stage) if tasks else ONE_THREAD
            for summaries in parallel_map(
                task, tasks, f"Decoding with {name}", resources=resources
            ):
                known |= summaries

    def _take_from_cache(self, decoded: Decoded, wanted: Set[str]) -> None:
        cache, known = self._cache, decoded.summaries
        lacking, in_use = set(wanted - known.keys()), {summary.pack for summary in known.values()}
        for index in sorted(cache.path(decoded.key).glob("*.index")):
            pack = f"{decoded.key}/{index.stem}"
            signals = decoded.indexed.get(pack)
            if pack in in_use or (signals is not None and lacking.isdisjoint(signals)):
                continue
            summaries = cache.load(f"{pack}.index") or {}
            decoded.indexed[pack] = frozenset(summaries)
            if not lacking.isdisjoint(summaries) and cache.holds(pack):
                known |= summaries
                lacking.difference_update(summaries)


@reads.collecting()
def _decode(
    cache: Cache, key: str, stage: Stage, batch: list[tuple[str, Utterance]]
) -> dict[str, Summary]:
    with stage.running():
        front_end, _ = cache.require(f"{key}/front-end")
    signals = [signal for signal, _ in batch]
    outputs = dict(zip(signals, front_end.decode([u for _, u in batch]), strict=True))
    pack = f"{key}/{fingerprint(signals)}"
    with blaming(stage.name):
        cache.store(pack, outputs)
    return cache.store(f"{pack}.index", {s: _summary(pack, one) for s, one in outputs.items()})


def _summary(pack: str, output: Any) -> Summary:
    is_phones = isinstance(output, Phones)
    phones = DecodedPhones(" ".join(output.symbols), output.times) if is_phones else None
    return Summary(pack, is_empty(output), vector_size(output), phones)
