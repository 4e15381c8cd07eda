"""libsvm for each language against the rest, on a training set of any size."""

import numpy as np


def solve(kernel: np.ndarray, truth: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
    """(utterances, languages) dual coefficients, and the intercepts. Each side weighs the same."""
    from sklearn import config_context
    from sklearn.svm import SVC

    coefficients, intercepts = np.zeros((len(truth), truth.max() + 1)), []
    for k in range(truth.max() + 1):
        with config_context(assume_finite=True):
            svm = SVC(C=C, kernel="precomputed", class_weight="balanced").fit(kernel, truth == k)
        coefficients[svm.support_, k] = svm.dual_coef_[0]
        intercepts.append(svm.intercept_[0])
    return coefficients, np.array(intercepts)


def parts(truth: np.ndarray, most: int) -> tuple[list[np.ndarray], list[str]]:
    """Rows in sets of about `most` at most, each with every language, and a note if there are several.

    An SVM's cost grows with the square of its training set, so a large one is trained in parts,
    whose outputs are averaged.
    """
    count = -(-len(truth) // most)
    by_language = [np.flatnonzero(truth == k) for k in range(truth.max() + 1)]
    sets = [
        np.sort(np.concatenate([rows[n % len(rows) :: count] for rows in by_language]))
        for n in range(count)
    ]
    if count == 1:
        return sets, []
    note = (
        f"With over {most:,} training utterances, each SVM was approximated by the mean of"
        f" {count}, trained on separate parts."
    )
    return sets, [note]
