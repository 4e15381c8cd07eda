"""A suite's effects, with their folders of sounds read and their options checked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.data.corpus import Audio, Sounds, Utterance
from harness.data.errors import InputError, StageFailure, blaming, listing
from harness.data.fingerprint import fingerprint
from harness.engine.cache import Cache
from harness.files.audio import probe_audio
from harness.files.disc import SOUND_SUFFIXES, walk
from harness.protocol.loading import probe_all
from harness.stages.options import parameters, takes
from harness.stages.stage import Stage

Effects = Mapping[str, Sequence[Stage]]
"""By the name of their condition."""


def load_effects(effects: Effects, front_ends: Iterable[Stage], cache: Cache) -> Effects:
    """It needs no corpus, so a mistake is named before one is read."""
    deaf = [stage for stage in front_ends if stage.takes != "audio"]
    loaded = {}
    for name, stages in effects.items():
        with in_condition(name):
            if deaf:
                raise InputError(
                    f"effects alter sound, but the front-end '{deaf[0].name}' takes"
                    f" {deaf[0].takes}. Run its systems in a suite without this condition."
                )
            loaded[name] = [with_sounds(stage, cache) for stage in stages]
            for stage in loaded[name]:
                with blaming(stage.name):
                    stage.build(0)
    return loaded


def check_effects(effects: Effects, scored: Sequence[Utterance]) -> None:
    """Each dev and test utterance has a sound to alter, and is not among those that are mixed in."""
    for name, stages in effects.items():
        with in_condition(name):
            if lacking := [u.id for u in scored if u.audio is None]:
                raise InputError(
                    f"effects alter sound, which {len(lacking):,} of the dev and test utterances"
                    f" lack; the first is '{lacking[0]}'."
                )
            folders = [v for s in stages for v in s.options.values() if isinstance(v, Sounds)]
            mixed_in = {recording for sounds in folders for recording in sounds.fingerprint}
            if shared := next((u for u in scored if u.recording in mixed_in), None):
                raise InputError(
                    f"its folder of sounds holds the recording of '{shared.id}', which is scored."
                    " Choose a folder with none of the corpus in it."
                )


def describe_effects(effects: Effects) -> dict[str, str]:
    """For each condition, a fingerprint of its effects' options and sounds, but not of their code."""
    return {
        name: fingerprint([stage.written() | dict(stage.options) for stage in stages])
        for name, stages in effects.items()
    }


def with_sounds(stage: Stage, cache: Cache) -> Stage:
    """The stage with `Sounds` for each option that names a folder of them."""
    read = {
        option: _read_sounds(folder, cache)
        for option, parameter in parameters(stage.type.cls).items()
        if takes(parameter, Sounds) and (folder := stage.options.get(option))
    }
    return replace(stage, options={**stage.options, **read})


@contextmanager
def in_condition(name: str) -> Iterator[None]:
    """No system could be scored without its effects, so their failure stops the run."""
    try:
        yield
    except (InputError, StageFailure) as error:
        raise InputError(f"conditions.{name}: {error}") from None


def _read_sounds(folder: Path, cache: Cache) -> Sounds:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of sounds")
    files = [file for file in walk(folder) if file.suffix.lower() in SOUND_SUFFIXES]
    if not files:
        raise InputError(f"{folder}: it has no sound file ({', '.join(SOUND_SUFFIXES)}) in it")
    probes = probe_all(probe_audio, dict.fromkeys(files, ()), cache, str(folder))
    if problems := [str(probe) for probe in probes.values() if isinstance(probe, InputError)]:
        raise InputError(listing(f"The sounds in {folder} cannot be read:", problems))
    found = {
        p.fingerprint: Audio(file, end=p.seconds) for file, p in probes.items() if not p.silent
    }
    if not found:
        raise InputError(f"{folder}: every sound file in it is silent")
    return Sounds(tuple(found[recording] for recording in sorted(found)), tuple(sorted(found)))
