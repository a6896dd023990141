"""A model as source code, a spreadsheet formula or an equation.

Each is written from the model's nested form, not from its weights, which may cancel. Each takes x
and gives t in the user's units.
"""

from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.objective import require_one_of
from polysweep.render.exports import code, formulas
from polysweep.render.exports.formulas import equation

__all__ = ["equation", "export"]


def export(model: Model, to: str, cell: str = "A1", name: str = "predict") -> str:
    """`to` is python, c, excel or latex.

    `cell` is where the spreadsheet holds x, and `name` is that of the function in Python and C.
    """
    require_one_of("to", to, ("python", "c", "excel", "latex"))
    if to == "python":
        return code.python(model, name)
    if to == "c":
        return code.c(model, name)
    return formulas.excel(model, cell) if to == "excel" else formulas.latex(model)
