"""Readers for corpora on disc. Each is a dataclass of its options, with `read()`."""

import harness
from harness_corpora.commonvoice import CommonVoice
from harness_corpora.manifest import Manifest
from harness_corpora.ogi import Ogi


@harness.hookimpl
def harness_corpora() -> dict[str, type]:
    return {"commonvoice": CommonVoice, "manifest": Manifest, "ogi": Ogi}
