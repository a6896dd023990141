"""`polysweep fit`: a model of a file, in one process."""

import math
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from polysweep.cli import common
from polysweep.cli.options import Given, as_config, option_name, with_study_options
from polysweep.errors import InputError
from polysweep.limits import MAX_DEGREE

if TYPE_CHECKING:
    from polysweep.fitting.model.model import Model

_LARGEST_LN_LAMBDA = 600
# The options that only a choice has a use for, and the values that describe the textbook fit.
_FOR_CHOOSING = ("choose.", "show.", "grid.max_degree", "file.test")
_AS_IN_THE_TEXTBOOK = {"choose.noise": "even", "choose.outliers": "keep"}


@with_study_options
def fit(
    file: Annotated[
        Path,
        Argument(help="Text, a workbook, Parquet, a folder of its parts, or - for standard input."),
    ],
    given: Given,
    degree: Annotated[
        int | None,
        Option(min=0, max=MAX_DEGREE, metavar="M", help="Fit this degree to every row."),
    ] = None,
    ln_lambda: Annotated[
        list[float] | None,
        Option(
            metavar="L",
            help="ln λ of a ridge penalty; -inf is none. With --degree it can be repeated.",
        ),
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Print the weights of a degree that you name, or else choose one as run does."""
    ln_lambdas = ln_lambda or []
    if not all(value == -math.inf or abs(value) <= _LARGEST_LN_LAMBDA for value in ln_lambdas):
        raise InputError(
            f"--ln-lambda takes a number from -{_LARGEST_LN_LAMBDA} to {_LARGEST_LN_LAMBDA}, "
            "or -inf for no penalty."
        )
    with tempfile.TemporaryDirectory(prefix="polysweep-") as scratch:
        if str(file) == "-":
            file = _save_standard_input(Path(scratch))
        if degree is None:
            _choose(file, given, ln_lambdas, Path(scratch), as_json)
        else:
            _fit_degree(file, given, degree, ln_lambdas or [-math.inf], as_json)


def _save_standard_input(folder: Path) -> Path:
    """The reader passes over a file more than once."""
    if sys.stdin.isatty():
        raise InputError("- stands for standard input, but nothing is piped in. Give a file.")
    path = folder / "standard input"
    with path.open("wb") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    return path


def _choose(
    file: Path, given: Given, ln_lambdas: list[float], scratch: Path, as_json: bool
) -> None:
    from polysweep.analysis import analyse
    from polysweep.data.datasets import load_datasets
    from polysweep.data.files import read_files
    from polysweep.render.sentences import summary
    from polysweep.results.model_file import to_dict
    from polysweep.study.config import resolve

    if len(ln_lambdas) > 1:
        raise InputError("Several values of --ln-lambda need a --degree. Give one, or one value.")
    pinned = {"choose.ln_lambda": ln_lambdas[0]} if ln_lambdas else {}
    (study,) = resolve(as_config(given | pinned | {"file.path": str(file)})).values()
    assert study.file
    with common.progress("Reading") as say:
        read_files(study.file, scratch, say)
        outcome = analyse(study, load_datasets(study, scratch, say))
    if as_json:
        common.print_json(to_dict(outcome.model))
    else:
        common.say(*summary(study, outcome), "", *_weights(outcome.model))


def _fit_degree(
    file: Path, given: Given, degree: int, ln_lambdas: list[float], as_json: bool
) -> None:
    from polysweep.analysis.textbook import fit_degree
    from polysweep.data.datasets import opened
    from polysweep.results.model_file import to_dict
    from polysweep.study.config import resolve

    for key, value in given.items():
        if key.startswith(_FOR_CHOOSING) and value != _AS_IN_THE_TEXTBOOK.get(key):
            raise InputError(
                f"{option_name(key)} is for choosing, and fit --degree chooses nothing. "
                "Leave one of them out, or give both to run."
            )
    (study,) = resolve(as_config(given | {"file.path": str(file)})).values()
    assert study.file
    options = study.file.options
    with common.progress("Reading") as say, opened(file, options, say) as dataset:
        models = fit_degree(
            dataset,
            degree,
            ln_lambdas,
            penalty=given.get("grid.penalty", "raw"),
            loss=given.get("grid.loss", "sum"),
            through_origin=given.get("grid.through_origin", False),
        )
    if as_json:
        for model, value in zip(models, ln_lambdas, strict=True):
            common.print_json(to_dict(model) | {"ln_lambda": value})
        return
    common.say(dataset.reading.describe(), f"Minimising {models[0].objective}.")
    for model, value in zip(models, ln_lambdas, strict=True):
        common.say("", f"Degree {degree}, ln λ = {value:g}", *_weights(model), *_quality(model))


def _figure(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.6g}"


def _weights(model: "Model") -> list[str]:
    rows = [("", "power", "weight", "standard error")]
    for power, weight in enumerate(model.weights.tolist()):
        rows.append(
            (f"w{power}", f"x^{power}", repr(weight), _figure(model.standard_errors[power]))
        )
    return common.aligned(rows)


def _quality(model: "Model") -> list[str]:
    from polysweep.render.exports import equation

    found = model.uncertainty
    line = (
        f"Residual standard deviation {_figure(found.residual_sd)}, R² {_figure(found.r_squared)}"
    )
    if model.objective.weighted:
        line += f", χ²/dof {_figure(found.chi2_per_dof)}"
    return [equation(model), line]
