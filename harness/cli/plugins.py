"""The commands for plugin authors: `plugins`, `new-plugin` and `check`."""

import re
from pathlib import Path

import click

from harness.data.errors import InputError

plugin_option = click.option(
    "--plugin", "files", multiple=True, type=click.Path(path_type=Path), metavar="FILE",
    help="Load this plugin file too. May be repeated.",
)  # fmt: skip


@click.command()
@plugin_option
def plugins(files: tuple[Path, ...]) -> None:
    """List every stage, with its kind, its options and where it comes from."""
    from harness.cli.console import complain, say
    from harness.stages.options import parameters
    from harness.stages.registry import HOOKS, Registry
    from harness.stages.stage import Stage

    registry = Registry([path.resolve() for path in files])
    for kind in HOOKS:
        say(f"{kind}:", "bold")
        for stage_type in sorted(registry.types, key=lambda stage_type: stage_type.name):
            if stage_type.kind == kind:
                stage = Stage(stage_type, {})
                flow = {"takes": stage.takes, "gives": stage.gives}
                kinds = "".join(f", {verb} {what}" for verb, what in flow.items() if what)
                say(f"  {stage_type.name}  ({stage_type.origin}{kinds})", "cyan")
                defaults = stage.given  # not pinned, which may ask a hub
                options = [
                    f"{key}={defaults[key]}" if key in defaults else key
                    for key in [
                        *parameters(stage_type.cls),
                        *(["stream"] if stage.has_streams else []),
                    ]
                ]
                click.echo(
                    click.wrap_text(", ".join(options) or "no options", 78, " " * 6, " " * 6)
                )
    for problem in registry.broken + registry.clashes():
        complain(problem)


@click.command("new-plugin")
@click.argument("name")
def new_plugin(name: str) -> None:
    """Write the folder NAME: a package with a working method, a test and a suite."""
    import jinja2

    from harness.cli.console import say
    from harness.stages.registry import Registry

    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(f"{name}: use lower-case letters, digits and hyphens, as in my-method")
    module = "harness_" + name.removeprefix("harness").strip("-_").replace("-", "_")
    if any(
        name == stage_type.name or module == stage_type.module for stage_type in Registry().types
    ):
        raise InputError(f"{name}: an installed plugin has that name")
    if Path(name).exists():
        raise InputError(f"{name}: it already exists")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), keep_trailing_newline=True
    )
    files = {
        "pyproject": "pyproject.toml",
        "method": f"{module}.py",
        "test": f"test_{module}.py",
        "suite": "suite.yaml",
    }
    Path(name).mkdir()
    for template, file in files.items():
        text = templates.get_template(f"new_{template}.jinja").render(name=name, module=module)
        Path(name, file).write_text(text, encoding="utf-8")
    say(f"Wrote {name}/ with {', '.join(files.values())}. Next:")
    say(f"  pip install -e ./{name}\n  harness check {name}\n  harness run {name}/suite.yaml")


@click.command()
@click.argument("stage")
@plugin_option
def check(stage: str, files: tuple[Path, ...]) -> None:
    """Test that STAGE, a name or '{use: name, option: value}', keeps the contract."""
    from harness.cli.console import say
    from harness.files.document import parse
    from harness.testing.checks import run_checks

    causes = run_checks(parse(stage, "STAGE", Path()).data, files)
    for name, cause in causes.items():
        say(f"FAILED  {name}: {cause}" if cause else f"ok      {name}", "red" if cause else "green")
    if not causes.keys() & {"saving", "silence", "draws"}:
        advice = "Inherit harness.Saveable, and keep what it learns in attributes that end in `_`."
        say(f"It has no `save`, so `harness identify` cannot use it. {advice}", "yellow")
    raise SystemExit(int(any(causes.values())))
