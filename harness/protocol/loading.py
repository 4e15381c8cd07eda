"""Read a corpus and measure its sound, so that every bad row and file is named before any work."""

import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.data import reads
from harness.data.corpus import Audio, Corpus, Segment, Stream, Utterance
from harness.data.errors import InputError, describe_exception, listing, naming, suggest
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.data.sources import file_state
from harness.engine.cache import Cache, WouldRun
from harness.engine.parallel import batches, parallel_map, require_shared
from harness.files.features import probe_features
from harness.files.measuring import Measurements, measure_sound
from harness.stages.stage import Stage

BYTES_A_TASK = 8e6
TELLING_TIMED_PHONES = 5
END_TOLERANCE = 0.5
"""Seconds by which a segment may overrun its file: decoders differ a little on an MP3's length."""


def load_corpus(
    reader: Stage,
    cache: Cache,
    languages: Sequence[str] | None = None,
    limit: int | None = None,
    folds: int | None = None,
    for_test: bool = False,
    check: Callable[[list[Utterance]], None] | None = None,
) -> Corpus:
    """With `for_test`, only its test split, or all of it if it has none.

    `check` may refuse the utterances before their files are opened.
    """
    corpus = _read(reader, cache)
    where = _where(reader)
    problems = corpus.problems + [
        f"{where}: {count} utterances have the id '{name}'"
        for name, count in Counter(utterance.id for utterance in corpus.utterances).items()
        if count > 1
    ]
    utterances = corpus.utterances
    if for_test:
        given = [u for u in utterances if u.split == "test"]
        utterances = given or [
            replace(u, split="test") for u in utterances if u.split != "recognizer"
        ]
    if languages is not None and not problems:
        utterances = _in_languages(utterances, languages, for_test)
    if limit is not None:
        utterances = _first_few(utterances, limit, folds)
    if check and not problems:
        check(utterances)

    sounds = _probe_sounds([u.audio for u in utterances if u.audio], cache, where)
    files = [s.features for u in utterances for s in u.every_stream if s.features]
    arrays = probe_all(probe_features, dict.fromkeys(files, ()), cache, where)
    problems += [str(p) for p in (*sounds.values(), *arrays.values()) if isinstance(p, InputError)]
    measured = []
    for u in utterances:
        sound: Any = sounds[u.audio.path, u.audio.track] if u.audio else None
        try:
            if not isinstance(sound, InputError):
                measured.append(_measured(_with_arrays(u, arrays), sound))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError(listing(f"The corpus at {where} cannot be read:", problems))
    if not measured:
        raise InputError(f"{where}: the corpus has no utterances")
    return replace(corpus, utterances=measured)


def _where(reader: Stage) -> str:
    root = reader.options.get("root", reader.name)
    return ", ".join(map(str, root)) if isinstance(root, list) else str(root)


def _read(reader: Stage, cache: Cache) -> Corpus:
    try:
        if reader.can.generates:
            return _generated(reader, cache)
        return reader.build().read()
    except InputError, OSError, WouldRun:
        raise
    except Exception as error:
        cause = describe_exception(error)
        raise InputError(f"{_where(reader)}: the '{reader.name}' reader failed:\n{cause}") from None


@reads.collecting()
def _generated(reader: Stage, cache: Cache) -> Corpus:
    """A corpus that writes its own sound files: made once, and again if one of them changes."""

    def states(folder: Path) -> list[object]:
        return [file_state(path) for path in sorted(folder.rglob("*"))]

    key = "generated/" + fingerprint(reader, str(cache.root))
    if entry := cache.load(key):
        corpus, folder, recorded = entry
        if states(folder) == recorded:
            return corpus
        shutil.rmtree(folder, ignore_errors=True)
    cache.before_work("read")
    folder = cache.path(f"{key}-{uuid.uuid4().hex[:8]}")
    folder.mkdir(parents=True)
    try:
        with naming(folder), reader.running([folder]):
            corpus = reader.build().generate(folder)
        cache.store(key, (corpus, folder, states(folder)))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return corpus


def _in_languages(
    utterances: list[Utterance], languages: Sequence[str], some_suffice: bool
) -> list[Utterance]:
    """The other languages' labelled training audio still trains a universal recognizer."""
    present = {u.language for u in utterances if u.split != "recognizer"}
    for language in languages:
        if language not in present and not (some_suffice and present & set(languages)):
            raise InputError(
                f"languages: the corpus has no '{language}'. {suggest(language, present)}"
            )
    return [
        u if u.language in languages else replace(u, split="recognizer")
        for u in utterances
        if u.language in languages
        or (u.audio and u.labels and u.trains_recognizer and u.split not in ("dev", "test"))
    ]


def _first_few(utterances: list[Utterance], limit: int, folds: int | None) -> list[Utterance]:
    """`limit` for each language and split, and as many again for each split that is yet to be made."""
    missing = len({"dev", "test"} - {u.split for u in utterances})
    parts = {None: folds or 3, "train": 1 + missing}
    cells = defaultdict(list)
    turns: Counter[tuple[str, str | None]] = Counter()
    for u in sorted(utterances, key=lambda utterance: fingerprint(utterance.id)):
        turns[u.language, u.speaker] += 1  # every speaker comes once before any comes twice
        split = None if folds and u.split != "recognizer" else u.split
        cells[u.language, split].append((turns[u.language, u.speaker], fingerprint(u.id), u.id))
    kept = {
        id for (_, s), some in cells.items() for *_, id in sorted(some)[: limit * parts.get(s, 1)]
    }
    return [utterance for utterance in utterances if utterance.id in kept]


