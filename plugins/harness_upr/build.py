"""Train a recognizer by flat start on a Common Voice folder, and save it: `python -m harness_upr.build`."""

import harness
from harness_acoustics.build_command import build_command
from harness_upr.front_end import UniversalPhoneRecognizer
from harness_upr.model import PhoneModels


@build_command
def main(clips: list[harness.Utterance]) -> PhoneModels:
    """Train on the Common Voice folder TRAINING and write OUT, for the `model` option of `upr`."""
    return UniversalPhoneRecognizer(train="text", refine=0).fit(clips).models_


if __name__ == "__main__":
    main()
