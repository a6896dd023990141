"""`polysweep predict`, `invert`, `limits` and `export`: put a saved model to work."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from polysweep.cli import common
from polysweep.errors import InputError

if TYPE_CHECKING:
    from polysweep.arrays import Array
    from polysweep.data.reading import ReadOptions
    from polysweep.fitting.model.model import Model, Prediction, Root

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model.json, or the folder it is in.")]
NewSigma = Annotated[
    float | None,
    Option("--sigma", help="The error of a new reading, if not that of the fitted ones."),
]
Extrapolate = Annotated[
    bool, Option("--extrapolate", help="If no x in the data's range gives t, look beyond it.")
]
Replicates = Annotated[
    int, Option(min=1, metavar="N", help="Each t is the mean of so many readings.")
]


def _load(model_file: Path) -> "Model":
    from polysweep.results.model_file import load

    return load(model_file)


def _number(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.15g}"


def _interval(ends: Sequence[float], spell: Callable[[float], str]) -> str:
    return "unknown" if math.isnan(ends[0]) else f"[{spell(ends[0])}, {spell(ends[1])}]"


def _flag(extrapolated: bool) -> str:
    return "extrapolated" if extrapolated else ""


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
    from polysweep.data.reading import ReadOptions

    model = _load(model_file)
    if bool(values) == bool(file):
        raise InputError("Give either values of x or --file.")
    options = ReadOptions(x=x, sheet=sheet, date_order=date_order)
    found = model.intervals(_given_x(model, values or [], file, options), level, sigma)
    if as_json:
        for row in zip(*(column.tolist() for column in found), strict=True):
            common.print_json(dict(zip(found._fields, row, strict=True)))
    else:
        common.say(*_prediction_table(model, found, level))


def _given_x(
    model: "Model", values: list[str], file: Path | None, options: "ReadOptions"
) -> "Array":
    from polysweep.data.reading import parse_x, read_x
    from polysweep.scales import Days

    origin = model.x_scale.origin if isinstance(model.x_scale, Days) else None
    if file is None:
        try:
            return parse_x(values, origin, options.date_order)
        except InputError:
            if not (len(values) == 1 and Path(values[0]).exists()):
                raise
        file = Path(values[0])
    return read_x(file, options, origin, model.labels.x_name)


def _prediction_table(model: "Model", found: "Prediction", level: float) -> list[str]:
    labels, percent = model.labels, f"{100 * level:g}%"
    table = [(labels.x_name, labels.t_name, f"{percent} confidence", f"{percent} prediction", "")]
    for x, t, curve, new, outside in zip(*(column.tolist() for column in found), strict=True):
        confidence, prediction = (_interval(ends, "{:.10g}".format) for ends in (curve, new))
        table.append((model.x_scale.text(x), _number(t), confidence, prediction, _flag(outside)))
    return common.aligned(table)


def invert(
    model_file: ModelFile,
    values: Annotated[list[float], Argument(metavar="T...", help="Measured values of t.")],
    level: common.Level = 0.95,
    sigma: NewSigma = None,
    replicates: Replicates = 1,
    extrapolate: Extrapolate = False,
    as_json: common.Json = False,
) -> None:
    """Find every x in the data's range that gives a measured t, with an interval."""
    model = _load(model_file)
    roots = model.invert(values, level, sigma, extrapolate=extrapolate, replicates=replicates)
    if as_json:
        for root in roots:
            flag = {"extrapolated": root.extrapolated} if extrapolate else {}
            common.print_json(root._asdict() | flag)
    elif roots:
        common.say(*_root_table(model, roots, level))

    span = " to ".join(model.x_scale.text(end) for end in model.x_range)
    beyond = " Nor does the curve reach it beyond that range." if extrapolate else ""
    solved = {root.t for root in roots}
    for t in values:
        if t not in solved:
            message = f"{_number(t)}: none. No x in the data's range, {span}, gives this value."
            print(message + beyond, file=sys.stderr if as_json else sys.stdout)


def _root_table(model: "Model", roots: list["Root"], level: float) -> list[str]:
    spell = model.x_scale.text
    table = [(model.labels.t_name, model.labels.x_name, f"{100 * level:g}% interval", "")]
    for root in roots:
        interval = _interval(root.interval, spell)
        table.append((_number(root.t), spell(root.x), interval, _flag(root.extrapolated)))
    return common.aligned(table)


def limits(
    model_file: ModelFile,
    level: Annotated[float, Option(help="The confidence that each limit is set at.")] = 0.95,
    as_json: common.Json = False,
) -> None:
    """Find the decision, detection and quantification limits of a calibration."""
    model = _load(model_file)
    found = asdict(model.limits(level))
    notes = found.pop("notes")
    if as_json:
        common.print_json(found)
        for note in notes:
            print(note, file=sys.stderr)
        return
    table = [(f"{100 * level:g}% limit", model.labels.x_name)]
    table += [(name, "none" if math.isnan(x) else f"{x:.6g}") for name, x in found.items()]
    common.say(*common.aligned(table), *notes)


def export(
    model_file: ModelFile,
    to: Annotated[Literal["python", "c", "excel", "latex"], Option(help="What to write.")],
    cell: Annotated[str, Option(help="For excel: the cell that holds x.")] = "A1",
    name: Annotated[str, Option(help="For python and c: the function's name.")] = "predict",
) -> None:
    """Print the model as a function, a spreadsheet formula or an equation."""
    from polysweep.render import exports

    text = exports.export(_load(model_file), to, cell, name)
    # Compilers read UTF-8, whatever the terminal's encoding is.
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
