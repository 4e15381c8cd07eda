"""The speech in a run's signals: found once for each, when a front-end first needs it, and cached."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from harness.data import reads
from harness.data.corpus import Seconds, Utterance
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.data.speech import Speech
from harness.engine.cache import Cache
from harness.engine.parallel import batches, parallel_map
from harness.protocol.folds import Fold
from harness.runs.audit import Detection
from harness.stages.detection import Detector
from harness.stages.stage import Stage

SECONDS_A_PACK = 1200
MOST_WITHOUT_SPEECH = 1 / 3
"""Of the training recordings. With more, the corpus is not what the detector takes for speech."""


class SpeechFinder:
    """`train` decides whether the detector suits the corpus, so test has no say in that."""

    def __init__(self, stage: Stage | None, train: Sequence[Utterance], cache: Cache) -> None:
        self.stage, self._cache = stage, cache
        self._train = [u for u in train if u.audio and not u.silent]
        self._found: dict[str, Speech] = {}
        """Only what this run has asked for, so that its findings do not depend on the cache."""
        self._cached: dict[str, Speech] | None = None
        self.listened = 0
        """How many signals were not in the cache."""

    @cached_property
    def detector(self) -> Stage | None:
        """None if the suite has none, or if it finds too little speech in this corpus to be used."""
        if self.stage is None:
            return None
        self._find(self.stage, self._train, "train")
        spoken = [u for u in self._train if self._found[u.signal_fingerprint].spans]
        has_every_language = {u.language for u in spoken} == {u.language for u in self._train}
        has_enough = len(spoken) >= (1 - MOST_WITHOUT_SPEECH) * len(self._train)
        return self.stage if has_every_language and has_enough else None

    def find(self, utterances: Iterable[Utterance], step: str = "decode") -> None:
        """`step` is the one at which a dry run stops, if there is work to do."""
        if self.detector:
            self._find(self.detector, utterances, step)

    def of(self, utterance: Utterance) -> Speech | None:
        """After `find`. None if no detector is in use."""
        return self._found.get(utterance.signal_fingerprint) if self.detector else None

    def heard_seconds(self, utterance: Utterance) -> Seconds | None:
        return replace(utterance, speech=self.of(utterance)).heard_seconds

    def for_training(self, utterances: list[Utterance]) -> list[Utterance]:
        """What a front-end learns from: those with speech, less long non-speech at their ends.

        One with timed labels stays as it is, so that they still match its sound.
        """
        self.find(filter(_is_untimed, utterances), "train")
        pairs = ((u, self.of(u) if _is_untimed(u) else None) for u in utterances)
        return [_trimmed(u, speech) for u, speech in pairs if speech is None or speech.spans]

    def findings(self, folds: Sequence[Fold]) -> Detection | None:
        """Of the training utterances and the unaltered trials that were listened to. None if none was."""
        is_decided = all(u.signal_fingerprint in self._found for u in self._train)
        if not (self.stage and self._found and is_decided):
            return None
        if not self.detector:
            lacking = [u.id for u in self._train if not self._found[u.signal_fingerprint].spans]
            return Detection(self.stage.name, len(self._train), sorted(lacking), is_used=False)
        lists = [fold.train for fold in folds]
        lists += [some for f in folds for name, some in f.trials.items() if not name.effects]
        found = {u.id: speech for some in lists for u in some if (speech := self.of(u))}
        shortened = [speech for speech in found.values() if speech.shortens]
        return Detection(
            detector=self.stage.name,
            utterances=len(found),
            no_speech=sorted(id for id, speech in found.items() if not speech.spans),
            shortened=len(shortened),
            removed_seconds=round(sum(s.seconds - s.kept_seconds for s in shortened), 2),
        )

    def _find(self, stage: Stage, utterances: Iterable[Utterance], step: str) -> None:
        wanted = {u.signal_fingerprint: u for u in utterances if u.audio}
        if wanted.keys() <= self._found.keys():
            return
        key = f"speech/{fingerprint(code_fingerprint(__name__), stage)}"
        if self._cached is None:
            self._cached = {}
            for pack in sorted(self._cache.path(key).glob("[!.]*")):
                self._cached |= self._cache.load(f"{key}/{pack.name}") or {}
        self._found |= {signal: self._cached[signal] for signal in wanted if signal in self._cached}
        if missing := [u for signal, u in wanted.items() if signal not in self._found]:
            self._cache.before_work(step)
            self.listened += len(missing)
            tasks = batches(missing, [u.seconds or 1 for u in missing], SECONDS_A_PACK)
            task = partial(_detect, self._cache, key, stage)
            for found in parallel_map(task, tasks, "Finding speech"):
                self._found |= found


@reads.collecting()
def _detect(cache: Cache, key: str, stage: Stage, batch: list[Utterance]) -> dict[str, Speech]:
    detector = Detector(stage)
    found = {u.signal_fingerprint: detector.speech_of(u) for u in batch}
    return cache.store(f"{key}/{fingerprint(list(found))}", found)


def _is_untimed(utterance: Utterance) -> bool:
    return utterance.labels is None or utterance.labels.times is None


def _trimmed(utterance: Utterance, speech: Speech | None) -> Utterance:
    if not (speech and speech.shortens and (audio := utterance.audio)):
        return utterance
    start, end = speech.kept[0][0], speech.kept[-1][1]
    audio = replace(audio, start=audio.start + start, end=audio.start + end)
    return replace(utterance, audio=audio, seconds=end - start)
