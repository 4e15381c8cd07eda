"""Train a recognizer by flat start on a Common Voice folder, and save it: `python -m harness_upr.build`."""

from pathlib import Path

import click
import numpy as np

import harness
from harness_corpora.commonvoice import CommonVoice
from harness_upr.front_end import UniversalPhoneRecognizer

_Folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("training", type=_Folder)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--exclude", type=_Folder, multiple=True, help="Leave out this corpus's speakers.")
def main(training: Path, out: Path, exclude: tuple[Path, ...]) -> None:
    """Train on the Common Voice folder TRAINING and write OUT, for the `model` option of `upr`."""
    try:
        others = [CommonVoice(root, single_words=True).read() for root in exclude]
        excluded = {u.speaker for corpus in others for u in corpus.utterances}
        kept = [u for u in CommonVoice(training).read().utterances if u.speaker not in excluded]
        with harness.Workers().active():
            recognizer = UniversalPhoneRecognizer(train="text", refine=0).fit(kept)
    except harness.InputError as error:
        raise click.UsageError(str(error)) from None
    with out.open("wb") as file:
        np.savez_compressed(file, **recognizer.models_.arrays())
    click.echo("\n".join(recognizer.notes_))


if __name__ == "__main__":
    main()
