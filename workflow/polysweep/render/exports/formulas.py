"""A model as one expression: for a spreadsheet, for LaTeX, and for people."""

import re
from collections import Counter

import numpy as np

from polysweep import escaping
from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.nested import Nested
from polysweep.render.exports.notation import EXCEL, LATEX, TEXT, Notation
from polysweep.scales import Days

_LAST_COLUMN, _LAST_ROW = "XFD", 1_048_576
_FIRST_DAY = np.datetime64("1904-01-01")  # that every kind of workbook can hold

_EQUATION_ERROR = 1e-7  # of the curve's range
_POINTS_CHECKED = 2001
_FEW_DIGITS = range(6, 11)
_ANY_DIGITS = range(6, 18)


def excel(model: Model, cell: str) -> str:
    _require_cell(cell)
    u = EXCEL.fitted(model.x_scale, cell)
    if isinstance(model.x_scale, Days):
        u = _days(model.x_scale, cell)
    curve = model.curve.about([float(EXCEL.number(z)) for z in model.curve.centres])
    formula = EXCEL.number(curve.coefficients[-1])
    for z, c in curve.steps():
        formula = f"{EXCEL.number(c)}+{EXCEL.distance(u, z)}*({formula})"
    return f"={EXCEL.restored(model.t_scale, formula).replace(' ', '')}\n"


def _require_cell(cell: str) -> None:
    if match := re.fullmatch(r"\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,6})", cell):
        column, row = match[1].upper(), int(match[2])
        if column.rjust(3) <= _LAST_COLUMN and row <= _LAST_ROW:
            return
    raise InputError(
        f"cell must be a reference from A1 to {_LAST_COLUMN}{_LAST_ROW}; got {cell!r}."
    )


def _days(scale: Days, cell: str) -> str:
    """DATE is right whether the workbook counts its days from 1900 or from 1904."""
    day = max(np.datetime64(scale.origin).astype("datetime64[D]"), _FIRST_DAY)
    year, month, date = map(int, str(day).split("-"))
    ahead = float(scale.forward(day))
    rest = EXCEL.signed(ahead) if ahead else ""
    return f"({cell}-DATE({year},{month},{date}){rest})"


def _right_side(model: Model, curve: Nested, x: str, notation: Notation) -> str:
    u = notation.fitted(model.x_scale, x)
    terms: list[str] = []
    for k, c in enumerate(curve.coefficients):
        factors = [
            notation.distance(u, z) + (notation.power.format(count) if count > 1 else "")
            for z, count in Counter(curve.centres[:k]).items()
        ]
        if c:
            sign_and_size = notation.signed(c) if terms else notation.number(c)
            terms.append(notation.times.join([sign_and_size, *factors]))
    return notation.restored(model.t_scale, " ".join(terms) or "0")


def _x_meaning(model: Model) -> str:
    name = model.labels.x_name
    return name if model.x_scale.is_transform else model.x_scale.describe(name)


def latex(model: Model) -> str:
    text = "t = " + _right_side(model, model.curve, "x", LATEX)
    for symbol, name in (("t", model.labels.t_name), ("x", _x_meaning(model))):
        if name != symbol:
            text += rf",\quad {symbol} = \mbox{{{escaping.latex(name)}}}"
    return text + "\n"


def _readable(model: Model) -> Nested:
    """The curve in as few digits as will do, and in plain powers if those are few."""
    curve = model.curve
    newton = len(set(curve.centres)) > 2  # Its centres are data, and it may be huge between them.
    u = np.append(
        np.linspace(*model.fitted_range, _POINTS_CHECKED), curve.centres if newton else []
    )
    t = model.t_scale.number(curve(u))
    t_at_data = t[-model.degree :] if newton else t
    allowed = _EQUATION_ERROR * np.maximum(np.ptp(t_at_data) or abs(t[0]), np.abs(t - t[0]))

    plain = Nested((0.0,) * model.degree, tuple(model.weights.tolist()))
    forms = [(plain, digits) for digits in _FEW_DIGITS]
    forms += [(plain if newton else curve, digits) for digits in _ANY_DIGITS]
    for form, digits in forms:
        short = Nested(form.centres, tuple(float(f"{c:.{digits}g}") for c in form.coefficients))
        if (np.abs(model.t_scale.number(short(u)) - t) <= allowed).all():
            return short
    return curve


@np.errstate(over="ignore", invalid="ignore")
def equation(model: Model) -> str:
    """For people: in powers of x if few digits will do, and always right to 1e-7 of the curve."""
    names = model.labels.t_name, _x_meaning(model)
    simple = all(name.isidentifier() for name in names) and names[0] != names[1]
    t, x = names if simple else ("t", "x")
    text = f"{t} = {_right_side(model, _readable(model), x, TEXT)}"
    notes = [
        f"{symbol} is {escaping.printable(name)}"
        for symbol, name in zip((t, x), names, strict=True)
        if name != symbol
    ]
    return f"{text}, where {' and '.join(notes)}" if notes else text
