"""The `polysweep` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from polysweep.cli import fitting, models, studies
from polysweep.errors import InputError, explain
from polysweep.escaping import printable
from polysweep.startup import travel_light

app = typer.Typer(
    help="Fit polynomials: every digit right, a justified degree, and honest uncertainty.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Unknown options are Snakemake's in the first case, and negative numbers in the second.
_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
_NEGATIVES = {"ignore_unknown_options": True}
app.command(context_settings=_PASS_ON)(studies.run)
app.command()(fitting.fit)
app.command(context_settings=_NEGATIVES)(models.predict)
app.command(context_settings=_NEGATIVES)(models.invert)
app.command()(models.export)
app.command(context_settings=_PASS_ON)(studies.book)
app.command()(studies.verify)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("polysweep", version("polysweep"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    pass


def main() -> None:
    travel_light()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, OSError, MemoryError) as error:
        sys.exit(f"Error: {printable(explain(error))}")