def _probe_sounds(
    sounds: list[Audio], cache: Cache, where: str
) -> dict[tuple[Path, int | None], Any]:
    """By file and track."""
    tracks: dict[int | None, dict[Path, set[Segment]]] = defaultdict(lambda: defaultdict(set))
    for audio in sounds:
        tracks[audio.track][audio.path].add(audio.segment)
    probes = {}
    for track, segments in tracks.items():
        files = {path: (frozenset(some), track) for path, some in segments.items()}
        for path, found in probe_all(measure_sound, files, cache, where).items():
            probes[path, track] = found
    return probes


def probe_all(
    probe: Callable[..., Any], files: dict[Path, tuple[Any, ...]], cache: Cache, where: str
) -> dict[Path, Any]:
    """`probe(path, *arguments)` for each file, or its `InputError`.

    A file is opened only if it or its arguments are new or have changed.
    """
    require_shared(list(files))
    key = "probes/" + fingerprint(where, probe.__name__, code_fingerprint(probe.__module__))
    known = cache.load(key) or {}
    states = {path: (file_state(path), arguments) for path, arguments in files.items()}
    probes = {path: known.get(state) for path, state in states.items()}
    new = [path for path, found in probes.items() if found is None]
    tasks = batches(
        [(path, files[path]) for path in new], [states[path][0][1] for path in new], BYTES_A_TASK
    )
    try:
        for probed in parallel_map(partial(_probe_each, probe), tasks, "Checking the files"):
            probes |= probed
            known |= {
                states[path]: p for path, p in probed.items() if not isinstance(p, InputError)
            }
    finally:
        if new:
            cache.store(key, known)
    return probes


def _probe_each(
    probe: Callable[..., Any], files: list[tuple[Path, tuple[Any, ...]]]
) -> dict[Path, Any]:
    probes = {}
    for path, arguments in files:
        try:
            probes[path] = probe(path, *arguments)
        except InputError as error:
            probes[path] = error
    return probes


def _with_arrays(utterance: Utterance, probes: dict[Path, Any]) -> Utterance:
    """With what was found of its arrays. A file that cannot be read is reported by the caller."""

    def probed(stream: Stream) -> Stream:
        if stream.features is None or isinstance(probe := probes[stream.features], InputError):
            return stream
        return replace(stream, features_fingerprint=probe[0], is_constant=probe[1])

    if not (utterance.features or utterance.streams):
        return utterance
    return replace(
        utterance,
        features_fingerprint=probed(utterance.stream(None)).features_fingerprint,
        streams={name: probed(stream) for name, stream in utterance.streams.items()},
    )


def _last_label(utterance: Utterance) -> float | None:
    """When it ends, if any stream has timed labels."""
    each = [stream.labels.times for stream in utterance.every_stream if stream.labels]
    return max((float(times.max(initial=0)) for times in each if times is not None), default=None)


def _measured(utterance: Utterance, sound: Measurements | None) -> Utterance:
    audio, labels = utterance.audio, utterance.labels
    if audio is None or sound is None:
        if all(stream == Stream() for stream in utterance.every_stream):
            raise InputError(f"utterance '{utterance.id}' has no sound, phones, words or features")
        seconds = _last_label(utterance) if utterance.seconds is None else utterance.seconds
        # Two speakers may say the same phones, but not at the same times.
        timed = labels and labels.times is not None and len(labels.symbols) >= TELLING_TIMED_PHONES
        recording = utterance.features_fingerprint or (
            labels.fingerprint if labels and timed else ""
        )
        return replace(utterance, seconds=seconds, recording=recording)
    probe, header, segments = sound
    end = probe.seconds if audio.end is None else audio.end
    if audio.start >= min(end, probe.seconds) or end > probe.seconds + END_TOLERANCE:
        raise InputError(
            f"{audio.path}: '{utterance.id}' runs from {audio.start:g} s to {end:g} s,"
            f" but the file lasts {probe.seconds:g} s"
        )
    if (audio.channel or 0) >= probe.channels:
        raise InputError(f"{audio.path}: '{utterance.id}' names a channel that the file lacks")
    seconds = round(min(end, probe.seconds) - audio.start, 6)
    if (last := _last_label(utterance) or 0) > 1.5 * seconds + 1:
        raise InputError(
            f"{audio.path}: the labels of '{utterance.id}' end at {last:g} s, but its sound lasts"
            f" {seconds:g} s. Are their times in other units?"
        )
    return replace(
        utterance,
        seconds=seconds,
        recording=probe.fingerprint,
        silent=probe.silent,
        cut_short=header.is_cut_short(probe.seconds),
        has_other_tracks=audio.track is None and header.tracks > 1,
        sketches=segments[audio.segment].sketches,
        cues=segments[audio.segment].cues,
    )
