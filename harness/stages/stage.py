"""A stage: a plugin's class with the options that a suite gives it."""

import importlib.util
import inspect
import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.data.corpus import SIGNALS, Corpus, Sounds
from harness.data.errors import InputError, blaming, suggest
from harness.data.fingerprint import code_fingerprint, fingerprint
from harness.data.sources import BUILT_IN, SNAPSHOT, source_path
from harness.files.document import Document, Keys
from harness.files.tables import fold_name
from harness.stages.abilities import Abilities
from harness.stages.mentions import mentioned_files
from harness.stages.options import checked, named_paths, parameters, takes, takes_any_option
from harness.stages.registry import Kind, Registry, StageType
from harness.stages.reloading import running

SEED_OPTIONS = ("seed", "random_state")
_STREAM = inspect.Parameter("stream", inspect.Parameter.KEYWORD_ONLY, annotation=str | None)
_ROOT_HINTS: dict[Keys, str] = {
    ("corpus",): ": pass --corpus PATH",
    ("out_of_set",): ": pass --set out_of_set.root=PATH",
}


@dataclass(frozen=True)
class Tune:
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Stage:
    type: StageType
    options: Mapping[str, Any]
    """A value may be a `Tune`, or a corpus reader's `Stage` where the option takes a `Corpus`."""

    @property
    def name(self) -> str:
        return self.type.name

    @property
    def can(self) -> Abilities:
        return Abilities(self.type.cls)

    @cached_property
    def takes(self) -> str | None:
        return self.can.takes or ("audio" if self.type.kind == "front_end" else None)

    @cached_property
    def has_streams(self) -> bool:
        """It has the option `stream`, which the core gives to each front-end that takes no sound."""
        is_its_own = "stream" in parameters(self.type.cls)
        return self.type.kind == "front_end" and self.takes in SIGNALS and not is_its_own

    @property
    def stream(self) -> str | None:
        """The name of the stream that it reads, at one point of its grid."""
        name = self.options.get("stream") if self.has_streams else None
        return fold_name(name) if name else None

    @property
    def gives(self) -> str | None:
        """If it is a property, what the points of the grid give, as in `frames or vectors`."""
        if not isinstance(self.can.gives, property):
            return self.can.gives
        if self.lacking:
            return None
        kinds = {str(self.type.cls(**point.options).gives) for point in self.points()}
        return " or ".join(sorted(kinds))

    @property
    def grid(self) -> dict[str, tuple[Any, ...]]:
        return {key: value.values for key, value in self.options.items() if isinstance(value, Tune)}

    @property
    def size(self) -> int:
        return math.prod(map(len, self.grid.values()))

    @property
    def lacking(self) -> list[str]:
        """The options that have neither a value nor a default."""
        known = parameters(self.type.cls)
        return [key for key, p in known.items() if p.default is p.empty and key not in self.options]

    @property
    def takes_seed(self) -> bool:
        return any(option in parameters(self.type.cls) for option in SEED_OPTIONS)

    @property
    def follows_seed(self) -> bool:
        """It takes a seed, and the suite does not fix it."""
        return self.takes_seed and self.options.keys().isdisjoint(SEED_OPTIONS)

    def points(self) -> list[Stage]:
        """A stage for each combination of the tuned values."""
        return [
            replace(self, options={**self.options, **dict(zip(self.grid, values, strict=True))})
            for values in itertools.product(*self.grid.values())
        ]

    def without_corpora(self) -> Stage:
        """Less the options that give it a corpus to train on: small enough to send or to save."""
        kept = {k: v for k, v in self.options.items() if not isinstance(v, Corpus | Stage)}
        return Stage(self.type, kept)

    def build(self, seed: int | None = None) -> Any:
        """An instance. A stage that takes a seed and is given none gets the suite's."""
        known = parameters(self.type.cls)
        seeds = {key: seed for key in SEED_OPTIONS if key in known and seed is not None}
        options = seeds | dict(self.options) | self._pinned
        if self.has_streams:
            options.pop("stream", None)
        return self.type.cls(**options)

    @contextmanager
    def running(self, known: Collection[Path] = ()) -> Iterator[None]:
        """Around its work, so that cache entries list the files that it reads, other than `known`."""
        import joblib

        # Processes that a plugin file starts for itself, as with `n_jobs`, could not import it.
        is_file = self.type.module in SNAPSHOT
        in_turn = joblib.parallel_config("sequential") if is_file else nullcontext()
        with in_turn, running(self.type.module, self._named_paths, known):
            yield

    @cached_property
    def _named_paths(self) -> set[str]:
        values = list((self._default_files | self._settings).values())
        return {*named_paths(values), *mentioned_files(self.type.module)}

    @property
    def _default_files(self) -> dict[str, Path]:
        known = parameters(self.type.cls)
        return {key: p.default for key, p in known.items() if isinstance(p.default, Path)}

    @cached_property
    def _pinned(self) -> dict[str, Any]:
        """Options that fix what a name stands for today, such as a hub model's revision."""
        if not self.can.pins_options or self.grid:
            return {}
        given = self.given
        plain = {
            key: value
            for key, value in given.items()
            if isinstance(value, str | int | float | Path)
        }
        asked = repr(sorted(plain.items()))
        if asked not in self.type.pins:
            with blaming(self.name):
                self.type.pins[asked] = dict(self.can.stage.pin(plain))
        return self.type.pins[asked]

    @property
    def code(self) -> str:
        return fingerprint(
            code_fingerprint(self.type.module), code_fingerprint(self.type.cls.__module__)
        )

    @cached_property
    def fingerprint(self) -> str:
        # A copy of a plugin in another folder reads other files, so it shares no entry.
        module = self.type.module
        place = None if module in BUILT_IN else str(source_path(module))
        settings = self._default_files | self._settings
        return fingerprint(self.type.kind, self.name, self.code, place, settings)

    @property
    def _settings(self) -> dict[str, Any]:
        return self.given | self._pinned

    @property
    def given(self) -> dict[str, Any]:
        """The options, and the plain defaults of the rest."""
        defaults = {
            key: parameter.default
            for key, parameter in parameters(self.type.cls).items()
            if isinstance(parameter.default, str | int | float) and key not in SEED_OPTIONS
        }
        return defaults | dict(self.options)

    def written(self) -> dict[str, Any]:
        """As a suite would give it, with the defaults filled in."""
        return {"use": self.name} | written_value(self._settings)


