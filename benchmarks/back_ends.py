"""The back-ends' fast routes beside their plain definitions."""

import numpy as np
from scipy.linalg import eigh, subspace_angles
from sklearn.svm import SVC
from workbench import Workbench, best_of, report

from harness_articulatory import ArticulatoryTrigrams, TrigramSvms
from harness_subspace import Eigenframes
from harness_subspace.klda import discriminants, indicators
from harness_subspace.ridge import through_kernel
from harness_subspace.subspaces import Subspaces

UTTERANCES, TRIGRAMS = 4650, 79_000


def kernel_and_lda(workbench: Workbench) -> None:
    phones, languages = (some[:UTTERANCES] for some in workbench.phones("train"))
    bases = Eigenframes(rank=30).transform(phones).bases
    ours, kernel = best_of(3, lambda: Subspaces(bases).kernel)
    rows = bases[::40]
    seconds, looped = best_of(1, lambda: [[np.sum((a.T @ b) ** 2) for b in bases] for a in rows])
    error = np.abs(kernel[::40] - looped).max()
    theirs = seconds / len(rows) * (len(bases) + 1) / 2  # one triangle
    report(
        "Projection kernel",
        ours,
        "a numpy loop over pairs, scaled",
        theirs,
        f"within {error:.0e}",
        error < 1e-3,
    )

    def fast() -> np.ndarray:
        targets = indicators(np.unique(languages, return_inverse=True)[1])
        fitted = through_kernel(kernel, targets, 1.0)[1]
        return fitted @ discriminants(targets, fitted)

    def plain() -> np.ndarray:
        """Hamm and Lee's K V K α = λ (K (I - V) K + ρK) α, asking only for the vectors needed."""
        centred = kernel - kernel.mean(axis=0, dtype=float)
        centred -= centred.mean(axis=1, keepdims=True)
        members = languages[:, None] == np.unique(languages)
        sums = centred @ (members / np.sqrt(members.sum(axis=0)))
        between, size = sums @ sums.T, len(kernel)
        within = (
            centred @ centred.T - between + centred.trace() / size * centred + 1e-3 * np.eye(size)
        )
        return (
            centred
            @ eigh(between, within, subset_by_index=[size - members.shape[1] + 1, size - 1])[1]
        )

    (ours, points), (theirs, expected) = best_of(3, fast), best_of(1, plain)
    angle = subspace_angles(points, expected).max()
    report(
        "Kernel LDA",
        ours,
        "scipy's generalised eigensolver",
        theirs,
        f"within {angle:.0e} radians",
        angle < 1e-2,
    )


def trigram_svm(workbench: Workbench) -> None:
    """On as many utterances as give 79,000 distinct trigrams. SVC fits one language of the ten."""
    (phones, languages), (dev, _) = workbench.phones("train"), workbench.phones("dev")
    representation = ArticulatoryTrigrams().fit(phones, languages)
    seen: set[tuple[str, int]] = set()
    for count, cells in enumerate(representation.transform(phones).cells):
        seen |= {(languages[count], cell) for cell in cells.tolist()}
        if len(seen) >= TRIGRAMS:
            break
    train, test = representation.transform(phones[: count + 1]), representation.transform(dev)
    ours, scores = best_of(
        2,
        lambda: (
            TrigramSvms(C=1, gamma=0.1).fit(train, languages[: count + 1]).decision_function(test)
        ),
    )

    owners, cells = map(np.array, zip(*sorted(seen), strict=True))
    svm = SVC(C=1, gamma=0.1, class_weight="balanced", cache_size=2000)
    fitting, _ = best_of(1, lambda: svm.fit(train.expand(cells), owners == owners[0]))
    sample = test.cells[:40]
    scoring, expected = best_of(
        1, lambda: [svm.decision_function(test.expand(c)).mean() for c in sample]
    )
    scoring *= len(np.unique(np.concatenate(test.cells))) / sum(
        map(len, sample)
    )  # each distinct one once
    error = np.abs(scores[:40, 0] - expected).max()
    work = f"Trigram SVM, {len(seen):,} trigrams, fit and score"
    report(
        work,
        ours,
        "SVC, scaled",
        (fitting + scoring) * scores.shape[1],
        f"within {error:.0e}",
        error < 0.02,
    )
