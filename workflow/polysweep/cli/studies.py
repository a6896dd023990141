"""`polysweep run`, `book` and `verify`: the Snakemake workflow, from anywhere."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from polysweep.cli import common
from polysweep.cli.options import Given, as_config, choosing, option_name, with_study_options
from polysweep.errors import InputError
from polysweep.escaping import printable
from polysweep.study.paths import DEFAULT_CONFIG
from polysweep.study.settings import Study

Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Snakemake's log.")]
# With these, Snakemake's output is the point, and there are no results to sum up.
_REPORTING = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--summary", "--list-rules"}
_INTERRUPTED = 130  # the shell's exit code for Ctrl-C


@with_study_options
def run(
    context: Context,
    file: Annotated[
        Path, Argument(help="A data file, a folder of Parquet parts, or a config .yaml.")
    ],
    out: Out,
    given: Given,
    verbose: Verbose = False,
    degree: Annotated[int | None, choosing("Pin the degree.", "M")] = None,
    ln_lambda: Annotated[float | None, choosing("Pin ln λ; -inf is no penalty.", "L")] = None,
) -> None:
    """From a data file to a chosen model, its uncertainty and a report.

    Options after FILE that are not listed here go to Snakemake, such as --cores 1 or --profile.
    """
    from polysweep.study.config import read_yaml, resolve

    pins = {"choose.degree": degree, "choose.ln_lambda": ln_lambda}
    given = given | {key: value for key, value in pins.items() if value is not None}
    if str(file) == "-":
        raise InputError("run keeps track of its file, so it takes no standard input. Use fit -.")
    if str(file).startswith("-") and not file.exists():
        raise InputError(f"No such option: {file}. Options for Snakemake go after the file.")
    if file.suffix.lower() not in (".yaml", ".yml"):
        named = {"file.path": str(file), "title": file.resolve().name}
        (study,) = resolve(as_config(given | named)).values()
        _build({study: out}, out, context, verbose)
    elif given:
        key = next(iter(given))
        raise InputError(f"{option_name(key)} is for a data file. Set {key} in {file.name}.")
    else:
        studies = resolve(read_yaml(file), beside=file.parent)
        _build({study: out / name for name, study in studies.items()}, out, context, verbose)


def book(context: Context, out: Out, verbose: Verbose = False) -> None:
    """Reproduce the tables and figures of PRML's curve-fitting chapter."""
    from polysweep.study.config import read_yaml, resolve

    studies = resolve(read_yaml(DEFAULT_CONFIG))
    if "book" not in studies:
        raise InputError(f"{DEFAULT_CONFIG} has no study named book. Restore it.")
    _build({studies["book"]: out}, out, context, verbose)


def verify(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out folder of a run.")],
) -> None:
    """Rebuild a study from nothing elsewhere, and name each cell that differs."""
    from polysweep.cli.verify import recorded, verify

    with common.progress("Rebuilding") as progress:
        if not verify(recorded(folder), common.say, progress):
            raise Exit(1)


def _build(folders: Mapping[Study, Path], out: Path, context: Context, verbose: bool) -> None:
    from polysweep.cli.runner import Request, build

    reporting = not _REPORTING.isdisjoint(context.args)
    own_options = [name for parameter in context.command.params for name in parameter.opts]
    spinner = nullcontext() if verbose or reporting else common.progress("Starting")
    try:
        with spinner as progress:
            finished = build(folders, out, Request(context.args, progress, own_options))
    except KeyboardInterrupt:
        message = f"Interrupted. Any earlier results in {out} are in place, as they were."
        print(printable(message), file=sys.stderr)
        raise Exit(_INTERRUPTED) from None
    if reporting:
        return
    for study, folder in finished.items():
        if folder != out:
            common.say("", f"Study {study.name}")
        _sum_up(study, folder)
    for folder in folders.values():
        if folder not in finished.values():
            common.say(f"Snakemake was told to stop before the report, so {folder} is as it was.")


def _sum_up(study: Study, folder: Path) -> None:
    from polysweep.render.sentences import summary
    from polysweep.results.files import OutcomeFiles, load_outcome
    from polysweep.study.layout import MODEL, REPORT

    common.say(*summary(study, load_outcome(OutcomeFiles.under(folder))))
    common.say(f"Report: {folder / REPORT}", f"Model:  {folder / MODEL}")
