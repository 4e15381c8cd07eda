"""Readers for corpora on disc. Each is a dataclass of its options, with `read()`.

`recognises(path)` tells `harness init` whether a path is the reader's: 0 no, 1 perhaps, 2 surely.
"""

import harness
from harness_corpora.commonvoice import CommonVoice
from harness_corpora.fleurs import Fleurs
from harness_corpora.folders import Folders
from harness_corpora.kaldi import Kaldi
from harness_corpora.lhotse import Lhotse
from harness_corpora.manifest import Manifest
from harness_corpora.ogi import Ogi

__all__ = ["CommonVoice", "Fleurs", "Folders", "Kaldi", "Lhotse", "Manifest", "Ogi"]


@harness.hookimpl
def harness_corpora() -> dict[str, type[harness.CorpusReader]]:
    return {
        "commonvoice": CommonVoice,
        "fleurs": Fleurs,
        "folders": Folders,
        "kaldi": Kaldi,
        "lhotse": Lhotse,
        "manifest": Manifest,
        "ogi": Ogi,
    }
