"""Read a corpus and measure its sound, so that every bad row and file is named before any work."""

import shutil
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.audio import Probe, probe_audio
from harness.cache import Cache
from harness.corpus import Corpus, Utterance
from harness.errors import InputError, describe_exception, listing, suggest
from harness.fingerprint import code_digest, digest
from harness.parallel import batches, parallel_map
from harness.stages import Stage

BYTES_A_TASK = 8e6
END_TOLERANCE = 0.5
"""Seconds by which a stretch may overrun its file: decoders differ a little on an MP3's length."""


def load_corpus(
    reader: Stage, cache: Cache, languages: Sequence[str] | None = None, limit: int | None = None
) -> Corpus:
    corpus = _read(reader, cache)
    where = _where(reader)
    problems = corpus.problems + [
        f"{where}: {count} utterances have the id '{name}'"
        for name, count in Counter(utterance.id for utterance in corpus.utterances).items()
        if count > 1
    ]
    utterances = corpus.utterances
    if languages is not None and not problems:
        utterances = _in_languages(utterances, languages)
    if limit is not None:
        utterances = _first_few(utterances, limit)

    paths = list(dict.fromkeys(u.audio.path for u in utterances if u.audio))
    probes = _probe_all(paths, cache, digest("probes", where, code_digest("harness.audio")))
    problems += [probe for probe in probes.values() if isinstance(probe, str)]
    measured = []
    for utterance in utterances:
        probe = probes[utterance.audio.path] if utterance.audio else None
        try:
            measured += [] if isinstance(probe, str) else [_measured(utterance, probe)]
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
        if hasattr(reader.offer.cls, "generate"):
            return _generated(reader, cache)
        return reader.build().read()
    except (InputError, OSError):
        raise
    except Exception as error:
        cause = describe_exception(error)
        raise InputError(f"{_where(reader)}: the '{reader.name}' reader failed:\n{cause}") from None


def _generated(reader: Stage, cache: Cache) -> Corpus:
    """A corpus that writes its own sound files: made once, and again if one of them changes."""

    def states(folder: Path) -> list[object]:
        return [_state(path) for path in sorted(folder.rglob("*"))]

    key = "generated/" + digest(reader, str(cache.root))
    if entry := cache.load(key):
        corpus, folder, recorded = entry
        if states(folder) == recorded:
            return corpus
        shutil.rmtree(folder, ignore_errors=True)
    folder = cache.path(f"{key}-{uuid.uuid4().hex[:8]}")
    folder.mkdir(parents=True)
    try:
        corpus = reader.build().generate(folder)
        cache.store(key, (corpus, folder, states(folder)))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return corpus


def _in_languages(utterances: list[Utterance], languages: Sequence[str]) -> list[Utterance]:
    """The other languages' labelled training audio still trains a universal recognizer."""
    present = {u.language for u in utterances if u.split != "recognizer"}
    for language in languages:
        if language not in present:
            raise InputError(
                f"languages: the corpus has no '{language}'. {suggest(language, present)}"
            )
    return [
        u if u.language in languages else replace(u, split="recognizer")
        for u in utterances
        if u.language in languages
        or (u.audio and u.labels and u.trains_recognizer and u.split not in ("dev", "test"))
    ]


def _first_few(utterances: list[Utterance], limit: int) -> list[Utterance]:
    """`limit` for each language and split; three times that where the splits are yet to be made."""
    cells = defaultdict(list)
    for utterance in sorted(utterances, key=lambda utterance: digest(utterance.id)):
        cells[utterance.language, utterance.split].append(utterance.id)
    kept = {id for (_, split), ids in cells.items() for id in ids[: limit if split else 3 * limit]}
    return [utterance for utterance in utterances if utterance.id in kept]


def _state(path: Path) -> tuple[str, int, int, int]:
    """It changes whenever the file does, even if a copy keeps the old size and date."""
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return str(path), 0, 0, 0
    return str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _probe_all(paths: list[Path], cache: Cache, key: str) -> dict[Path, Probe | str]:
    """Each file's probe, or what is wrong with it. Only new and changed files are decoded."""
    known = cache.load(key) or {}
    states = {path: _state(path) for path in paths}
    probes: dict[Path, Any] = {path: known.get(states[path]) for path in paths}
    new = [path for path in paths if probes[path] is None]
    tasks = batches(new, [states[path][1] for path in new], BYTES_A_TASK)
    try:
        for probed in parallel_map(_probe, tasks, "Checking the sound files"):
            probes |= probed
            known |= {states[path]: p for path, p in probed.items() if isinstance(p, Probe)}
    finally:
        if new:
            cache.store(key, known)
    return probes


def _probe(paths: list[Path]) -> dict[Path, Probe | str]:
    probes: dict[Path, Probe | str] = {}
    for path in paths:
        try:
            probes[path] = probe_audio(path)
        except InputError as error:
            probes[path] = str(error)
    return probes


def _measured(utterance: Utterance, probe: Probe | None) -> Utterance:
    audio, labels = utterance.audio, utterance.labels
    if audio is None or probe is None:
        if labels is None:
            raise InputError(f"utterance '{utterance.id}' has neither sound nor phones")
        if utterance.seconds is None and labels.times is not None:
            return replace(utterance, seconds=float(labels.times.max(initial=0)))
        return utterance
    end = probe.seconds if audio.end is None else audio.end
    if audio.start >= min(end, probe.seconds) or end > probe.seconds + END_TOLERANCE:
        raise InputError(
            f"{audio.path}: '{utterance.id}' runs from {audio.start:g} s to {end:g} s,"
            f" but the file lasts {probe.seconds:g} s"
        )
    if (audio.channel or 0) >= probe.channels:
        raise InputError(f"{audio.path}: '{utterance.id}' names a channel that the file lacks")
    seconds = round(min(end, probe.seconds) - audio.start, 6)
    return replace(utterance, seconds=seconds, recording=probe.digest, silent=probe.silent)
