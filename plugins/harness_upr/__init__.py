"""The universal phone recognizer of Shih et al. (2012): MFCCs, GMM-HMM phones and a phone loop."""

import harness
from harness_upr.alignments import Alignments, align
from harness_upr.front_end import UniversalPhoneRecognizer

__all__ = ["Alignments", "UniversalPhoneRecognizer", "align"]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"upr": UniversalPhoneRecognizer}
