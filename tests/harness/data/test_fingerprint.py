import importlib

import pytest

from harness.data.fingerprint import code_fingerprint, library_versions


def test_a_module_that_does_not_exist_has_no_fingerprint():
    with pytest.raises(ModuleNotFoundError, match=r"harness\.moved"):
        code_fingerprint("harness.moved")


def test_a_plugins_fingerprint_reaches_the_code_behind_the_public_names():
    """It imports no audio library itself, but could call `harness.read_audio`."""
    importlib.import_module("harness_classifiers")
    assert "soxr" in library_versions("harness_classifiers")
