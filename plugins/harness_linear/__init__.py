"""Linear baselines: an SVM on TF-LLR weighted n-grams, and ridge regression on embeddings."""

import harness
from harness_linear.ridge import RidgeClassifier
from harness_linear.svm import LinearSvms
from harness_linear.tfllr import Tfllr


@harness.hookimpl
def harness_representations() -> dict[str, type]:
    return {"tfllr": Tfllr}


@harness.hookimpl
def harness_back_ends() -> dict[str, type]:
    return {"linear-svm": LinearSvms, "ridge": RidgeClassifier}
