"""Suites: read one, lay the command line's settings over it, and check it before any work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from harness.config.schema import Settings, read_settings
from harness.config.systems import (
    Chain,
    Fusion,
    Pipeline,
    System,
    members_first,
    read_chain,
    read_system,
    written_system,
)
from harness.data.errors import InputError, suggest
from harness.files.document import Document, Keys, Place, parse
from harness.files.tables import read_text
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage, written_value


@dataclass(frozen=True)
class Suite:
    name: str
    settings: Settings
    corpus: Stage
    replaces: str | None
    """The reader that `corpus` stands in for, if it does."""
    test_corpus: Stage | None
    out_of_set: Stage | list[str] | None
    """Their reader, or their names in the corpus."""
    effects: dict[str, Chain]
    """Those of each condition that has any."""
    condition_corpora: dict[str, Stage]
    """The reader of each condition that has its own."""
    detector: Stage | None
    systems: dict[str, System]
    """A fusion comes after its members."""
    front_ends: tuple[Stage, ...]
    """Each that decides who may be tested: every system's, also after `only`, and `exclude_heard_by`."""
    plugin_files: tuple[Path, ...]
    warnings: tuple[str, ...]

    @property
    def pipelines(self) -> dict[str, Pipeline]:
        return {name: s for name, s in self.systems.items() if isinstance(s, Pipeline)}

    @property
    def stages(self) -> list[Stage]:
        return [
            self.corpus,
            *self.condition_corpora.values(),
            *([self.out_of_set] if isinstance(self.out_of_set, Stage) else []),
            *(stage for effects in self.effects.values() for stage in effects),
            *(stage for s in self.pipelines.values() for chain in s.augment for stage in chain),
            *filter(None, [self.detector if any(map(self.hears, self.pipelines)) else None]),
            *(stage for system in self.pipelines.values() for stage in system.stages),
        ]

    @property
    def modules(self) -> tuple[str, ...]:
        """Those whose code makes its scores."""
        return tuple(
            sorted({"harness.experiment.fitting", *(stage.type.module for stage in self.stages)})
        )

    def leaves(self, name: str) -> list[str]:
        """The system itself, or all that it fuses, through other fusions too."""
        return [n for n, s in self.only([name]).systems.items() if not isinstance(s, Fusion)]

    def hears(self, name: str) -> bool:
        """Whether the system, or one that it fuses, takes sound."""
        members = (self.systems[leaf] for leaf in self.leaves(name))
        return any(isinstance(m, Pipeline) and m.front_end.takes == "audio" for m in members)

    def only(self, names: Sequence[str]) -> Suite:
        """The named systems and those that they fuse."""
        for name in names:
            if name not in self.systems:
                raise InputError(f"No system is named '{name}'. {suggest(name, self.systems)}")
        kept = set(names)
        for name, system in reversed(self.systems.items()):
            if name in kept and isinstance(system, Fusion):
                kept |= set(system.members)
        return replace(self, systems={name: s for name, s in self.systems.items() if name in kept})

    def written(self) -> dict[str, Any]:
        """A suite that stands alone and runs the same experiment, with every default filled in."""
        resolved = {
            "name",
            "corpus",
            "stand_in",
            "test_corpus",
            "out_of_set",
            "front_end",
            "augment",
            "exclude_heard_by",
            "systems",
            "plugins",
            "extends",
        }
        published = [
            claim.model_dump()
            for claim in self.settings.published
            if {claim.better, claim.worse} <= set(self.systems)
        ]
        used = [s.written() for s in _front_ends(self.systems)]
        unused = [s.written() for s in self.front_ends if _shapes_splits(s)]
        settings = self.settings.model_dump(exclude=resolved, exclude_none=True)
        for name, effects in self.effects.items():
            settings["conditions"][name]["effects"] = [stage.written() for stage in effects]
        for name, reader in self.condition_corpora.items():
            settings["conditions"][name]["corpus"] = reader.written()
        return {
            "name": self.name,
            "corpus": self.corpus.written(),
            "test_corpus": self.test_corpus and self.test_corpus.written(),
            "out_of_set": written_value(self.out_of_set),
            "plugins": [str(path) for path in self.plugin_files],
            **settings,
            "speech_detection": self.detector.written() if self.detector else False,
            "exclude_heard_by": [stage for stage in unused if stage not in used],
            "published": published,
            "systems": {name: written_system(system) for name, system in self.systems.items()},
        }


def _front_ends(systems: dict[str, System]) -> list[Stage]:
    """With each combination of tuned values."""
    return [p for s in systems.values() if isinstance(s, Pipeline) for p in s.front_end.points()]


def _shapes_splits(front_end: Stage) -> bool:
    """By the speakers that it has heard, or by a corpus of its own, whose sound may link two copies."""
    has_corpus = any(isinstance(value, Stage) for value in front_end.options.values())
    return front_end.can.is_pretrained or has_corpus


def _distinct(stages: list[Stage]) -> tuple[Stage, ...]:
    return tuple({repr(stage.written()): stage for stage in stages}.values())


