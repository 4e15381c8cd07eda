"""Train the MLP on a Common Voice folder, and save it: `python -m harness_hybrid.build`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import harness
from harness_hybrid.alignments import align
from harness_hybrid.classifier import StateClassifier
from harness_hybrid.features import NAME, stacked_mfcc
from harness_hybrid.training import train_classifier

Folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
HIDDEN = (512, 512, 512)


def builder(build: Callable[..., StateClassifier]) -> click.Command:
    """A command with the arguments that every classifier's build has, which saves the result."""

    @click.command(help=build.__doc__)
    @click.argument("training", type=Folder)
    @click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
    @click.option("--exclude", type=Folder, multiple=True, help="Leave out this corpus's speakers.")
    def command(out: Path, **options: Any) -> None:
        if not out.parent.is_dir():
            raise click.UsageError(f"{out.parent}: no such folder")
        try:
            with harness.Workers().active():
                classifier = build(**options)
        except harness.InputError as error:
            raise click.UsageError(str(error)) from None
        classifier.write(out)
        click.echo(f"{len(classifier.inventory)} phones, from {len(classifier.speakers)} speakers.")

    return command


@click.option("--epochs", type=click.IntRange(1), default=24, show_default=True)
@builder
def main(training: Path, exclude: tuple[Path, ...], epochs: int) -> StateClassifier:
    """Train on the Common Voice folder TRAINING and write OUT, for the option `classifier`."""
    return train_classifier(align(training, exclude), stacked_mfcc, NAME, HIDDEN, epochs)


if __name__ == "__main__":
    main()
