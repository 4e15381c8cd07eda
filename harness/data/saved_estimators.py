"""scikit-learn's estimators, and what they are made of, in the format of skops.

skops builds only the types that it is told to trust. Nothing is trusted for being in numpy or scipy,
since both have functions that run any code.
"""

import io
import json
import sys
import warnings
import zipfile
from dataclasses import is_dataclass
from typing import Any

from harness.data.plugin_classes import PluginClasses, Unsaveable

PARTS = {
    "numpy.dtype",
    "numpy.mean",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.cluster._bisect_k_means._BisectingTree",
    "sklearn.cluster._kmeans._kmeans_single_lloyd",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.metrics._classification.accuracy_score",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
}
"""What fitted estimators hold, beyond what skops trusts by itself."""
MODULES_OF_PARTS = {
    "sklearn.gaussian_process.kernels",
    "sklearn.metrics._dist_metrics",
    "sklearn.metrics._scorer",
    "sklearn.model_selection._split",
    "sklearn.neural_network._stochastic_optimizers",
}
"""Every class that these define is such a part."""


def is_estimator(value: Any) -> bool:
    base = sys.modules.get("sklearn.base")
    return base is not None and isinstance(value, base.BaseEstimator)


def to_skops(value: Any, own: PluginClasses) -> bytes:
    """It is opened once here, so that the run can say if it will not open later."""
    import skops.io

    data = skops.io.dumps(value, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    from_skops(data, own, own.package)
    return data


def from_skops(data: bytes, own: PluginClasses, saved_package: str) -> Any:
    if not own.may_hold_estimators:
        raise Unsaveable("a built-in stage may hold only arrays, JSON values and torch modules")
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    if saved_package != own.package:
        data = _moved(data, own, saved_package)
    names = skops.io.get_untrusted_types(data=data)
    if refused := [name for name in names if not _is_trusted(name, own)]:
        shown = ", ".join(name.removeprefix(f"{own.package}.") for name in refused)
        raise Unsaveable(f"a saved system may not hold {shown}")
    # `identify` says it once for the whole system.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(data, trusted=names)


def _is_trusted(full_name: str, own: PluginClasses) -> bool:
    from sklearn.base import BaseEstimator

    if full_name in PARTS:
        return True
    module, _, name = full_name.rpartition(".")
    if module.startswith("sklearn."):  # skops has imported all that has estimators
        found = getattr(sys.modules.get(module), name, None)
        is_defined_there = isinstance(found, type) and found.__module__ == module
        return is_defined_there and (module in MODULES_OF_PARTS or issubclass(found, BaseEstimator))  # type: ignore[arg-type]
    found = own.find(module, name)
    return hasattr(found, "get_params") or is_dataclass(found)


def _moved(data: bytes, own: PluginClasses, saved_package: str) -> bytes:
    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(module := node.get("__module__"), str):
            node["__module__"] = own.moved(module, saved_package)
        return node

    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=renamed)).encode()
            new.writestr(name, content)
    return buffer.getvalue()
