"""`harness check`, and `check_stage`."""

import pytest

import harness
from builders import cli
from harness.stages.registry import Registry
from harness.testing.checks import run_checks
from sample_plugins import back_end

SHORT_SIGHTED = """
import numpy as np
import harness

class Gaps:
    def fit(self, utterances, languages):
        return self

    def transform(self, utterances):
        return np.array([[np.diff(u.ids).max()] for u in utterances])

@harness.hookimpl
def harness_representations():
    return {"gaps": Gaps}
"""


@pytest.mark.parametrize(
    ("result", "failing"),
    [
        ("scores", []),
        ("scores + getattr(self, 'noise', 0)", ["refit", "order", "saving"]),
        ("scores + np.arange(len(x))[:, None]", ["order", "subset"]),
        ("scores - scores.mean(axis=0)", ["subset"]),
        ("scores + np.inf", ["finite", "short input"]),
        ("scores * hasattr(self, 'noise')", ["saving"]),
    ],
)
def test_each_check_catches_its_fault(tmp_path, result, failing):
    lines = cli(
        "check", "mine", "--plugin", back_end(tmp_path, result), status=int(bool(failing))
    ).output.splitlines()
    assert [line[8:].partition(":")[0] for line in lines if line.startswith("FAILED")] == failing


def test_the_short_input_check_can_be_called_from_pytest(tmp_path):
    (tmp_path / "gaps.py").write_text(SHORT_SIGHTED)
    with pytest.raises(
        AssertionError, match=r"(?s)contract:\s+short input: gaps: .*gaps.py\", line 10"
    ):
        harness.check_stage("gaps", [tmp_path / "gaps.py"])


@pytest.mark.parametrize(
    "name",
    [
        stage_type.name
        for stage_type in Registry().types
        if stage_type.kind not in ("corpus", "effect", "speech_detector")
        and not hasattr(stage_type.cls, "requires")
        and stage_type.name != "posteriors"
    ],
)
def test_the_built_in_stages_keep_the_contract_and_can_be_saved(name):
    causes = run_checks(name)
    assert "saving" in causes and not any(causes.values()), causes


def test_a_stage_with_no_save_is_not_said_to_save(tmp_path):
    (tmp_path / "gaps.py").write_text(
        SHORT_SIGHTED.replace("return self", "self.n = len(languages)")
    )
    output = cli("check", "gaps", "--plugin", tmp_path / "gaps.py", status=1).output
    assert "saving" not in output and "It has no `save`" in output
