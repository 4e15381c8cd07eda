"""UPR-Subspace (Shih §2, §3): an utterance as a linear subspace, and kernel LDA over subspaces."""

import harness
from harness_subspace.eigenframes import Eigenframes
from harness_subspace.klda import KernelLda


@harness.hookimpl
def harness_representations() -> dict[str, type]:
    return {"subspace": Eigenframes}


@harness.hookimpl
def harness_back_ends() -> dict[str, type]:
    return {"klda": KernelLda}
