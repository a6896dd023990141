"""`polysweep run`, `book` and `verify`: the Snakemake workflow, from anywhere."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Exit, Option

from polysweep.cli import common
from polysweep.cli.lot import sum_up_lot
from polysweep.cli.options import (
    Given,
    Validation,
    choosing,
    option_name,
    study_of,
    with_study_options,
)
from polysweep.errors import InputError
from polysweep.escaping import printable
from polysweep.study.catalogue import many_curves
from polysweep.study.settings import MAX_SAMPLE, Study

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
        _build({study_of(given | named): out}, out, context, verbose)
    elif given:
        key = next(iter(given))
        raise InputError(f"{option_name(key)} is for a data file. Set {key} in {file.name}.")
    else:
        studies = resolve(read_yaml(file), beside=file.parent)
        _build({study: out / name for name, study in studies.items()}, out, context, verbose)


def _other_data(help: str, metavar: str, **limits: Any) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Other data, for a class", **limits)


def book(
    context: Context,
    out: Out,
    edition: Annotated[
        Literal["2006", "2024"],
        Option(help="Pattern Recognition and Machine Learning, or Deep Learning."),
    ] = "2006",
    seed: Annotated[int | None, _other_data("The seed of the noise.", "S")] = None,
    n: Annotated[
        int | None, _other_data("The number of training points.", "POINTS", min=1, max=MAX_SAMPLE)
    ] = None,
    noise: Annotated[float | None, _other_data("The noise's standard deviation.", "SD")] = None,
    validation: Validation = None,
    verbose: Verbose = False,
) -> None:
    """Reproduce the tables and figures of Bishop's curve-fitting chapter."""
    from polysweep.study import config

    printed = config.edition(int(edition))
    assert printed.generator
    options = {"generator.seed": seed, "generator.noise": noise, "choose.validation": validation}
    given: Given = {key: value for key, value in options.items() if value is not None}
    if n is not None:
        given["generator.sizes"] = list(dict.fromkeys([n, *printed.generator.sizes[1:]]))
    if noise not in (None, printed.generator.noise):
        given["bayes.beta"] = None  # The book's β is that of its own noise.
    study = study_of(given, like=printed)
    if study.generator != printed.generator:
        study = replace(study, title="Polynomial curve fitting, after Bishop")
    _build({study: out}, out, context, verbose)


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
    met = True
    for study, folder in finished.items():
        if folder != out:
            common.say("", f"Study {study.name}")
        met &= sum_up_lot(folder) if many_curves(study) else _sum_up(study, folder)
    for folder in folders.values():
        if folder not in finished.values():
            common.say(f"Snakemake was told to stop before the report, so {folder} is as it was.")
    if not met:
        raise Exit(common.NOT_MET)


def _sum_up(study: Study, folder: Path) -> bool:
    """Print what was found. True if it is all that was asked for."""
    from polysweep.render.sentences import summary
    from polysweep.results.files import OutcomeFiles, load_outcome
    from polysweep.study.layout import MODEL, REPORT

    outcome = load_outcome(OutcomeFiles.under(folder))
    common.say(*summary(study, outcome))
    common.say(f"Report: {folder / REPORT}", f"Model:  {folder / MODEL}")
    return outcome.findings.selection.within_max_error
