"""Let each stage refuse the run's languages, or its own options, before any sound is read."""

from contextlib import suppress

from harness.config.suite import Suite
from harness.config.systems import Pipeline
from harness.data.corpus import Utterance
from harness.data.errors import StageFailure, at_key, blaming
from harness.stages.labels import with_labels
from harness.stages.stage import Stage


def check_stages(suite: Suite, utterances: list[Utterance]) -> None:
    """From the main corpus as it was read. Out-of-set languages are not among those checked."""
    listed = suite.out_of_set if isinstance(suite.out_of_set, list) else []
    languages = sorted({u.language for u in utterances if u.split != "recognizer"} - set(listed))
    for name, pipeline in suite.pipelines.items():
        for stage in _checking(pipeline):
            with at_key(f"systems.{name}"), blaming(stage.name):
                stage.build(0).check_before_run(languages)


def _checking(pipeline: Pipeline) -> list[Stage]:
    *earlier, back_end = pipeline.stages
    stages = list(earlier)
    for before in earlier[-1].points() if back_end.can.checks_before_run else ():
        with suppress(StageFailure):  # a front-end that cannot load fails only its systems, later
            stages.append(with_labels(back_end, before))
    return [point for stage in stages if stage.can.checks_before_run for point in stage.points()]
