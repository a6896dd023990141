"""The `polysweep` command. Each subcommand imports what it needs only when it runs."""

import os
import sys
from pathlib import Path

import typer

from polysweep.cli import fitting, models, studies
from polysweep.cli.parsing import Command, Group
from polysweep.errors import InputError, explain
from polysweep.escaping import printable

app = typer.Typer(
    cls=Group,
    help="Fit polynomials: every digit right, a justified degree, and honest uncertainty.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Unknown options are Snakemake's in the first case, and negative numbers in the second.
_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
_NEGATIVES = {"ignore_unknown_options": True}
app.command(cls=Command, context_settings=_PASS_ON)(studies.run)
app.command(cls=Command)(fitting.fit)
app.command(cls=Command, context_settings=_NEGATIVES)(models.predict)
app.command(cls=Command, context_settings=_NEGATIVES)(models.invert)
app.command(cls=Command)(models.limits)
app.command(cls=Command)(models.export)
app.command(cls=Command, context_settings=_PASS_ON)(studies.book)
app.command(cls=Command)(studies.verify)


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


def _replace_closed_streams() -> None:
    """Else a file that is opened later would take the stream's number, and receive its text."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = Path(os.devnull).open(mode)  # noqa: SIM115 - open until the process ends
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def run_app() -> None:
    _replace_closed_streams()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except (InputError, OSError, MemoryError) as error:
        # What could not be written must not be tried again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has had enough.
            sys.exit(1)
        sys.exit(f"Error: {printable(explain(error))}")
