"""The universal phone recognizer of Shih et al. (2012): MFCCs, GMM-HMM phones and a phone loop."""

import harness
from harness_upr.front_end import UniversalPhoneRecognizer


@harness.hookimpl
def harness_front_ends() -> dict[str, type]:
    return {"upr": UniversalPhoneRecognizer}
