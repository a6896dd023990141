"""`polysweep fit`: a model of a file, in one process."""

import math
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from polysweep.cli import common
from polysweep.cli.lot import fit_lot
from polysweep.cli.options import Given, option_name, study_of, with_study_options
from polysweep.errors import InputError
from polysweep.limits import MAX_DEGREE
from polysweep.study.catalogue import many_curves
from polysweep.study.settings import Study

if TYPE_CHECKING:
    from polysweep.data.datasets import Dataset
    from polysweep.fitting.model.model import Model

_LARGEST_LN_LAMBDA = 600
_TEXTBOOK = {"choose.noise": "even", "choose.outliers": "keep", "grid.penalty": "raw"}
_NOT_FOR_THE_TEXTBOOK = ("choose.validation", "grid.max_degree", "show.level", "file.test")


@with_study_options
def fit(
    file: Annotated[
        Path,
        Argument(help="Text, a workbook, Parquet, a folder of its parts, or - for standard input."),
    ],
    given: Given,
    degree: Annotated[
        int | None,
        Option(
            min=0,
            max=MAX_DEGREE,
            metavar="M",
            help="Fit this degree to every row, as a textbook does.",
        ),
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
    with common.saved_if_piped(file) as file:
        given = given | {"file.path": str(file)}
        if degree is not None:
            given = _TEXTBOOK | given | {"choose.degree": degree}
            ln_lambdas = ln_lambdas or [-math.inf]
        if ln_lambdas:
            given["choose.ln_lambda"] = ln_lambdas[0]
        study = study_of(given)
        if textbook := study.choose.is_textbook:
            _refuse_unused(given)
        if textbook and not many_curves(study):
            _fit_degree(study, ln_lambdas, as_json)
        elif len(ln_lambdas) > 1:
            raise InputError(
                "Several values of --ln-lambda need one curve, a --degree, and no --max-error or "
                "auto. Give one value."
            )
        elif many_curves(study):
            fit_lot(study, as_json)
        else:
            _choose(study, as_json)


def _refuse_unused(given: Given) -> None:
    for key in _NOT_FOR_THE_TEXTBOOK:
        if key in given:
            raise InputError(
                f"{option_name(key)} is for choosing, and fit --degree chooses nothing. "
                "Leave one of them out, or give both to run."
            )


def _choose(study: Study, as_json: bool) -> None:
    from polysweep.analysis import analyse
    from polysweep.data.datasets import load_datasets
    from polysweep.data.files import read_files
    from polysweep.render.sentences import summary
    from polysweep.results.model_file import to_dict

    assert study.file
    with (
        tempfile.TemporaryDirectory(prefix="polysweep-") as scratch,
        common.progress("Reading") as say,
    ):
        read_files(study.file, scratch, say)
        outcome = analyse(study, load_datasets(study, scratch, say))
    met = outcome.findings.selection.within_max_error
    if as_json:
        common.print_json(to_dict(outcome.model))
        if not met:
            common.say(*summary(study, outcome), to=sys.stderr)
    else:
        common.say(*summary(study, outcome), "", *_weights(outcome.model))
    if not met:
        raise Exit(common.NOT_MET)


def _fit_degree(study: Study, ln_lambdas: list[float], as_json: bool) -> None:
    from polysweep.analysis.textbook import fit_degree
    from polysweep.data.datasets import opened
    from polysweep.results.model_file import to_dict

    assert study.file and study.choose.degree is not None
    file, degree, grid = study.file.path, study.choose.degree, study.grid
    options = study.file.options
    with common.progress("Reading") as say, opened(file, options, say, study.prepare) as dataset:
        models = fit_degree(
            dataset,
            degree,
            ln_lambdas,
            penalty=grid.penalty,
            loss=grid.loss[0],
            through_origin=grid.through_origin,
        )
        lines = [] if as_json else _account(dataset, models, ln_lambdas)
    common.say(*lines)
    for model, value in zip(models, ln_lambdas, strict=True) if as_json else ():
        common.print_json(to_dict(model) | {"ln_lambda": value})


def _account(dataset: "Dataset", models: list["Model"], ln_lambdas: list[float]) -> list[str]:
    from polysweep.fitting.choose.tolerance import largest_residual
    from polysweep.render import sentences
    from polysweep.render.words import x_name

    assert dataset.reading
    first = models[0]
    about = [
        dataset.reading.describe(),
        sentences.left_out(first, dataset.prepared.out_of_range, dataset.reading.place),
        sentences.transforms(first),
        sentences.noise(first),
        f"Minimising {first.objective}.",
    ]
    lines = [line for line in about if line]
    for model, value in zip(models, ln_lambdas, strict=True):
        size, x = largest_residual(dataset.rows, model)
        lines += ["", f"Degree {model.degree}, ln λ = {value:g}", *_weights(model)]
        lines += [sentences.written_out(model), sentences.quality(model)]
        lines.append(f"Largest residual {size:.4g}, at {x_name(model)} = {model.x_scale.text(x)}.")
    return lines


def _figure(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.6g}"


def _weights(model: "Model") -> list[str]:
    x = f"({model.x_scale.describe('x')})" if model.x_scale.is_transform else "x"
    rows = [("", "power", "weight", "standard error")]
    for power, weight in enumerate(model.weights.tolist()):
        rows.append(
            (f"w{power}", f"{x}^{power}", repr(weight), _figure(model.standard_errors[power]))
        )
    return common.aligned(rows)
