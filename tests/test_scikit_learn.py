"""Every built-in representation and back-end works in scikit-learn's own tools."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_html_repr

from builders import LANGUAGES, SYMBOLS, phones, speak
from harness.stages.registry import Registry

BUILT_IN = [found for found in Registry().types if found.origin.startswith("lid-harness ")]
# Networks are too slow to pair with every back-end, and have a test of their own.
REPRESENTATIONS = {
    found.name: found.cls
    for found in BUILT_IN
    if found.kind == "representation" and not hasattr(found.cls, "epochs")
}
BACK_ENDS = {found.name: found.cls for found in BUILT_IN if found.kind == "back_end"}
PAIRS = [
    (representation, back_end)
    for representation, first in REPRESENTATIONS.items()
    for back_end, second in BACK_ENDS.items()
    if first.gives == second.takes
]
WHISPERS_FIRST_LANGUAGES = ["en", "zh", "de", "es"]


def utterance(kind, language, rng):
    ids = speak(language, rng, 150)
    one_hot = np.eye(len(SYMBOLS))[ids]
    return {
        "phones": phones(ids),
        "frames": np.hstack([one_hot[:-1], one_hot[1:]]),
        "scores": np.equal(WHISPERS_FIRST_LANGUAGES, language).astype(float),
    }[kind]


def test_the_pairs_cover_every_built_in():
    assert len(REPRESENTATIONS) >= 7 and len(BACK_ENDS) >= 8
    assert {name for pair in PAIRS for name in pair} == {*REPRESENTATIONS, *BACK_ENDS}


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(("representation", "back_end"), PAIRS)
def test_a_built_in_is_cloned_piped_and_searched(representation, back_end, count):
    first, second = REPRESENTATIONS[representation](), BACK_ENDS[back_end]()
    if not all(map(importlib.util.find_spec, getattr(second, "requires", ()))):
        pytest.skip(f"{back_end} needs an extra")
    if representation == "subspace":  # the default rank would span all of these few phones
        first.set_params(rank=5)
    takes = first.takes
    if back_end in ("zero-shot", "guided-ridge"):
        second.set_params(labels=WHISPERS_FIRST_LANGUAGES)
    # These take a model's scores of the languages.
    if back_end in ("whisper-choice", "zero-shot", "guided-ridge"):
        takes, first = "scores", FunctionTransformer(np.array)
    rng, languages = np.random.default_rng(0), list(LANGUAGES[:count]) * 12
    inputs = [utterance(takes, language, rng) for language in languages]

    pipeline = Pipeline([("first", first), ("second", second)])
    with pytest.raises(NotFittedError):
        pipeline.predict(inputs)
    fitted = clone(pipeline).fit(inputs, languages)
    assert is_classifier(fitted) and not hasattr(second, "classes_")
    assert type(second).__name__ in estimator_html_repr(fitted)
    transformed = make_pipeline(clone(first)).fit(inputs, languages).transform(inputs)
    by_hand = clone(second).fit(transformed, np.array(languages)).decision_function(transformed)
    np.testing.assert_allclose(fitted.decision_function(inputs), by_hand, atol=1e-5)
    assert np.mean(fitted.predict(inputs) == languages) > 0.9

    accuracies = cross_val_score(pipeline, inputs, languages, cv=2, error_score="raise")
    assert accuracies.mean() > 0.8
    grid = {name: [value] for name, value in pipeline.get_params().items() if "__" in name}
    search = GridSearchCV(pipeline, grid, scoring="accuracy", cv=StratifiedKFold(2))
    assert search.fit(inputs, languages).best_score_ == pytest.approx(accuracies.mean())


def test_a_search_sets_the_option_that_it_names():
    rng, languages = np.random.default_rng(0), list(LANGUAGES) * 8
    inputs = [utterance("phones", language, rng) for language in languages]
    pipeline = make_pipeline(REPRESENTATIONS["tfidf-lsi"](), BACK_ENDS["ridge"]())
    search = GridSearchCV(pipeline, {"tfidflsi__rank": [1, 5]}, cv=2).fit(inputs, languages)
    assert search.best_estimator_[:-1].transform(inputs).shape == (24, 5)
    with pytest.raises(ValueError, match=r"no option 'rnak'.*rank"):
        pipeline.set_params(tfidflsi__rnak=3)


def test_finding_the_plugins_imports_nothing_slow():
    code = (
        "import sys; from harness.stages.registry import Registry; assert not Registry().broken;"
        "print(*{'sklearn', 'scipy', 'numba', 'hmmlearn', 'soxr', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
