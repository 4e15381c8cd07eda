"""The commands for plugin authors: `plugins`, `new-plugin` and `check`."""

import re
from pathlib import Path

import click

from harness.errors import InputError

plugin_option = click.option(
    "--plugin", "files", multiple=True, type=click.Path(path_type=Path), metavar="FILE",
    help="Load this plugin file too. May be repeated.",
)  # fmt: skip


@click.command()
@plugin_option
def plugins(files: tuple[Path, ...]) -> None:
    """List every stage, with its kind, its options and where it comes from."""
    from harness.cli.console import complain, say
    from harness.options import parameters
    from harness.registry import HOOKS, Registry
    from harness.stages import Stage

    registry = Registry([path.resolve() for path in files])
    for kind in HOOKS:
        say(f"{kind}:", "bold")
        for offer in sorted(registry.offers, key=lambda offer: offer.name):
            if offer.kind == kind:
                stage = Stage(offer, {})
                flow = {"takes": stage.takes, "gives": stage.gives}
                kinds = "".join(f", {verb} {what}" for verb, what in flow.items() if what)
                say(f"  {offer.name}  ({offer.origin}{kinds})", "cyan")
                defaults = stage.written()
                options = [
                    f"{key}={defaults[key]}" if key in defaults else key
                    for key in parameters(offer.cls)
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
    from harness.registry import Registry

    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(f"{name}: use lower-case letters, digits and hyphens, as in my-method")
    module = "harness_" + name.removeprefix("harness").strip("-_").replace("-", "_")
    if any(name == offer.name or module == offer.module for offer in Registry().offers):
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
    from harness.checks import run_checks
    from harness.cli.console import say
    from harness.document import parse

    causes = run_checks(parse(stage, "STAGE", Path()).data, files)
    for name, cause in causes.items():
        say(f"FAILED  {name}: {cause}" if cause else f"ok      {name}", "red" if cause else "green")
    raise SystemExit(int(any(causes.values())))
