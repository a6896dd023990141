"""`polysweep run`, `book` and `verify`: the Snakemake workflow, from anywhere."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Exit, Option

from polysweep.cli import common
from polysweep.errors import InputError

Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Snakemake's log.")]
# With these, Snakemake's output is the point, and there may be no results to sum up.
_REPORTING = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--summary", "--list-rules"}


def _choosing(help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Choosing the model")


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value is not False}


def run(
    context: Context,
    file: Annotated[
        Path, Argument(help="A data file, a folder of Parquet parts, or a config .yaml.")
    ],
    out: Out,
    verbose: Verbose = False,
    x: common.X = None,
    t: common.T = None,
    sigma: common.Sigma = None,
    sheet: common.Sheet = None,
    date_order: common.DateOrder = None,
    missing: common.Missing = None,
    through_origin: common.ThroughOrigin = False,
    penalty: common.Penalty = None,
    loss: common.Loss = None,
    degree: Annotated[int | None, _choosing("Pin the degree.", "M")] = None,
    ln_lambda: Annotated[float | None, _choosing("Pin ln λ; -inf is no penalty.", "L")] = None,
    max_degree: Annotated[int | None, _choosing("The highest degree to try; else 9.", "M")] = None,
    test: Annotated[str | None, _choosing("A second file, for test errors.", "FILE")] = None,
    validation: Annotated[
        Literal["auto", "loo", "blocks", "forward"] | None,
        _choosing("auto is leave-one-out, or blocks if the residuals are correlated."),
    ] = None,
    level: Annotated[float | None, _choosing("The coverage of the bands; else 0.95.")] = None,
) -> None:
    """From a data file to a chosen model, its uncertainty and a report.

    Options after FILE that are not listed here go to Snakemake, such as --cores 1 or --profile.
    """
    from polysweep.study.config import read_yaml, resolve

    reading = _given(
        x=x, t=t, sigma=sigma, sheet=sheet, date_order=date_order, missing=missing or None
    )
    study = {
        "file": reading | _given(test=test),
        "grid": _given(
            max_degree=max_degree, penalty=penalty, loss=loss, through_origin=through_origin
        ),
        "choose": _given(degree=degree, ln_lambda=ln_lambda, validation=validation),
        "show": _given(level=level),
    }
    if file.suffix.lower() not in (".yaml", ".yml"):
        study["file"]["path"] = str(file)
        studies = resolve({"studies": {"study": study | {"title": file.resolve().name}}})
        _build(studies, out, True, context.args, verbose)
    elif given := [key for section in study.values() for key in section]:
        raise InputError(
            f"--{given[0].replace('_', '-')} is for a data file. Set it in {file.name}."
        )
    else:
        _build(resolve(read_yaml(file), file.parent), out, False, context.args, verbose)


def book(context: Context, out: Out, verbose: Verbose = False) -> None:
    """Reproduce the tables and figures of PRML's curve-fitting chapter."""
    from polysweep.study.config import read_yaml, resolve
    from polysweep.study.paths import DEFAULT_CONFIG

    studies = resolve(read_yaml(DEFAULT_CONFIG))
    if "book" not in studies:
        raise InputError(f"{DEFAULT_CONFIG} has no study named book. Restore it.")
    _build({"book": studies["book"]}, out, True, context.args, verbose)


def verify(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out folder of a run.")],
) -> None:
    """Rebuild a study from nothing elsewhere, and name each cell that differs."""
    from polysweep.pipeline import verify as checking

    with common.progress("Rebuilding") as progress:
        if not checking.verify(
            checking.recorded(folder), lambda text: common.say(*text.split("\n")), progress
        ):
            raise Exit(1)


def _build(
    studies: dict[str, Any], out: Path, single: bool, options: list[str], verbose: bool
) -> None:
    from polysweep.pipeline.runner import build

    reporting = bool(_REPORTING & set(options))
    if verbose or reporting:
        planned = build(studies, out, single, options, progress=None)
    else:
        with common.progress("Starting") as progress:
            planned = build(studies, out, single, options, progress)
    if reporting:
        return

    from polysweep.render import findings
    from polysweep.render.exports import equation
    from polysweep.render.results import Results

    for plan in planned:
        if not (plan.folder / "report.html").exists():  # Snakemake was told to stop early.
            continue
        results = Results(plan.settings, plan.folder)
        common.say(
            *([] if single else ["", f"Study {plan.name}"]),
            *results.summary.get("readings", {}).values(),
        )
        if plan.printed:
            entries = sum(len(column["weights"]) for column in plan.printed)
            common.say(f"All {entries} entries of Tables 1.1 and 1.2 equal the printed ones.")
        else:
            common.say(
                "",
                f"  {equation(results.model)}",
                "",
                findings.reason(results),
                findings.quality(results),
            )
            common.say(*(f"Note: {caution}" for caution in findings.cautions(results)))
        common.say(
            f"Report: {plan.folder / 'report.html'}", f"Model:  {plan.folder / 'model.json'}"
        )
