"""An SVM on the projection kernel, which Shih et al. name as future work."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness
from harness_subspace.subspaces import Subspaces


@dataclass
class SubspaceSvms(harness.Saveable):
    """An SVM for each language against the rest. Each side weighs the same."""

    takes: ClassVar[str] = "subspaces"

    C: Annotated[float, Gt(0)] = 1.0
    """For a kernel scaled to unit variance, so that one grid suits any subspaces."""

    def fit(self, subspaces: Subspaces, languages: np.ndarray) -> Self:
        from sklearn.svm import SVC

        self.classes_ = np.unique(languages)
        kernel = subspaces.kernel.astype(float)
        variance = max(kernel.diagonal().mean() - kernel.mean(), 1e-3)
        weights, intercepts = np.zeros((len(kernel), len(self.classes_))), []
        for k, language in enumerate(self.classes_):
            svm = SVC(C=self.C / variance, kernel="precomputed", class_weight="balanced")
            svm.fit(kernel, languages == language)
            weights[svm.support_, k] = svm.dual_coef_[0]
            intercepts.append(svm.intercept_[0])
        self.directions_, self.intercepts_ = subspaces.combine(weights), np.array(intercepts)
        return self

    def decision_function(self, subspaces: Subspaces) -> np.ndarray:
        return subspaces.project(self.directions_) + self.intercepts_
