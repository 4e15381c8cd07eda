"""UPR-VSM (Shih §4): TF-IDF of phone unigrams and bigrams, LSI, and an RBF SVM for each language."""

import harness
from harness_vsm.lsi import TfidfLsi
from harness_vsm.svm import SigmoidSvms


@harness.hookimpl
def harness_representations() -> dict[str, type]:
    return {"tfidf-lsi": TfidfLsi}


@harness.hookimpl
def harness_back_ends() -> dict[str, type]:
    return {"svm": SigmoidSvms}
