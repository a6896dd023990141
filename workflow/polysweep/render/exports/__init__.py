"""A model as source code, a spreadsheet formula or an equation.

Each is written from the model's nested form, not from its weights, which may cancel. Each takes x
and gives t in the user's units.
"""

from collections.abc import Mapping
from typing import Any

from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.objective import require_one_of
from polysweep.render.exports import code, formulas, lot_code
from polysweep.render.exports.formulas import equation

__all__ = ["equation", "export"]


def export(
    model: Model | Mapping[Any, Model], to: str, cell: str = "A1", name: str = "predict"
) -> str:
    """`to` is python, c, excel or latex.

    `cell` is where the spreadsheet holds x, and `name` is that of the function in Python and C.
    Many curves, by their groups' names, go to C only.
    """
    require_one_of("to", to, ("python", "c", "excel", "latex"))
    if not isinstance(model, Model):
        if to != "c":
            raise InputError(
                f"Many curves can be exported together to c only. For {to}, choose one with "
                "--group, or with fits[name] in Python."
            )
        return lot_code.c(model, name)
    if to == "python":
        return code.python(model, name)
    if to == "c":
        return code.c(model, name)
    return formulas.excel(model, cell) if to == "excel" else formulas.latex(model)
