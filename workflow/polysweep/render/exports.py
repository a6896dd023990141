"""A model as source code, a spreadsheet formula or an equation.

Each is written from the model's nested form, not from its weights, which may cancel.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from polysweep import escaping
from polysweep.arrays import Array
from polysweep.digits import decimals, floats, precision
from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.nested import Nested, divide_out
from polysweep.fitting.solve.objective import require_one_of
from polysweep.scales import Days

Spell = Callable[[float], str]


def export(model: Model, to: str, cell: str = "A1") -> str:
    """`to` is python, c, excel or latex. `cell` is where the spreadsheet holds x."""
    require_one_of("to", to, ("python", "c", "excel", "latex"))
    if to == "excel":
        return _excel(model, cell)
    return {"python": _python, "c": _c, "latex": _latex}[to](model)


def _across(model: Model) -> Array:
    return np.linspace(*model.x_range, 2001)


def _recentred(curve: Nested, centres: Sequence[float]) -> Nested:
    """The same polynomial, about centres that a shorter kind of number can hold."""
    with precision(60 * len(curve.coefficients)):
        coefficients = floats(divide_out(curve.powers(), decimals(centres)))
    return Nested(tuple(centres), tuple(coefficients.tolist()))


def _signed(value: float, spell: Spell) -> str:
    return f"{'-' if value < 0 else '+'} {spell(abs(value))}"


def _distance(x: str, centre: float, spell: Spell) -> str:
    return f"({x} {_signed(-centre, spell)})" if centre else x


def _steps(curve: Nested, spell: Spell, scale: str = "") -> list[str]:
    """Horner's rule, an assignment at a time, in the order in which the model itself works."""
    pairs = zip(curve.centres[::-1], curve.coefficients[-2::-1], strict=True)
    distance = "({} * " + scale + ")" if scale else "{}"
    return [f"t = {spell(curve.coefficients[-1])}"] + [
        f"t = t * {distance.format(_distance('x', z, spell))} {_signed(c, spell)}" for z, c in pairs
    ]


def _header(model: Model, comment: str) -> list[str]:
    labels, (low, high) = model.labels, model.x_range
    lines = [
        f"A polynomial of degree {model.degree}, fitted by polysweep to {model.rows_used} rows.",
        f"It minimises {model.objective}, at λ = {model.lam!r}.",
        f"t is {labels.t_name!r}; x is {model.x_scale.describe(repr(labels.x_name))}.",
        f"It holds for x from {low!r} to {high!r}.",
    ]
    return [f"{comment} {line}" for line in lines]


def _python(model: Model) -> str:
    steps = _steps(model.curve, repr)
    if not model.degree:
        steps.append("t = t + 0 * x")  # so that an array of x gives an array
    body = [f"    {line}" for line in (*steps, "return t")]
    return "\n".join([*_header(model, "#"), "", "", "def predict(x):", *body, ""])


def _c_function(kind: str, name: str, steps: list[str]) -> list[str]:
    body = [f"{kind} {steps[0]}", *(steps[1:] or ["(void)x"]), "return t"]
    return [f"{kind} {name}({kind} x)", "{", *(f"    {line};" for line in body), "}", ""]


def _c(model: Model) -> str:
    double = _c_function("double", "predict", _steps(model.curve, repr))
    return "\n".join([*_header(model, "//"), "", *double, *_c_float(model)])


def _c_float(model: Model) -> list[str]:
    x, (low, high) = _across(model), model.x_range
    exponent = math.frexp(high - low)[1] - 1  # Distances are scaled by this power of two.
    cannot = ["// There is no float version: this model's numbers do not fit in a float.", ""]
    if not (abs(exponent) < 100 and max(-low, high) < 1e37):
        return cannot
    curve = _recentred(model.curve, np.float32(model.curve.centres).tolist())  # type: ignore[arg-type]
    with np.errstate(over="ignore"):
        scaled = np.ldexp(curve.coefficients, exponent * np.arange(model.degree + 1))
    # Term k is rounded as a constant, and in each of the 3k + 1 operations that it goes through.
    distances = [np.ones_like(x), *(np.ldexp(np.abs(x - z), -exponent) for z in curve.centres)]
    terms = np.abs(scaled)[:, None] * np.cumprod(distances, axis=0)
    arithmetic = ((3 * np.arange(len(terms)) + 2)[:, None] * terms).sum(axis=0).max() * 2.0**-24
    if not (np.abs(scaled).max() < 1e35 and (arithmetic > 1e-40 or not scaled.any())):
        return cannot
    reading = max(np.abs(curve(x * (1 + e)) - curve(x)).max() for e in (2.0**-24, -(2.0**-24)))

    error = arithmetic + reading

    def spell(value: float) -> str:
        return f"{np.float32(value)!s}f"

    scale = spell(math.ldexp(1.0, -exponent)) if exponent else ""
    return [
        # The margins cover the rounding to two digits.
        f"// In that range, the error of predict_float is at most {1.1 * error:.1e}.",
        f"// Up to {1.1 * reading:.1e} of that comes from rounding x to a float.",
        *_c_function(
            "float", "predict_float", _steps(Nested(curve.centres, tuple(scaled)), spell, scale)
        ),
    ]


