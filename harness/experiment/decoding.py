"""Train front-ends and run them over the signals, once for all the systems and folds that share one.

Outputs are cached in packs, by signal, so only new and changed utterances are decoded.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.data import reads
from harness.data.corpus import Corpus, Utterance
from harness.data.errors import InputError, StageFailure, blaming
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.data.phones import Phones
from harness.engine.cache import Cache
from harness.engine.parallel import batches, parallel_map
from harness.files.audio import read_audio
from harness.files.features import read_features
from harness.protocol.corpora import with_corpora
from harness.protocol.folds import Fold
from harness.runs.results import DecodedPhones
from harness.runs.timing import Timings
from harness.stages.fitted import Fitted, describe_fitted, noting_convergence
from harness.stages.stage import Stage

SECONDS_A_PACK = 600
DEFAULT_RATE = 16_000


@dataclass(frozen=True)
class Outputs:
    """Where a front-end's outputs for some utterances lie in the cache. It holds no id or label."""

    front_end: str
    signals: tuple[str, ...]
    packs: frozenset[str]

    @property
    def fingerprint(self) -> object:
        return [self.front_end, self.signals]


def load_outputs(cache: Cache, *sets: Outputs) -> list[Any]:
    """Each set's outputs. The sets share their packs, so each is read once."""
    found: dict[str, Any] = {}
    for pack in frozenset().union(*(some.packs for some in sets)):
        found |= _required(cache, pack)
    return [stacked([found[signal] for signal in some.signals]) for some in sets]


def stacked(outputs: list[Any]) -> Any:
    """The list, or one matrix if the outputs are vectors."""
    shapes = {output.shape if isinstance(output, np.ndarray) else () for output in outputs}
    return np.stack(outputs) if len(shapes) == 1 and len(shapes.pop()) == 1 else outputs


def is_empty_output(output: Any) -> bool:
    if isinstance(output, Phones):
        return not output.inventory.is_speech[output.ids].any()
    return isinstance(output, np.ndarray | list | tuple) and not len(output)


@dataclass
class Decoded:
    """A trained front-end, and what it has decoded so far."""

    key: str
    stage: Stage
    fitted: Fitted
    packs: dict[str, str] = field(default_factory=dict)
    phones: dict[str, DecodedPhones] = field(default_factory=dict)
    empty: set[str] = field(default_factory=set)

    def signal(self, utterance: Utterance) -> str:
        if self.stage.takes == "labels" and utterance.labels:
            return utterance.labels.fingerprint
        return (
            utterance.features_fingerprint
            if self.stage.takes == "features"
            else utterance.signal_fingerprint
        )

    def is_empty(self, utterance: Utterance) -> bool:
        """It has no sound or no phones, so it is left out of training and scored as a tie."""
        return self.signal(utterance) in self.empty or (
            utterance.silent and self.stage.takes == "audio"
        )

    def heard(self, utterance: Utterance) -> DecodedPhones:
        return self.phones[self.signal(utterance)]

    def outputs(self, utterances: Sequence[Utterance]) -> Outputs:
        signals = tuple(map(self.signal, utterances))
        return Outputs(self.key, signals, frozenset(self.packs[signal] for signal in signals))

    def add(self, pack: str, outputs: dict[str, Any]) -> None:
        for signal, output in outputs.items():
            self.packs[signal] = pack
            if isinstance(output, Phones):
                self.phones[signal] = DecodedPhones(" ".join(output.symbols), output.times)
            if is_empty_output(output):
                self.empty.add(signal)


