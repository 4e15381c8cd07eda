"""Estimators and torch modules are saved with no code from their authors, and open safely."""

import pytest

import harness
from builders import cli
from harness.testing.checks import run_checks

ESTIMATORS = """
import pathlib
import numpy as np
import harness
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

class Centre(TransformerMixin, BaseEstimator):
    takes = "vectors"
    def __init__(self, file: pathlib.Path = pathlib.Path(__file__)):
        self.file = file
    def fit(self, x, y):
        self.means = dict(enumerate(x.mean(axis=0)))
        return self
    def transform(self, x):
        return x - [self.means.get(n, 0) for n in range(x.shape[1])]

class Shift(TransformerMixin, BaseEstimator):
    def fit(self, x, y):
        self.mean_ = x.mean(axis=0)
        return self
    def transform(self, x):
        return x - self.mean_

class Chain(Pipeline):
    def __init__(self):
        steps = Shift(), SelectKBest(k=5), FunctionTransformer(np.tanh), SVC()
        super().__init__([(str(n), step) for n, step in enumerate(steps)])

class Holder(harness.Saveable):
    def __init__(self, model: str = "LogisticRegression()"):
        self.model = model
    def fit(self, x, y):
        self.models_ = [eval(self.model).fit(x, y)]
        self.classes_ = self.models_[0].classes_
    def predict_proba(self, x):
        return self.models_[0].predict_proba(x)

@harness.hookimpl
def harness_back_ends():
    return {"forest": RandomForestClassifier, "svc": SVC, "chain": Chain, "holder": Holder}

@harness.hookimpl
def harness_representations():
    return {"centre": Centre}
"""

MODULES = """
import numpy as np
import torch
from torch import nn
import harness

class Net(nn.Module):
    def __init__(self, size, count):
        super().__init__()
        self.convolution, self.norm = nn.Conv1d(1, 4, 3), nn.BatchNorm1d(4)
        self.lstm, self.act = nn.LSTM(size - 2, 4, batch_first=True), torch.tanh
        self.attention = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(4, count))
    def forward(self, x):
        x, _ = self.lstm(self.act(self.norm(self.convolution(x[:, None]))))
        return self.head(self.attention(x).mean(dim=1))

class Trained:
    def train_on(self, net, x, y):
        self.classes_, y = np.unique(y, return_inverse=True)
        self.optimiser = torch.optim.SGD(net.parameters(), 0.5)
        for _ in range(2):
            nn.functional.cross_entropy(net(torch.tensor(x).float()), torch.tensor(y)).backward()
            self.optimiser.step()
        return net.eval()
    def decision_function(self, x):
        return self.scores(torch.tensor(x).float()).detach().numpy()

class Holder(Trained, harness.Saveable):
    def fit(self, x, y):
        self.net_ = self.train_on(Net(x.shape[1], len(set(y))), x, y)
    def scores(self, x):
        return self.net_(x)

class Module(Trained, nn.Module):
    def __init__(self):
        super().__init__()
        self.squash = lambda x: x.tanh()
        self.gain = nn.Parameter(torch.ones(1))
    def fit(self, x, y):
        self.net = Net(x.shape[1], len(set(y)))
        self.register_buffer("mean", torch.tensor(x).float().mean(dim=0))
        self.train_on(self, x, y)
    def forward(self, x):
        return self.gain * self.net(self.squash(x - self.mean))
    scores = forward

class SaveableModule(harness.Saveable, Module):
    pass

def foreign():
    class Local(nn.Linear):
        pass
    return nn.Sequential(nn.Dropout(0.5), Local(8, 3))

class Constructed(Holder):
    def __init__(self):
        self.net_ = foreign()
    def fit(self, x, y):
        self.train_on(self.net_, x, y)

class Misnamed(Holder):
    def __init__(self):
        self.net = nn.Linear(8, 3)
    def fit(self, x, y):
        self.train_on(self.net, x, y)
    def scores(self, x):
        return self.net(x)

class Late(Holder):
    def fit(self, x, y):
        self.net_ = self.train_on(foreign(), x, y)

@harness.hookimpl
def harness_back_ends():
    return {c.__name__: c for c in (Holder, Module, SaveableModule, Constructed, Misnamed, Late)}
"""

LEARNER = """
import numpy as np
import harness
SEEN, MEAN = [], 0.0

def remember(x):
    SEEN.append(x)

class Mine:
    takes, counts = "vectors", {{}}
    def __init__(self, columns: list[int], sizes=[]):
        self.columns, self.sizes, self.weights = columns, sizes, np.ones(2)
    def fit(self, x, y):
        {fit}
    def transform(self, x):
        return x[:, self.columns]

@harness.hookimpl
def harness_representations():
    return {{"mine": Mine}}
"""


def plugin(folder, text):
    (folder / "mine.py").write_text(text)
    return [folder / "mine.py"]


@pytest.mark.parametrize(
    "stage",
    [
        {"use": "forest", "n_estimators": 3},
        "svc",
        "chain",
        "centre",
        "holder",
        {
            "use": "holder",
            "model": "HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2)",
        },
        {"use": "holder", "model": "CalibratedClassifierCV(LinearSVC(), cv=2)"},
        {"use": "holder", "model": "MLPClassifier(3, tol=1)"},
        {"use": "holder", "model": "GridSearchCV(KNeighborsClassifier(), {'p': [1, 2]}, cv=2)"},
    ],
    ids=str,
)
def test_an_estimator_scores_the_same_once_loaded(tmp_path, stage):
    assert run_checks(stage, plugin(tmp_path, ESTIMATORS))["saving"] is None


@pytest.mark.parametrize("stage", ["Holder", "Module", "SaveableModule", "Constructed"])
def test_a_module_scores_the_same_once_loaded(tmp_path, stage):
    pytest.importorskip("torch")
    assert run_checks(stage, plugin(tmp_path, MODULES))["saving"] is None


@pytest.mark.parametrize(("stage", "cause"), [("Late", "Local is neither"), ("Misnamed", "`net`")])
def test_a_module_that_would_not_come_back_is_not_saved(tmp_path, stage, cause):
    pytest.importorskip("torch")
    with pytest.raises(AssertionError, match=f"saving: .*could not be saved: .*{cause}"):
        harness.check_stage(stage, plugin(tmp_path, MODULES))


@pytest.mark.parametrize(
    ("fit", "is_saved"),
    [
        ("return self", True),
        ("self.mean = x.mean()", False),
        ("self.weights[0] = x.mean()", False),
        ("self.sizes.append(len(x))", False),
        ("self.counts['all'] = len(x)", False),
        ("SEEN.append(x)", False),
        ("remember(x)", False),
        ("global MEAN; MEAN = float(x.mean())", False),
        ("Mine.mean = float(x.mean())", False),
        ("np.save(__file__ + '.npy', x)", False),
        ("setattr(self, 'size', len(x))", False),
    ],
)
def test_a_stage_needs_no_save_only_if_it_learnt_nothing(tmp_path, fit, is_saved):
    files = plugin(tmp_path, LEARNER.format(fit=fit))
    output = cli("check", "{use: mine, columns: [0, 1]}", "--plugin", *files).output
    assert ("ok      saving" in output) == is_saved == ("has no `save`" not in output)
