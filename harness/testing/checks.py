"""The contract of a stage, as small checks that its author can run: `harness check`, or `check_stage`."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.errors import InputError, StageFailure, blaming, listing, suggest
from harness.engine.cache import Cache
from harness.engine.parallel import Workers
from harness.files.audio import read_audio
from harness.files.document import Document, Place
from harness.protocol.effects import with_sounds
from harness.stages.registry import Registry
from harness.stages.stage import Stage, read_stage
from harness.testing.bench import RATE, Bench

Check = Callable[[Bench], None]
TOLERANCE = 1e-3
"""Relative to the largest output: float32 sums may round otherwise in a batch of another size."""


def check_refit(bench: Bench) -> None:
    """Fitting again gives the same result."""
    _expect_same(
        bench.fit()(bench.test),
        bench.fit()(bench.test),
        "after a second fit; take a `seed` option, and use it",
    )


def check_order(bench: Bench) -> None:
    """An utterance's result does not depend on the order of the others."""
    _expect_same(
        bench.fit()(bench.test),
        bench.fit()(bench.test[::-1])[::-1],
        "when the utterances are reversed",
    )


def check_subset(bench: Bench) -> None:
    """An utterance's result does not depend on which others are scored."""
    apply = bench.fit()
    together = apply(bench.test)
    _expect_same(
        together[:4],
        apply(bench.test[:1]) + apply(bench.test[1:4]),
        "when scored apart from the rest",
    )


def check_finite(bench: Bench) -> None:
    """Every value is finite."""
    _expect_finite(bench.fit()(bench.test))


def check_short_input(bench: Bench) -> None:
    """A few samples, or one or two phones, still give a finite result."""
    apply = bench.fit()
    for utterances in (bench.short, bench.short[:1]):
        _expect_finite(apply(utterances))


def check_saving(bench: Bench) -> None:
    """The stage gives the same result once it has been saved and loaded."""
    _expect_same(bench.fit()(bench.test), bench.fit(reload=True)(bench.test), "after save and load")


def check_draws(bench: Bench) -> None:
    """An effect that draws random numbers makes other draws for each recording."""
    from unittest import mock

    effect, samples = bench.effects().steps[0].instance, read_audio(bench.test[0].audio, RATE)
    generators = [np.random.default_rng(seed) for seed in range(2)]
    with (
        mock.patch("numpy.random.default_rng", wraps=np.random.default_rng) as made,
        mock.patch("numpy.random.seed", wraps=np.random.seed) as seeded,
    ):
        first, second = (np.array(effect.apply(samples.copy(), RATE, r)) for r in generators)
    if (made.called or seeded.called) and np.array_equal(first, second):
        raise InputError(
            "it has a fixed seed, so every recording gets the same draws; use `random`"
        )


def check_silence(bench: Bench) -> None:
    """A speech detector finds nothing in samples that are all zero."""
    (spans,) = bench.fit()([bench.silence])
    if len(spans):
        raise InputError("it finds speech in digital silence")


def _checks(bench: Bench) -> list[Check]:
    stage = bench.stage
    checks: list[Check] = [check_refit, check_order, check_subset, check_finite, check_short_input]
    if stage.type.kind == "effect":
        checks.append(check_draws)
    elif stage.type.kind == "speech_detector":
        checks.append(check_silence)
    elif bench.offers_saving():
        checks.append(check_saving)
    return checks


def _expect_same(first: list[np.ndarray], second: list[np.ndarray], when: str) -> None:
    size = max(np.abs(values[np.isfinite(values)]).max(initial=0) for values in first)
    for a, b in zip(first, second, strict=True):
        if a.shape != b.shape or not np.allclose(a, b, 0, TOLERANCE * size, equal_nan=True):
            raise InputError(f"the result changes {when}")


def _expect_finite(outputs: list[np.ndarray]) -> None:
    if not all(np.isfinite(values).all() for values in outputs):
        raise InputError("a value is NaN or infinite")


def run_checks(
    stage: str | dict[str, Any], plugins: Sequence[Path | str] = ()
) -> dict[str, str | None]:
    """Each check's name, with why it failed or None. Saving is left out if the stage offers none."""
    registry = Registry([Path(path).resolve() for path in plugins])
    found: dict[str, str | None] = {}
    with tempfile.TemporaryDirectory() as folder, Workers(jobs=1).active():
        ready = with_sounds(_find(stage, registry), Cache(Path(folder)))
        _refuse_bad_options(ready)
        bench = Bench(ready, registry, Path(folder))
        for check in _checks(bench):
            name = check.__name__.removeprefix("check_").replace("_", " ")
            try:
                with blaming(bench.stage.name):
                    check(bench)
                found[name] = None
            except StageFailure as failure:
                found[name] = str(failure)
    return found


def check_stage(stage: str | dict[str, Any], plugins: Sequence[Path | str] = ()) -> None:
    """For pytest: raise AssertionError unless a stage, given as in a suite, keeps the contract."""
    if failed := [
        f"{name}: {cause}" for name, cause in run_checks(stage, plugins).items() if cause
    ]:
        raise AssertionError(listing("The stage breaks its contract:", failed))


def _refuse_bad_options(stage: Stage) -> None:
    """They are the user's mistake, and no fault of the stage. Any other error fails the checks."""
    try:
        stage.build(0)
    except InputError as error:
        raise InputError(f"{stage.name}: {error}") from None
    except Exception:
        return


def _find(given: str | dict[str, Any], registry: Registry) -> Stage:
    name = str(given.get("use") if isinstance(given, dict) else given)
    kinds = {
        stage_type.name: stage_type.kind
        for stage_type in registry.types
        if stage_type.kind != "corpus"
    }
    if name not in kinds:
        cause = (
            f"No effect, speech detector, front-end, representation or back-end is named '{name}'."
        )
        raise InputError(" ".join([cause, suggest(name, kinds), *registry.broken]))
    document = Document(places={(): Place(name, Path())})
    return read_stage(kinds[name], given, (), document, registry).points()[0]
