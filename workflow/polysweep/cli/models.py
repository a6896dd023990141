"""`polysweep predict`, `invert` and `export`: put a saved model to work."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from polysweep.cli import common
from polysweep.errors import InputError

if TYPE_CHECKING:
    from polysweep.fitting.model.model import Model

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.json, or the folder it is in.")]
NewSigma = Annotated[
    float | None,
    Option("--sigma", help="The error of a new reading, if not that of the fitted ones."),
]


def _x_text(model: "Model", x: float) -> str:
    return "unknown" if math.isnan(x) else model.x_scale.text(x)


def _number(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.15g}"


def predict(
    model_file: ModelFile,
    values: Annotated[
        list[str] | None, Argument(metavar="X...", help="Numbers, dates, or one file of them.")
    ] = None,
    file: Annotated[Path | None, Option(help="A file with a column of x.")] = None,
    level: common.Level = 0.95,
    sigma: NewSigma = None,
    as_json: common.Json = False,
    x: common.X = None,
    sheet: common.Sheet = None,
    date_order: common.DateOrder = None,
) -> None:
    """Predict t at each x, with confidence and prediction intervals."""
    from polysweep.data.reading import ReadOptions, parse_x, read_x
    from polysweep.results.model_file import load

    model = load(model_file)
    labels, origin = model.labels, getattr(model.x_scale, "origin", None)
    if bool(values) == bool(file):
        raise InputError("Give either values of x or --file.")
    try:
        points = parse_x(values, origin, date_order) if values else None
    except InputError:
        if not (values and len(values) == 1 and Path(values[0]).exists()):
            raise
        file, points = Path(values[0]), None
    if points is None:
        options = ReadOptions(x=x, sheet=sheet, date_order=date_order)
        points = read_x(file, options, origin, labels.x_name)  # type: ignore[arg-type]
    found = model.intervals(points, level, sigma)
    rows = zip(*(column.tolist() for column in found), strict=True)
    if as_json:
        for row in rows:
            common.print_json(dict(zip(found._fields, row, strict=True)))
        return

    def interval(ends: list[float]) -> str:
        return "unknown" if math.isnan(ends[0]) else f"[{ends[0]:.10g}, {ends[1]:.10g}]"

    percent = f"{100 * level:g}%"
    table = [(labels.x_name, labels.t_name, f"{percent} confidence", f"{percent} prediction", "")]
    table += [
        (_x_text(model, at), _number(t), interval(curve), interval(new), "extrapolated" * outside)
        for at, t, curve, new, outside in rows
    ]
    common.say(*common.aligned(table))


def invert(
    model_file: ModelFile,
    values: Annotated[list[float], Argument(metavar="T...", help="Measured values of t.")],
    level: common.Level = 0.95,
    sigma: NewSigma = None,
    as_json: common.Json = False,
) -> None:
    """Find every x in the data's range that gives a measured t, with an interval."""
    from polysweep.results.model_file import load

    model = load(model_file)
    roots, labels = model.invert(values, level, sigma), model.labels
    if as_json:
        for root in roots:
            common.print_json(root._asdict())
    elif roots:
        table = [(labels.t_name, labels.x_name, f"{100 * level:g}% interval")]
        for t, x, (low, high) in roots:
            table.append(
                (_number(t), _x_text(model, x), f"[{_x_text(model, low)}, {_x_text(model, high)}]")
            )
        common.say(*common.aligned(table))
    span = " to ".join(_x_text(model, end) for end in model.x_range)
    solved = {root.t for root in roots}
    for t in values:
        if t not in solved:
            message = f"{_number(t)}: none. No x in the data's range, {span}, gives this value."
            print(message, file=sys.stderr if as_json else sys.stdout)


def export(
    model_file: ModelFile,
    to: Annotated[Literal["python", "c", "excel", "latex"], Option(help="What to write.")],
    cell: Annotated[str, Option(help="For excel: the cell that holds x.")] = "A1",
) -> None:
    """Print the model as a function, a spreadsheet formula or an equation."""
    from polysweep.render import exports
    from polysweep.results.model_file import load

    print(exports.export(load(model_file), to, cell), end="")