def load_suite(
    source: str | Path, corpus: Sequence[str | Path] = (), settings: Sequence[str] = ()
) -> Suite:
    """`source` is a file or a shipped suite's name; `settings` are `KEY=VALUE` with dotted keys."""
    path = _locate(str(source), Path())
    document = read_with_bases(path, ())
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not (key and equals):
            raise InputError(f"--set {setting}: expected KEY=VALUE, as in front_end.mixtures=8")
        document = document.under(parse(value, "--set", Path(), document.split_key(key.strip())))
    if corpus:
        if not all(map(str, corpus)):
            raise InputError("--corpus: the path is empty")
        root = [str(path) for path in corpus] if len(corpus) > 1 else str(corpus[0])
        places: dict[Keys, Place] = {("corpus", "root"): Place("--corpus", Path())}
        document = document.under(Document({"corpus": {"root": root}}, places))
    suite = _check(document, path.stem)
    for stage in (*suite.stages, *suite.front_ends, *filter(None, [suite.test_corpus])):
        _ = stage.code  # hashed now, before a long wait for the corpus leaves time for an edit
    return suite


def _locate(source: str, folder: Path) -> Path:
    shipped = {
        path.stem: path for path in Path(str(resources.files("harness.suites"))).glob("*.yaml")
    }
    if (folder / source).is_file():
        return folder / source
    if source in shipped:
        return shipped[source]
    raise InputError(
        f"{folder / source}: no such suite file, and no shipped suite has that name."
        f" {suggest(Path(source).stem, shipped)}"
    )


def read_with_bases(path: Path, extending: tuple[Path, ...]) -> Document:
    if path.resolve() in extending:
        raise InputError(f"{path}: extends itself")
    document = parse(read_text(path), str(path), path.parent)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected a suite, with the keys 'corpus' and 'systems'")
    if not isinstance(document.data.get("extends"), str):
        return document
    base_path = _locate(document.data["extends"], path.parent)
    base = read_with_bases(base_path, (*extending, path.resolve()))
    base.data.pop("name", None)
    base.places[()] = document.places[()]
    return base.under(document)


def _check(document: Document, default_name: str) -> Suite:
    settings = read_settings(document)
    files = tuple(document.path(("plugins",), file) for file in settings.plugins)
    registry = Registry(files)

    may_lack = "root" if settings.stand_in is not None else None
    named = corpus = read_stage(
        "corpus", settings.corpus, ("corpus",), document, registry, may_lack
    )
    if named.lacking:
        corpus = read_stage("corpus", settings.stand_in, ("stand_in",), document, registry)

    test_corpus = None
    if settings.test_corpus is not None:
        test_corpus = read_stage(
            "corpus", settings.test_corpus, ("test_corpus",), document, registry
        )
        if settings.folds:
            raise document.error(("folds",), "a suite with a test_corpus cannot have folds")

    entries = {name: entry for name, entry in settings.systems.items() if entry is not None}
    if not entries:
        raise document.error(("systems",), "name at least one system")
    for section, names in (("systems", entries), ("conditions", settings.conditions)):
        if len({name.casefold() for name in names}) < len(names):  # they name files
            raise document.error((section,), "two names differ only in letter case")
    systems = {
        name: read_system(entry, ("systems", name), settings, document, registry)
        for name, entry in entries.items()
    }
    others = [
        point
        for n, given in enumerate(settings.exclude_heard_by)
        for point in read_stage(
            "front_end", given, ("exclude_heard_by", n), document, registry
        ).points()
    ]
    effects = {
        name: read_chain("effect", c.effects, ("conditions", name, "effects"), document, registry)
        for name, c in settings.conditions.items()
        if c.effects not in (None, [])
    }
    condition_corpora = {
        name: read_stage("corpus", c.corpus, ("conditions", name, "corpus"), document, registry)
        for name, c in settings.conditions.items()
        if c.corpus is not None
    }
    detector = None
    if settings.speech_detection is not None:
        keys = ("speech_detection",)
        detector = read_stage(
            "speech_detector", settings.speech_detection, keys, document, registry
        )
    return Suite(
        name=settings.name or default_name,
        settings=settings,
        corpus=corpus,
        replaces=named.name if named.lacking else None,
        test_corpus=test_corpus,
        out_of_set=_read_out_of_set(settings, document, registry),
        effects=effects,
        condition_corpora=condition_corpora,
        detector=detector,
        systems=members_first(systems, document),
        front_ends=_distinct(_front_ends(systems) + others),
        plugin_files=files,
        warnings=tuple(registry.broken),
    )


def _read_out_of_set(
    settings: Settings, document: Document, registry: Registry
) -> Stage | list[str] | None:
    given, keys = settings.out_of_set, ("out_of_set",)
    if given in (None, []):
        if settings.open_conditions:
            cause = (
                "it needs the suite's `out_of_set`: a reader, or a list of the corpus's languages"
            )
            raise document.error(("conditions", settings.open_conditions[0], "open_set"), cause)
        return None
    if not isinstance(given, list):
        return read_stage("corpus", given, keys, document, registry)
    if not all(isinstance(name, str | int) for name in given):
        raise document.error(keys, "expected one reader, or a list of the corpus's languages")
    names = list(dict.fromkeys(map(str, given)))
    if both := [name for name in names if name in (settings.languages or ())]:
        raise document.error(keys, f"'{both[0]}' is also in `languages`")
    return names
