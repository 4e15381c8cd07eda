"""What a report says of its systems and its corpus is true, and leaves out no fold."""

import pytest
import scipy.optimize

from builders import LM, phone_rows

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import harness

@dataclass
class Stubborn:
    stops_at: int = 0

    def fit(self, outputs, languages, groups):
        self.classes_ = np.unique(languages)
        self.notes_ = [f"It learnt from {len(outputs)} utterances."]
        if f"de-{self.stops_at}" not in groups and self.stops_at < 10:
            self.notes_.append("stubborn did not converge.")

    def decision_function(self, outputs):
        counts = np.array([np.bincount(phones.ids, minlength=8)[:3] for phones in outputs])
        return counts

@harness.hookimpl
def harness_back_ends():
    return {"stubborn": Stubborn}
"""


def stubborn(project, stops_at, rows=None, **suite):
    (project.folder / "stubborn.py").write_text(PLUGIN)
    systems = {"s": {"back_end": {"use": "stubborn", "stops_at": stops_at}}}
    return project.write(rows, plugins=["stubborn.py"], systems=systems, **suite).run()


def test_a_solver_that_stops_early_in_any_fold_is_reported_once(project):
    runs = [stubborn(project, speaker, phone_rows()[1:], folds=5) for speaker in range(4)]
    assert all(finished.text.count("stubborn did not converge") == 1 for finished in runs)
    assert all(finished.text.count("It learnt from") == 1 for finished in runs)


def test_a_solver_that_stops_early_in_tuning_is_reported(project):
    finished = stubborn(project, {"tune": [10, 2, 4]})
    assert "In tuning s, a solver did not converge at 2 of 3 points" in finished.text


def test_a_calibration_that_stops_early_is_reported(project, monkeypatch):
    minimize = scipy.optimize._minimize._minimize_lbfgsb
    monkeypatch.setattr(
        scipy.optimize._minimize,
        "_minimize_lbfgsb",
        lambda *given, **options: minimize(*given, **options | {"maxiter": 1}),
    )
    finished = project.write().run()
    assert "The calibration of lm did not converge" in finished.text
    assert "did not converge" in (finished.folder / "report.html").read_text()


@pytest.mark.parametrize("automatic", [False, True])
def test_phones_that_a_recognizer_wrote_are_not_marked(project, automatic):
    finished = project.write(front_end={"use": "transcripts", "automatic": automatic}).run()
    assert ("NOT AUTOMATIC" in finished.output) is not automatic


def test_phonemes_between_slashes_in_a_name_stay(project):
    finished = project.write(systems={"/t/-/d/": LM}).run()
    page = (finished.folder / "report.html").read_text()
    assert "/t/-/d/" in page and "…/d" not in page