def written_value(value: Any) -> Any:
    """An option's value as plain YAML data."""
    if isinstance(value, Stage):
        return value.written()
    if isinstance(value, Tune):
        return {"tune": written_value(value.values)}
    if isinstance(value, Mapping):
        return {key: written_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [written_value(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def read_stage(
    kind: Kind,
    given: Any,
    keys: Keys,
    document: Document,
    registry: Registry,
    may_lack: str | None = None,
) -> Stage:
    """Check what a suite says at `keys`: a name, or `{use: name, option: value}`."""
    options = dict(given) if isinstance(given, dict) else {"use": given}
    name = options.pop("use", None)
    if not isinstance(name, str):
        at = (*keys, next(iter(options))) if options and name is None else keys
        raise document.error(
            at, f"{'.'.join(map(str, keys))} needs a name, or `use: NAME` beside its options"
        )
    try:
        stage_type = registry.find(kind, name)
    except InputError as error:
        cause = str(error)
        if kind == "corpus" and given == name and (document.place(keys).folder / name).exists():
            cause += f" To read that path, write {{use: READER, root: {name}}}."
        raise document.error(keys, cause) from None
    can = Abilities(stage_type.cls)
    if not all(map(importlib.util.find_spec, can.requires)):
        with_extra = f'pip install -e ".[{can.extra}]" in the project\'s folder'
        install = with_extra if can.extra else "install them"
        raise document.error(keys, f"'{name}' needs {' and '.join(can.requires)}: {install}")
    known = parameters(stage_type.cls)
    if Stage(stage_type, {}).has_streams:
        known = known | {"stream": _STREAM}

    def read_value(parameter: inspect.Parameter, value: Any, at: Keys) -> Any:
        if value is not None and takes(parameter, Corpus):
            return read_stage("corpus", value, at, document, registry)
        if value is not None and kind == "effect" and takes(parameter, Sounds):
            parameter = parameter.replace(annotation=Path)
        return checked(parameter, value, at, document)

    unlisted = inspect.Parameter("option", inspect.Parameter.KEYWORD_ONLY, annotation=Any)
    for key, value in options.items():
        at, parameter = (*keys, key), known.get(key, unlisted)
        if key not in known and not takes_any_option(stage_type.cls):
            raise document.error(at, f"'{name}' has no such option. {suggest(key, known)}")
        if not (isinstance(value, dict) and "tune" in value):
            options[key] = read_value(parameter, value, at)
        elif kind == "corpus":
            raise document.error(at, "a corpus's options cannot be tuned")
        elif kind == "speech_detector":
            raise document.error(at, "a speech detector's options cannot be tuned")
        elif kind == "effect":
            cause = "an effect's options cannot be tuned. Make a condition for each value, or give a range"
            raise document.error(at, cause)
        elif len(value) > 1 or not isinstance(value["tune"], list) or not value["tune"]:
            raise document.error(at, "expected {tune: [value, ...]}")
        else:
            options[key] = Tune(tuple(read_value(parameter, v, at) for v in value["tune"]))
    stage = Stage(stage_type, options)
    for key in stage.lacking:
        if key != may_lack:
            hint = _ROOT_HINTS.get(keys, "") if key == "root" else ""
            raise document.error(keys, f"'{name}' needs the option '{key}'{hint}")
    return stage
