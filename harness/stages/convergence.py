"""Solvers' warnings that they stopped early, as notes for the report."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

NOT_CONVERGED = "did not converge"
"""Every such note has these words, a stage's own too."""


@contextmanager
def noting_convergence(name: str) -> Iterator[list[str]]:
    """A list that holds a note afterwards, if a solver warned that it did not converge.

    The warning is known by its name, since importing scikit-learn would cost every worker a second.
    """
    notes: list[str] = []
    with warnings.catch_warnings(record=True, action="default") as caught:
        yield notes
    for warning in caught:
        if all(cls.__name__ != "ConvergenceWarning" for cls in warning.category.__mro__):
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )
        elif not notes:
            cause = str(warning.message).strip().partition("\n")[0].rstrip(".:")
            notes.append(f"{name} {NOT_CONVERGED} ({cause}).")
