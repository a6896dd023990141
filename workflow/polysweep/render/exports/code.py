"""A model as a function in Python or C."""

import keyword
import re

from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.nested import Nested
from polysweep.render.exports.notation import C_DOUBLE, C_FLOAT, PYTHON, Notation
from polysweep.render.exports.single_precision import in_single_precision
from polysweep.scales import Days, Log

_TAKEN_IN_PYTHON = frozenset([*keyword.kwlist, "np"])
_C_WORDS = """alignas alignof asm auto bool break case char const constexpr continue default do
double else enum extern false float for goto if inline int long main nullptr register restrict
return short signed sizeof static struct switch true typedef typeof union unsigned void volatile
while abs acos asin atan ceil cos cosh exp expf fabs floor log log10 log10f log2 logf pow powf round
sin sinh sqrt strcmp tan tanh"""
TAKEN_IN_C = frozenset(_C_WORDS.split())
# So that the code can be saved in any encoding, unless the user's own names cannot.
_IN_ASCII = str.maketrans(
    {"Σ": "sum", "−": "-", "²": "^2", "σ": "sigma", "λ": "lambda", "‖": "|", "×": "*"}
)


def require_name(name: str, language: str, taken: frozenset[str]) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(
            f"name must be letters, digits and _, and not start with a digit; got {name!r}."
        )
    if name in taken:
        raise InputError(f"name {name!r} already has a meaning in {language}. Choose another.")


def _header(model: Model, comment: str) -> list[str]:
    labels, (low, high) = model.labels, model.x_range
    x = repr(labels.x_name)
    if isinstance(model.x_scale, Days):
        x = model.x_scale.describe(x)
    method = f"It is the {'weighted ' if model.objective.weighted else ''}least-squares fit."
    if model.lam:
        method = f"It minimises {model.objective}, at λ = {model.lam!r}.".translate(_IN_ASCII)
    lines = [
        f"A polynomial of degree {model.degree}, fitted by polysweep to {model.rows_used} rows.",
        method,
        f"t is {labels.t_name!r}; x is {x}.",
        f"It holds for x from {low!r} to {high!r}.",
    ]
    return [f"{comment} {line}" for line in lines]


def _takes_logs(model: Model) -> bool:
    return isinstance(model.x_scale, Log) or isinstance(model.t_scale, Log)


def _statements(
    model: Model, curve: Nested, notation: Notation, declare: str = "", stretch: float = 1.0
) -> list[str]:
    """Horner's rule, in the order in which the model itself works. `stretch` scales distances."""
    lines = []
    if model.x_scale.is_transform:
        lines.append(f"x = {notation.fitted(model.x_scale, 'x')}")
    lines.append(f"{declare}t = {notation.number(curve.coefficients[-1])}")
    for z, c in curve.steps():
        distance = notation.distance("x", z)
        if stretch != 1:
            distance = f"({distance} * {notation.number(stretch)})"
        lines.append(f"t = t * {distance} {notation.signed(c)}")
    return [*lines, f"return {notation.restored(model.t_scale, 't')}"]


def python(model: Model, name: str) -> str:
    require_name(name, "Python", _TAKEN_IN_PYTHON)
    body = _statements(model, model.curve, PYTHON)
    if not model.degree:
        body.insert(-1, "t = t + 0 * x")  # so that an array of x gives an array
    imports = ["", "import numpy as np"] if _takes_logs(model) else []
    function = [f"def {name}(x):", *(f"    {line}" for line in body)]
    return "\n".join([*_header(model, "#"), *imports, "", "", *function, ""])


def _c_function(model: Model, signature: str, body: list[str]) -> list[str]:
    if not model.degree:
        body.insert(-1, "(void)x")
    return [signature, "{", *(f"    {line};" for line in body), "}", ""]


def c(model: Model, name: str) -> str:
    require_name(name, "C", TAKEN_IN_C)
    includes = ["#include <math.h>", ""] if _takes_logs(model) else []
    body = _statements(model, model.curve, C_DOUBLE, "double ")
    double = _c_function(model, f"double {name}(double x)", body)
    return "\n".join([*_header(model, "//"), "", *includes, *double, *_c_float(model, name)])


def _c_float(model: Model, name: str) -> list[str]:
    single = in_single_precision(model)
    if single is None:
        return ["// There is no float version: this model's numbers do not fit in a float.", ""]
    body = _statements(model, single.curve, C_FLOAT, "float ", single.stretch)
    return [
        f"// In that range, the error of {name}_float is at most {single.error:.1e}.",
        f"// Up to {single.reading_error:.1e} of that comes from rounding x to a float.",
        *_c_function(model, f"float {name}_float(float x)", body),
    ]
