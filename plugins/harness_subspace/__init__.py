"""An utterance as a linear subspace (Shih §2, §3), plain or weighted, and back-ends on their kernel."""

import harness
from harness_subspace.eigenframes import Eigenframes
from harness_subspace.klda import KernelLda
from harness_subspace.subspaces import Subspaces
from harness_subspace.svm import SubspaceSvms
from harness_subspace.weighted import WeightedFrameSubspace, WeightedPhoneSubspace

__all__ = [
    "Eigenframes",
    "KernelLda",
    "SubspaceSvms",
    "Subspaces",
    "WeightedFrameSubspace",
    "WeightedPhoneSubspace",
]


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {
        "subspace": Eigenframes,
        "weighted-subspace": WeightedPhoneSubspace,
        "frame-subspace": WeightedFrameSubspace,
    }


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {"klda": KernelLda, "subspace-svm": SubspaceSvms}
