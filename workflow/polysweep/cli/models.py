"""`polysweep predict`, `invert`, `limits` and `export`: put a saved model to work."""

import math
import os
import re
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from polysweep.cli import common, model_tables
from polysweep.errors import InputError

if TYPE_CHECKING:
    from polysweep.cli.answering import Request
    from polysweep.fitting.model.model import Model
    from polysweep.results.answers import Question

_LIKE_A_VALUE = re.compile(r"[-+\d.,:/ TeE]+")


def _for_a_file(help: str, metavar: str | None, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="A file of values")


ModelFile = Annotated[
    Path,
    Argument(metavar="MODEL", help="A model.json or models.jsonl, or the folder it is in."),
]
Group = Annotated[str | None, Option(metavar="NAME", help="Of many curves, the one to use.")]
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
File = Annotated[
    Path | None, _for_a_file("Answer each row of this file; - is standard input.", "FILE", "--file")
]
Out = Annotated[
    Path | None,
    _for_a_file(
        "Write its rows and their answers to a .csv, .parquet or .xlsx; - prints CSV.",
        "FILE",
        "--out",
    ),
]
Overwrite = Annotated[
    bool, _for_a_file("Replace the file that --out names.", None, "--overwrite", "--force")
]
BySample = Annotated[
    str | None, _for_a_file("Average the rows that have the same id in this column.", "COL", "--by")
]
GroupColumn = Annotated[
    str | None,
    _for_a_file(
        "Of many curves, the column that names each row's; else the one they were fitted by.",
        "COL",
        "--group-column",
    ),
]
XColumn = Annotated[
    str | None, _for_a_file("The column of x: a name, or a position from 1.", "COL", "--x")
]
TColumn = Annotated[
    str | None, _for_a_file("The column of t: a name, or a position from 1.", "COL", "--t", "--y")
]
Missing = Annotated[
    list[str] | None,
    _for_a_file("A value that stands for no reading (repeatable).", "VALUE", "--missing"),
]


def _load(model_file: Path, group: str | None) -> "Model":
    from polysweep.results.model_file import load

    return load(model_file, group)


def _answer_file(
    model_file: Path, group: str | None, question: "Question", request: "Request"
) -> None:
    from polysweep.cli.answering import answer_file
    from polysweep.results.model_file import load_any

    models = load_any(model_file, group)
    with common.saved_if_piped(request.file) as file:
        answer_file(models, question, replace(request, file=file))


def _file_among(name: str, values: list[str], file: Path | None, **for_file: Any) -> Path | None:
    """The file of values, if that is what was given. `for_file` are options that need one."""
    if unknown := [value for value in values if value.startswith("--")]:
        raise InputError(f"There is no option {unknown[0]}. --help lists them.")
    if bool(values) == bool(file):
        raise InputError(f"Give either values of {name} or --file.")
    if len(values) == 1 and not _LIKE_A_VALUE.fullmatch(values[0]) and os.path.lexists(values[0]):
        return Path(values[0])
    for option, value in for_file.items():
        if value and not file:
            raise InputError(
                f"--{option.replace('_', '-')} needs --file. Add it, or leave that out."
            )
    return file


def predict(
    model_file: ModelFile,
    values: Annotated[
        list[str] | None, Argument(metavar="X...", help="Numbers, dates, or one file of them.")
    ] = None,
    level: common.Level = 0.95,
    sigma: NewSigma = None,
    group: Group = None,
    as_json: common.Json = False,
    file: File = None,
    out: Out = None,
    overwrite: Overwrite = False,
    x: XColumn = None,
    group_column: GroupColumn = None,
    missing: Missing = None,
    sheet: common.Sheet = None,
    rows: common.Rows = None,
    decimal: common.Decimal = None,
    date_order: common.DateOrder = None,
) -> None:
    """Predict t at each x, with confidence and prediction intervals."""
    from polysweep.data.reading import ReadOptions, parse_x
    from polysweep.scales import Days

    values = values or []
    if file := _file_among("x", values, file, out=out, group_column=group_column):
        from polysweep.cli.answering import Request
        from polysweep.results.answers import Predicting

        options = ReadOptions(
            x=x,
            missing=tuple(missing or ()),
            sheet=sheet,
            rows=rows,
            decimal=decimal,
            date_order=date_order,
        )
        request = Request(file, options, out, overwrite, as_json, group_column)
        return _answer_file(model_file, group, Predicting(level, sigma), request)

    model = _load(model_file, group)
    origin = model.x_scale.origin if isinstance(model.x_scale, Days) else None
    found = model.intervals(parse_x(values, origin, date_order, model.labels.x_name), level, sigma)
    if as_json:
        for row in zip(*(column.tolist() for column in found), strict=True):
            common.print_json(dict(zip(found._fields, row, strict=True)))
    else:
        common.say(*model_tables.predictions(model, level, found))


def invert(
    model_file: ModelFile,
    values: Annotated[
        list[str] | None, Argument(metavar="T...", help="Measured values, or one file of them.")
    ] = None,
    level: common.Level = 0.95,
    sigma: NewSigma = None,
    replicates: Replicates = 1,
    extrapolate: Extrapolate = False,
    group: Group = None,
    as_json: common.Json = False,
    file: File = None,
    out: Out = None,
    overwrite: Overwrite = False,
    t: TColumn = None,
    by: BySample = None,
    group_column: GroupColumn = None,
    missing: Missing = None,
    sheet: common.Sheet = None,
    rows: common.Rows = None,
    decimal: common.Decimal = None,
) -> None:
    """Find every x in the data's range that gives a measured t, with an interval."""
    values = values or []
    if file := _file_among("t", values, file, out=out, by=by, group_column=group_column):
        from polysweep.cli.answering import Request
        from polysweep.data.reading import ReadOptions
        from polysweep.results.answers import Inverting

        options = ReadOptions(
            t=t, missing=tuple(missing or ()), sheet=sheet, rows=rows, decimal=decimal
        )
        request = Request(file, options, out, overwrite, as_json, group_column, by, replicates)
        return _answer_file(model_file, group, Inverting(level, sigma, extrapolate), request)

    model, measured = _load(model_file, group), list(map(_measured, values))
    roots = model.invert(measured, level, sigma, extrapolate=extrapolate, replicates=replicates)
    if as_json:
        for root in roots:
            flag = {"extrapolated": root.extrapolated} if extrapolate else {}
            common.print_json(root._asdict() | flag)
    elif roots:
        common.say(*model_tables.roots(model, level, roots))

    span = " to ".join(model.x_scale.text(end) for end in model.x_range)
    beyond = " Nor does the curve reach it beyond that range."
    if not extrapolate:
        beyond = " --extrapolate looks beyond it."
    solved = {root.t for root in roots}
    for value in measured:
        if value not in solved:
            message = f"{value:.15g}: none. No x in the data's range, {span}, gives this value."
            print(message + beyond, file=sys.stderr if as_json else sys.stdout)


def _measured(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{text!r} is neither a file nor a number such as 2.5. Check its spelling."
        ) from None


def limits(
    model_file: ModelFile,
    level: Annotated[float, Option(help="The confidence that each limit is set at.")] = 0.95,
    group: Group = None,
    as_json: common.Json = False,
) -> None:
    """Find the decision, detection and quantification limits of a calibration."""
    model = _load(model_file, group)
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
    group: Group = None,
) -> None:
    """Print the model as a function, a spreadsheet formula or an equation."""
    from polysweep.render import exports
    from polysweep.results.model_file import load_any

    text = exports.export(load_any(model_file, group), to, cell, name)
    # Compilers read UTF-8, whatever the terminal's encoding is.
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
