"""The four hooks. Each returns `{name: class}`; docs/plugins.md gives each class's contract."""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@hookspec
def harness_corpora() -> Mapping[str, type]:
    """Corpus readers: `read()` gives a `Corpus`."""
    raise NotImplementedError


@hookspec
def harness_front_ends() -> Mapping[str, type]:
    """Front-ends: `transform(signals)` gives phones, frames or a vector for each signal."""
    raise NotImplementedError


@hookspec
def harness_representations() -> Mapping[str, type]:
    """Representations: scikit-learn transformers, with `fit` and `transform`."""
    raise NotImplementedError


@hookspec
def harness_back_ends() -> Mapping[str, type]:
    """Back-ends: scikit-learn classifiers, with `fit`, `decision_function` and `classes_`."""
    raise NotImplementedError
