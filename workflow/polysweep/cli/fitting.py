"""`polysweep fit`: the weights of a file, in one process."""

import math
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from polysweep.cli import common
from polysweep.errors import InputError
from polysweep.limits import MAX_DEGREE

if TYPE_CHECKING:
    from polysweep.fitting.model.model import Model


def fit(
    file: Annotated[
        Path, Argument(help="Delimited text, xlsx, Parquet, or a folder of Parquet parts.")
    ],
    degree: Annotated[
        int, Option(min=0, max=MAX_DEGREE, metavar="M", help="The polynomial's degree.")
    ],
    ln_lambda: Annotated[
        list[float] | None,
        Option(
            metavar="L", help="ln λ of a ridge penalty (repeatable). The default, -inf, is none."
        ),
    ] = None,
    as_json: common.Json = False,
    x: common.X = None,
    t: common.T = None,
    sigma: common.Sigma = None,
    sheet: common.Sheet = None,
    date_order: common.DateOrder = None,
    missing: common.Missing = None,
    through_origin: common.ThroughOrigin = False,
    penalty: common.Penalty = None,
    loss: common.Loss = None,
) -> None:
    """Print the weights of a degree that you name, without Snakemake."""
    from polysweep import digits
    from polysweep.analysis.measured import stream
    from polysweep.data.reading import ReadOptions, scan
    from polysweep.fitting.api import sweep_rows
    from polysweep.results.model_file import to_dict

    ln_lambdas = ln_lambda or [-math.inf]
    if not all(value == -math.inf or abs(value) <= 600 for value in ln_lambdas):
        raise InputError("--ln-lambda takes a number from -600 to 600, or -inf for no penalty.")
    options = ReadOptions(x, t, sigma, sheet, date_order, tuple(missing or ()))
    with (
        tempfile.TemporaryDirectory(prefix="polysweep-") as scratch,
        common.progress("Reading") as say,
    ):
        spool = Path(scratch, "rows.parquet")
        reading = scan(file, options, spool, progress=lambda rows: say(f"Reading row {rows:,}"))
        rows, labels = stream(file, spool, reading, say)
        objective = {"penalty": penalty or "raw", "loss": loss or "sum"}
        lambdas = digits.exp(ln_lambdas)
        grid = sweep_rows(rows, [degree], lambdas, through_origin=through_origin, **objective)  # type: ignore[arg-type]
        models = [grid.model_at(0, column).labelled(labels) for column in range(lambdas.size)]
        contents = [to_dict(model) for model in models]
    if as_json:
        for content, value in zip(contents, ln_lambdas, strict=True):
            common.print_json(content | {"ln_lambda": value})
        return
    common.say(reading.describe(), f"Minimising {models[0].objective}.")
    for model, value in zip(models, ln_lambdas, strict=True):
        common.say("", f"Degree {degree}, ln λ = {value:g}", *_describe(model))


def _describe(model: "Model") -> list[str]:
    from polysweep.render.exports import equation

    def known(value: float) -> str:
        return "unknown" if math.isnan(value) else f"{value:.6g}"

    pairs = zip(model.weights.tolist(), model.standard_errors.tolist(), strict=True)
    rows = [
        (f"w{i}", f"x^{i}", repr(weight), known(error)) for i, (weight, error) in enumerate(pairs)
    ]
    found = model.uncertainty
    figures = f"Residual standard deviation {known(found.residual_sd)}, R² {known(found.r_squared)}"
    if model.objective.weighted:
        figures += f", χ²/dof {known(found.chi2_per_dof)}"
    return [
        *common.aligned([("", "power", "weight", "standard error"), *rows]),
        equation(model),
        figures,
    ]
