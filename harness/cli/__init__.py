"""The `harness` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
from typing import Any

import click

from harness.cli import experiments, init, plugins, report, runs, scores
from harness.data.errors import InputError, StageFailure


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Bad input, a full disk and the like get one message and exit status 2."""
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except (InputError, OSError, StageFailure) as error:
            from harness.cli.console import complain

            complain(f"Error: {error}")
            context.exit(1 if isinstance(error, StageFailure) else 2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lid-harness")
def main() -> None:
    """Compare spoken-language-recognition methods on the same splits."""
    # A corpus is many small objects and no cycles, so Python's usual collections only cost time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


for command in (init.init, experiments.run, experiments.corpus, experiments.sweep, scores.score):
    main.add_command(command)
for command in (
    plugins.plugins,
    plugins.new_plugin,
    plugins.check,
    report.report,
    runs.identify,
    runs.export,
    runs.cache,
):
    main.add_command(command)
