"""Back-ends for any vectors, and the training of kernel SVMs, which other back-ends may use."""

import harness
from harness_classifiers.gaussian import GaussianBackEnd
from harness_classifiers.kernel_svms import one_against_rest, train_in_parts
from harness_classifiers.linear_svm import LinearSvms
from harness_classifiers.logistic import LogisticBackEnd
from harness_classifiers.rbf_svm import SigmoidSvms
from harness_classifiers.ridge import RidgeClassifier

__all__ = [
    "GaussianBackEnd",
    "LinearSvms",
    "LogisticBackEnd",
    "RidgeClassifier",
    "SigmoidSvms",
    "one_against_rest",
    "train_in_parts",
]


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {
        "svm": SigmoidSvms,
        "linear-svm": LinearSvms,
        "ridge": RidgeClassifier,
        "gaussian": GaussianBackEnd,
        "logistic": LogisticBackEnd,
    }
