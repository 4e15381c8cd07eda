"""A back-end in a plugin file, whose scores a test can spoil."""

BACK_END = """
import numpy as np
import harness

class Centroids(harness.Saveable):
    def fit(self, x, y, groups):
        assert len(set(groups)) < len(y) or len(y) == 36
        self.classes_ = np.unique(y)[::-1]
        self.means_ = np.array([x[y == name].mean(axis=0) for name in self.classes_])
        self.noise = np.random.default_rng().normal(size=len(self.classes_))
        return self

    def decision_function(self, x):
        scores = x @ self.means_.T - (self.means_**2).sum(axis=1) / 2
        return {result}

@harness.hookimpl
def harness_back_ends():
    return {{"{name}": Centroids}}
"""


def back_end(folder, result="scores", name="mine", file="mine.py"):
    (folder / file).write_text(BACK_END.format(result=result, name=name))
    return folder / file
