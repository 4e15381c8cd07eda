"""A solver's warning reaches the report, and no other warning is swallowed."""

import pytest

PLUGIN = """
import warnings
from sklearn.linear_model import LogisticRegression
import harness

class Wordy(LogisticRegression):
    def fit(self, vectors, languages):
        warnings.warn("something else")
        return super().fit(vectors, languages)

@harness.hookimpl
def harness_back_ends():
    return {"logreg": Wordy}
"""


def test_a_convergence_warning_becomes_a_note(project):
    (project.folder / "mine.py").write_text(PLUGIN)
    systems = {
        name: {"representation": "tfidf-lsi", "back_end": {"use": "logreg", "max_iter": steps}}
        for name, steps in {"hasty": 1, "patient": 1000}.items()
    }
    with pytest.warns(UserWarning, match="something else"):
        first = project.write(plugins=["mine.py"], systems=systems).run()
    for run in (first, project.run()):
        assert "logreg did not converge" in " ".join(run.system("hasty")["notes"])
        assert "converge" not in " ".join(run.system("patient")["notes"])
