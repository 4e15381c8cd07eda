"""Front-ends that give frames of the short-time spectrum, and learn nothing."""

import harness
from harness_spectral.front_ends import Filterbank, Mfcc

__all__ = ["Filterbank", "Mfcc"]


@harness.hookimpl
def harness_front_ends() -> dict[str, type[harness.FrontEnd]]:
    return {"filterbank": Filterbank, "mfcc": Mfcc}
