"""The names that tables, figures and sentences give to the same things."""

from polysweep.escaping import printable
from polysweep.fitting.model.model import Model

METHODS = {
    "loo": "leave-one-out",
    "blocks": "block validation",
    "forward": "forward validation",
    "folds": "cross-validation",
}
_FORMULAS = {
    "sine": "sin 2πx",
    "cosine": "cos 2πx",
    "exp": "exp x",
    "runge": "1 / (1 + 25 (2x − 1)²)",
    "step": "sign(x − ½)",
}


def formula(function: str) -> str:
    return _FORMULAS[function]


def penalty_under(loss: str) -> str:
    return "λ as in equation 1.4" if loss == "sum" else "N λ in the place of equation 1.4’s λ"


def ln_text(ln_lambda: float) -> str:
    return f"ln λ = {ln_lambda:.6g}"


def x_name(model: Model) -> str:
    return printable(model.labels.x_name)


def t_name(model: Model) -> str:
    return printable(model.labels.t_name)
