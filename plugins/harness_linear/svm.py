"""A linear SVM for each language against the rest, on sparse vectors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from annotated_types import Gt

import harness

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass
class LinearSvms(harness.Saveable):
    """liblinear's squared hinge loss, with each language weighted by the inverse of its count."""

    takes: ClassVar[str] = "sparse vectors"

    C: Annotated[float, Gt(0)] = 1.0

    def fit(self, vectors: "csr_array", languages: np.ndarray) -> Self:
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=self.C, class_weight="balanced", random_state=0).fit(vectors, languages)
        self.classes_, self.intercepts_ = svm.classes_, svm.intercept_
        self.weights_ = np.ascontiguousarray(svm.coef_.T, np.float32)
        return self

    def decision_function(self, vectors: "csr_array") -> np.ndarray:
        return vectors @ self.weights_ + self.intercepts_
