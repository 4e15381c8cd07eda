"""Beyond Shih et al.: subspaces weighted by their singular values, and an SVM on their kernel."""

import harness
from harness_weighted.eigenframes import WeightedFrameSubspace, WeightedPhoneSubspace
from harness_weighted.svm import SubspaceSvms


@harness.hookimpl
def harness_representations() -> dict[str, type]:
    return {"weighted-subspace": WeightedPhoneSubspace, "frame-subspace": WeightedFrameSubspace}


@harness.hookimpl
def harness_back_ends() -> dict[str, type]:
    return {"subspace-svm": SubspaceSvms}
