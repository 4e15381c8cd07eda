"""`harness init`: a first suite for a corpus."""

import shlex
from pathlib import Path

import click

from harness.cli.experiments import cache_option
from harness.data.errors import InputError, listing


@click.command()
@click.argument("path", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="suite.yaml",
    show_default=True,
    help="The suite to write.",
)
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
@click.option("--reader", metavar="NAME", help="Default: the one that knows PATH's layout.")
@click.option(
    "--set", "settings", multiple=True, metavar="OPTION=VALUE", help="An option of the reader."
)
@click.option("--no-download", is_flag=True, help="Offer no system that downloads a model.")
@cache_option
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Default: one a core.")
def init(
    path: Path,
    out: Path,
    overwrite: bool,
    reader: str | None,
    settings: tuple[str, ...],
    no_download: bool,
    cache: Path | None,
    jobs: int | None,
) -> None:
    """Look at the corpus in PATH, and write a commented suite for it."""
    from rich.console import Console

    from harness.cli.console import progress, say
    from harness.config.suite import load_suite
    from harness.engine.cache import open_cache
    from harness.engine.parallel import Workers
    from harness.protocol.first_suite import (
        PRETRAINED_SUITE,
        corpus_facts,
        draft,
        find_reader,
        strongest_for_sound,
    )
    from harness.protocol.loading import load_corpus
    from harness.protocol.plan import plan
    from harness.report.terminal import print_corpus

    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Give another --out, or --overwrite to replace it.")
    stage, store = find_reader(path, reader, settings), open_cache(cache)
    say(f"Reading {path} with the reader '{stage.name}'.")
    with progress() as bars, Workers(jobs, (), store.scratch, bars).active():
        facts = corpus_facts(load_corpus(stage, store), path)
        has_sound = any(signal["takes"] == "audio" for signal in facts["signals"])
        best = strongest_for_sound(may_download=not no_download) if has_sound else None
        downloads = best is not None and best.suite == PRETRAINED_SUITE
        facts |= {"best": best, "downloads": downloads}
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(draft(stage, facts | {"overlaps": 0}, out.parent), "utf-8")
        try:
            protocol = plan(load_suite(out, settings=["overlap=drop"]), store)
        except InputError as error:
            raise InputError(f"{out} was written, but it will not run yet. {error}") from None
    if overlaps := len(protocol.audit.overlaps):
        out.write_text(draft(stage, facts | {"overlaps": overlaps}, out.parent), "utf-8")
    print_corpus(Console(), protocol.corpus, protocol.audit)
    if overlaps:
        causes = list(dict.fromkeys(protocol.audit.overlaps.values()))
        say(listing("\nThe suite has `overlap: drop`, since:", causes), "yellow")
    if downloads:
        say(
            "\nThe strongest system downloads a pretrained model on its first run, and the suite"
            " says how long it takes. With --no-download, a weaker one takes its place."
        )
    say(f"\nWrote {out}. Next:\n\n  harness run {shlex.quote(str(out))}")