def _excel(model: Model, cell: str) -> str:
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}", cell):
        raise InputError(f"cell must be a reference such as A1; got {cell!r}.")

    def spell(value: float) -> str:  # A spreadsheet reads 15 digits.
        return f"{value:.15G}"

    x = cell
    if isinstance(model.x_scale, Days):  # A spreadsheet's dates are days from 1899-12-30.
        x = _distance(cell, float(Days("1899-12-30").forward(model.x_scale.origin)), spell)
    curve = _recentred(model.curve, [float(spell(z)) for z in model.curve.centres])
    formula = spell(curve.coefficients[-1])
    for z, c in zip(curve.centres[::-1], curve.coefficients[-2::-1], strict=True):
        formula = f"{spell(c)}+{_distance(x, z, spell)}*({formula})"
    return f"={formula.replace(' ', '')}\n"


def _sum_of_terms(curve: Nested, x: str, spell: Spell, times: str, power: str) -> str:
    terms = []
    for k, c in enumerate(curve.coefficients):
        factors = [
            _distance(x, z, spell) + (power.format(count) if count > 1 else "")
            for z, count in Counter(curve.centres[:k]).items()
        ]
        if c:
            terms.append(times.join([_signed(c, spell), *factors]))
    return re.sub(r"^\+ |(?<=^-) ", "", " ".join(terms)) or "0"


def _shortest(value: float) -> str:
    return repr(value).removesuffix(".0")


def _latex(model: Model) -> str:
    def spell(value: float) -> str:
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", _shortest(value))

    labels = model.labels
    text = "t = " + _sum_of_terms(model.curve, "x", spell, r"\,", "^{{{}}}")
    for symbol, name in (("t", labels.t_name), ("x", model.x_scale.describe(labels.x_name))):
        if name != symbol:
            text += rf",\quad {symbol} = \mbox{{{escaping.latex(name)}}}"
    return text + "\n"


def equation(model: Model) -> str:
    """For people: in powers of x if few digits will do, and always right to 1e-7 of the curve."""
    curve = model.curve
    newton = len(set(curve.centres)) > 2  # Its centres are data, and it may be huge between them.
    x = np.append(_across(model), curve.centres if newton else [])
    values = curve(x)
    scale = np.ptp(values[-model.degree :] if newton else values) or abs(values[0])
    allowed = 1e-7 * np.maximum(scale, np.abs(values - values[0]))
    plain = Nested((0.0,) * model.degree, tuple(model.weights.tolist()))
    forms = [(plain, places) for places in range(6, 11)]
    forms += [(plain if newton else curve, places) for places in range(6, 18)]
    for form, places in forms:
        short = Nested(form.centres, tuple(float(f"{c:.{places}g}") for c in form.coefficients))
        if (np.abs(short(x) - values) <= allowed).all():
            curve = short
            break
    labels, notes, symbols = model.labels, [], []
    names = labels.t_name, model.x_scale.describe(labels.x_name)
    simple = all(name.isidentifier() for name in names) and names[0] != names[1]
    for symbol, name in zip("tx", names, strict=True):
        symbols.append(name if simple else symbol)
        if name != symbols[-1]:
            notes.append(f"{symbol} is {escaping.printable(name)}")
    text = f"{symbols[0]} = {_sum_of_terms(curve, symbols[1], _shortest, '*', '^{}')}"
    return text + (f", where {' and '.join(notes)}" if notes else "")
