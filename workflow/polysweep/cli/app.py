"""The `polysweep` command. Each subcommand imports what it needs only when it runs."""

import os
import sys
from functools import partial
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
_fitting = partial(app.command, cls=Command, rich_help_panel="Fit a file")
_fitting(context_settings=_PASS_ON)(studies.run)
_fitting()(fitting.fit)
_using = partial(app.command, cls=Command, rich_help_panel="Use a model")
_using(context_settings=_NEGATIVES)(models.predict)
_using(context_settings=_NEGATIVES)(models.invert)
_using()(models.limits)
_using()(models.export)
_reproducing = partial(app.command, cls=Command, rich_help_panel="Reproduce")
_reproducing(context_settings=_PASS_ON)(studies.book)
_reproducing()(studies.verify)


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
