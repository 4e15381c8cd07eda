"""A front-end that scores languages itself names its columns to the back-end that picks from them."""

from dataclasses import replace

from harness.data.errors import blaming
from harness.stages.options import parameters
from harness.stages.stage import Stage


def wants_labels(back_end: Stage) -> bool:
    asks = back_end.can.checks_before_run and "labels" in parameters(back_end.type.cls)
    return asks and back_end.options.get("labels") is None


def with_labels(back_end: Stage, before: Stage) -> Stage:
    """With the `score_labels` of the stage before it as its option `labels`, if it wants them."""
    if not (before.can.has_score_labels and wants_labels(back_end)):
        return back_end
    with blaming(before.name):
        labels = before.build().score_labels()
    return replace(back_end, options={**back_end.options, "labels": labels})