class Decoder:
    def __init__(self, cache: Cache, timings: Timings) -> None:
        self._cache, self._timings = cache, timings
        self._keys: dict[tuple[str, Fold], str] = {}
        self._decoded: dict[str, Decoded] = {}
        self._failures: dict[str, StageFailure] = {}

    def decode(self, stage: Stage, seed: int, fold: Fold, utterances: list[Utterance]) -> Decoded:
        """Raises `StageFailure`, and at once for each later system that uses the same stage."""
        stage = with_corpora(stage, fold.corpora)
        seed = seed if stage.takes_seed else 0  # so that another seed needs no new decoding
        name = fingerprint(stage, seed)
        if name in self._failures:
            raise self._failures[name]
        try:
            if (name, fold) not in self._keys:
                self._keys[name, fold] = self._train(stage, seed, fold)
            decoded = self._decoded[self._keys[name, fold]]
            self._fill(decoded, utterances)
        except StageFailure as failure:
            self._failures[name] = failure
            raise
        return decoded

    def _train(self, stage: Stage, seed: int, fold: Fold) -> str:
        train = [u for u in fold.train + fold.recognizer if getattr(u, stage.takes or "audio")]
        with blaming(stage.name), stage.running():
            front_end = stage.build(seed)
            learns = hasattr(front_end, "fit")
            if not learns or (
                hasattr(front_end, "learns_from") and not front_end.learns_from(train)
            ):
                train = []
        labels = [u.labels for u in train] if stage.takes == "labels" else None
        key = fingerprint(code_fingerprint(__name__), stage, seed, train, labels)
        if key not in self._decoded:
            with self._timings.of(stage.name, "train") as timing:
                entry = self._cache.load(f"{key}/front-end")
                if entry is None:
                    self._cache.before_work("train")
                    timing.cached = False
                    with reads.collecting(), blaming(stage.name):
                        entry = (front_end, _fit(stage, front_end, seed, train))
                        self._cache.store(f"{key}/front-end", entry)
            self._decoded[key] = Decoded(key, stage, entry[1])
        return key

    def _fill(self, decoded: Decoded, utterances: list[Utterance]) -> None:
        cache, name = self._cache, decoded.stage.name
        wanted = {decoded.signal(utterance): utterance for utterance in utterances}
        if wanted.keys() <= decoded.packs.keys():
            return
        with self._timings.of(name, "decode") as timing:
            for index in sorted(cache.path(decoded.key).glob("*.index")):
                pack = f"{decoded.key}/{index.stem}"
                signals = cache.load(f"{pack}.index") or ()
                if any(signal in wanted and signal not in decoded.packs for signal in signals):
                    decoded.add(pack, cache.load(pack) or {})
            missing = [(s, u) for s, u in sorted(wanted.items()) if s not in decoded.packs]
            if missing:
                cache.before_work("decode")
                timing.cached = False
            tasks = batches(missing, [u.seconds or 1 for _, u in missing], SECONDS_A_PACK)
            task = partial(_decode, cache, decoded.key, _without_corpora(decoded.stage))
            for pack in parallel_map(task, tasks, f"Decoding with {name}"):
                decoded.add(pack, _required(cache, pack))


def _fit(stage: Stage, front_end: Any, seed: int, train: list[Utterance]) -> Fitted:
    corpora = [value for value in stage.options.values() if isinstance(value, Corpus)]
    given = [*train, *(utterance for corpus in corpora for utterance in corpus.utterances)]
    in_the_key: set[Path] = {u.audio.path for u in given if u.audio}
    in_the_key |= {u.features for u in given if u.features}
    learns = hasattr(front_end, "fit")
    np.random.seed(seed)
    with stage.running(in_the_key):
        with noting_convergence(stage.name) as warned:
            if learns:
                front_end.fit(train)
        return describe_fitted(front_end, learns, warned)


def _without_corpora(stage: Stage) -> Stage:
    """Small enough to send with every task."""
    return Stage(stage.type, {k: v for k, v in stage.options.items() if not isinstance(v, Corpus)})


@reads.collecting()
def _decode(cache: Cache, key: str, stage: Stage, batch: list[tuple[str, Utterance]]) -> str:
    with stage.running():
        front_end, _ = _required(cache, f"{key}/front-end")
    signals = [signal_for(front_end, stage.takes, utterance) for _, utterance in batch]
    hashes = [signal for signal, _ in batch]
    pack = f"{key}/{fingerprint(hashes)}"
    with blaming(stage.name):
        with stage.running():
            outputs = list(front_end.transform(signals))
        if len(outputs) != len(signals):
            raise InputError(f"transform gave {len(outputs)} outputs for {len(signals)} signals")
        cache.store(pack, dict(zip(hashes, outputs, strict=True)))
    cache.store(f"{pack}.index", hashes)
    return pack


def signal_for(front_end: Any, takes: str | None, utterance: Utterance) -> Any:
    """All that `transform` is given of an utterance: its samples, its features or its labels."""
    if takes == "features" and utterance.features:
        return read_features(utterance.features)
    if takes == "labels" or utterance.audio is None:
        return utterance.labels
    return read_audio(utterance.audio, getattr(front_end, "sample_rate", DEFAULT_RATE))


def _required(cache: Cache, key: str) -> Any:
    """An entry that this run has made, or has found to be current."""
    if (entry := cache.load(key, outdated_too=True)) is None:
        raise InputError(f"{cache.path(key)}: this cache entry vanished in mid-run; run again")
    return entry
