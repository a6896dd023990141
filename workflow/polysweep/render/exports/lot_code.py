"""Many curves in C: one table of coefficients, and one function."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.render.exports.code import TAKEN_IN_C, require_name
from polysweep.render.exports.notation import C_DOUBLE
from polysweep.scales import Days

_SOURCE = """\
// {count} polynomials, fitted by polysweep. x is {x}.
// Each holds for x from its `low` to its `high`.

#include <math.h>
#include <string.h>

// In the order of strcmp. A lower degree leaves its last entries at zero.
static const struct {name}_curve {{
    const char *group;
    double low, high;{origin}
    double centres[{degree}];
    double coefficients[{degree} + 1];
}} {name}_table[{count}] = {{
{rows}
}};

// The t of the group with this name, in UTF-8; NAN if there is no such group.
double {name}(const char *group, double x)
{{
    const struct {name}_curve *curve = {name}_table;
    for (size_t left = {count}; left > 1; left -= left / 2)
        if (strcmp(group, curve[left / 2].group) >= 0)
            curve += left / 2;
    if (strcmp(group, curve->group) != 0)
        return NAN;
{to_fitted}
    double t = curve->coefficients[{degree}];
    for (int k = {degree} - 1; k >= 0; k--)
        t = t * (x - curve->centres[k]) + curve->coefficients[k];
    return {t};
}}
"""


def c(models: Mapping[Any, Model], name: str) -> str:
    """By name, not by place, which would shift whenever a group could not be fitted."""
    require_name(name, "C", TAKEN_IN_C)
    if not models:
        raise InputError("No group has a curve, so there is nothing to export.")
    first = next(iter(models.values()))
    scale, dated = first.x_scale, isinstance(first.x_scale, Days)
    rows, degree = [], 1  # C has no empty arrays.
    for group in sorted(models, key=str):  # Code points sort as their UTF-8 does.
        model = models[group]
        if (model.x_scale.kind, model.t_scale.kind) != (scale.kind, first.t_scale.kind):
            raise InputError("These curves differ in their transforms. Export each by --group.")
        origin = float(scale.forward(model.x_scale.inverse(0.0))) if dated else 0.0
        numbers = [end + origin for end in model.x_range] + ([origin] if dated else [])
        arrays = map(_array, (model.curve.centres, model.curve.coefficients))
        rows.append(f"    {{{', '.join([_string(str(group)), *map(repr, numbers), *arrays])}}},")
        degree = max(degree, model.degree)

    x, u = repr(first.labels.x_name), "x - curve->origin" if dated else C_DOUBLE.fitted(scale, "x")
    return _SOURCE.format(
        name=name,
        count=len(rows),
        degree=degree,
        rows="\n".join(rows),
        x=scale.describe(x) if dated else x,
        origin="\n    double origin;  // the x from which this curve counts its days"
        if dated
        else "",
        to_fitted="" if u == "x" else f"\n    x = {u};",
        t=C_DOUBLE.restored(first.t_scale, "t"),
    )


def _array(values: Sequence[float]) -> str:
    return f"{{{', '.join(map(repr, values)) or '0.0'}}}"


def _string(text: str) -> str:
    def in_octal(found: re.Match[str]) -> str:
        return "".join(f"\\{byte:03o}" for byte in found[0].encode(errors="surrogatepass"))

    # Two question marks would start a trigraph.
    return '"' + re.sub(r'[^ -~]|["\\?]', in_octal, text) + '"'
