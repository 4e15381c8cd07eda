"""A run's saved systems, and naming the language of new sound with one."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from harness.data.corpus import Audio, Utterance
from harness.data.errors import InputError, blaming, listing, suggest
from harness.data.saving import from_npz
from harness.engine.parallel import batches
from harness.experiment.decoding import is_empty_output, signal_for, stacked
from harness.experiment.fitting import score
from harness.files.audio import probe_audio
from harness.files.document import Document, Place
from harness.runs.results import Results, SystemInfo
from harness.runs.run_folder import model_path, read_results
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage

SECONDS_A_BATCH = 600


@dataclass(frozen=True)
class Identified:
    file: str
    language: str | None
    """None where the file has no speech."""
    probabilities: dict[str, float]
    """Among the run's languages, with equal priors."""
    system: str
    synthetic: bool


def identify_files(
    folder: Path, files: Sequence[Path], system: str | None = None, plugins: Sequence[Path] = ()
) -> list[Identified]:
    """Only installed plugins and those in `plugins` are imported: never one that the run names."""
    results = read_results(folder)
    chosen = _choose(results, system)
    registry, languages = Registry([path.resolve() for path in plugins]), results.corpus.languages
    models = [_load(model_path(folder, name), registry, results.seed) for name in chosen.members]
    utterances = _probed(files)
    seconds = [utterance.seconds or 0 for utterance in utterances]
    raw = [
        np.concatenate(
            [
                _score(model, some, languages)
                for some in batches(utterances, seconds, SECONDS_A_BATCH)
            ]
        )
        for model in models
    ]
    scores = chosen.calibrations[0].apply(np.stack(raw), np.array(seconds))
    return [
        Identified(
            file=utterance.id,
            language=languages[row.argmax()] if np.ptp(row) else None,
            probabilities=dict(zip(languages, softmax(row).tolist(), strict=True)),
            system=chosen.name,
            synthetic=results.corpus.synthetic,
        )
        for utterance, row in zip(utterances, scores, strict=True)
    ]


def _choose(results: Results, name: str | None) -> SystemInfo:
    """By default, the system that did best on dev of those that can be used."""
    systems = {system.name: system for system in results.systems}
    if name is not None and name not in systems:
        raise InputError(f"The run has no system '{name}'. {suggest(name, systems)}")
    candidates = [systems[name]] if name else results.systems
    if usable := [system for system in candidates if not system.unusable]:
        return min(usable, key=_dev_eer)
    causes = [f"{system.name}: {system.unusable}" for system in candidates]
    raise InputError(listing("Cannot identify new sound with:", causes))


def _dev_eer(system: SystemInfo) -> float:
    """With every language counting equally, where the run recorded that."""
    return (system.dev_eer or 0) if system.balanced_dev_eer is None else system.balanced_dev_eer


def _load(path: Path, registry: Registry, seed: int) -> list[tuple[Stage, Any]]:
    document = Document(places={(): Place(str(path), path.parent)})
    try:
        saved = [
            (s["kind"], s["stage"], from_npz(s["state"].tobytes()))
            for s in from_npz(path.read_bytes())
        ]
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a saved system, or a damaged one: {error}") from None
    model = []
    for position, (kind, written, state) in enumerate(saved):
        if kind != (
            "front_end"
            if not position
            else "back_end"
            if position == len(saved) - 1
            else "representation"
        ):
            raise InputError(f"{path}: its stages are out of order")
        try:
            stage = read_stage(kind, written, (), document, registry)
        except InputError as error:
            raise InputError(
                f"{error} If it is from a plugin file that you trust, add --plugin FILE."
            ) from None
        with blaming(stage.name):
            built = stage.build(seed)
            if state is not None:
                built.load(state)
        model.append((stage, built))
    return model


def _probed(files: Sequence[Path]) -> list[Utterance]:
    utterances, problems = [], []
    for path in files:
        try:
            utterances.append(
                Utterance(
                    str(path),
                    "",
                    Audio(path),
                    seconds=(probe := probe_audio(path)).seconds,
                    silent=probe.silent,
                )
            )
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError(listing("Cannot read:", problems))
    return utterances


def _score(
    model: list[tuple[Stage, Any]], utterances: list[Utterance], languages: list[str]
) -> np.ndarray:
    (first, front_end), *representations, (last, back_end) = model
    signals = [signal_for(front_end, "audio", utterance) for utterance in utterances]
    with blaming(first.name):
        outputs = list(front_end.transform(signals))
    heard = [
        i
        for i, output in enumerate(outputs)
        if not (utterances[i].silent or is_empty_output(output))
    ]
    scores = np.zeros((len(utterances), len(languages)))
    data = stacked([outputs[i] for i in heard])
    for stage, representation in representations if heard else ():
        with blaming(stage.name):
            data = representation.transform(data)
    with blaming(last.name):
        scores[heard] = score(back_end, data, len(heard), languages)
    return scores
