"""The command line that trains a model on a Common Voice folder, and saves it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import harness
from harness_acoustics.model_file import ModelFile
from harness_corpora import CommonVoice

_Folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def build_command(build: Callable[..., ModelFile]) -> click.Command:
    """A command that hands `build` the clips that it may learn from, and saves what it returns."""

    @click.command(help=build.__doc__)
    @click.argument("training", type=_Folder)
    @click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
    @click.option(
        "--exclude", type=_Folder, multiple=True, help="Leave out this corpus's speakers."
    )
    def command(training: Path, out: Path, exclude: tuple[Path, ...], **options: Any) -> None:
        if not out.parent.is_dir():
            raise click.UsageError(f"{out.parent}: no such folder")
        try:
            others = [CommonVoice(root, single_words=True).read() for root in exclude]
            excluded = {u.speaker for corpus in others for u in corpus.utterances}
            clips = [
                u for u in CommonVoice(training).read().utterances if u.speaker not in excluded
            ]
            with harness.Workers().active():
                model = build(clips, **options)
        except harness.InputError as error:
            raise click.UsageError(f"{training}: {error}") from None
        model.write(out)
        click.echo(f"{len(model.inventory)} phones, from {len(model.speakers)} speakers.")

    return command
