"""Train the MLP on a Common Voice folder, and save it: `python -m harness_hybrid.build`."""

import click

import harness
from harness_acoustics.build_command import build_command
from harness_hybrid.classifier import StateClassifier
from harness_hybrid.features import NAME, stacked_mfcc
from harness_hybrid.training import train_classifier
from harness_upr import align

HIDDEN = (512, 512, 512)


@click.option("--epochs", type=click.IntRange(1), default=24, show_default=True)
@build_command
def main(clips: list[harness.Utterance], epochs: int) -> StateClassifier:
    """Train on the Common Voice folder TRAINING and write OUT, for the option `classifier`."""
    return train_classifier(align(clips), stacked_mfcc, NAME, HIDDEN, epochs)


if __name__ == "__main__":
    main()
