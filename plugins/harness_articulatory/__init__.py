"""The phono-articulatory trigram SVM of Núñez Cuadra and Calvo de Lara (2011)."""

import harness
from harness_articulatory.svm import TrigramSvms
from harness_articulatory.trigrams import ArticulatoryTrigrams

__all__ = ["ArticulatoryTrigrams", "TrigramSvms"]


@harness.hookimpl
def harness_representations() -> dict[str, type[harness.Representation]]:
    return {"articulatory-trigrams": ArticulatoryTrigrams}


@harness.hookimpl
def harness_back_ends() -> dict[str, type[harness.BackEnd]]:
    return {"trigram-svm": TrigramSvms}
