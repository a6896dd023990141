"""The names that tables, figures and sentences give to the same things."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from polysweep.escaping import printable
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.results.findings import Row
from polysweep.results.outcome import Outcome
from polysweep.scales import Days, Scale

AS_TYPED = 8  # digits, which show most readings whole
MOST_LISTED = 20  # lines
LONGEST_REPEATED = 24  # A longer name would bury the numbers beside it.
STATUS = {
    Status.USED: "used",
    Status.SET_ASIDE: "set aside",
    Status.EXCLUDED: "excluded",
    Status.OUT_OF_RANGE: "out of range",
}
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


def error_name(model: Model) -> str:
    """Of the grid's errors, which are those of the variable that was fitted."""
    weighted = "weighted " if model.objective.weighted else ""
    return f"{weighted}RMS error of {model.t_scale.describe(t_name(model))}"


def roughly(value: float, digits: int = 2) -> str:
    """1600, not 1.6e+03."""
    return f"{float(f'{value:.{digits}g}'):g}"


def telling(values: ArrayLike, digits: int = 6) -> str:
    """A format with so many digits beyond those that all the values share, as timestamps do."""
    spread = np.ptp(values) if np.size(values) else 0
    shared = len(f"{np.abs(values).max() / spread:.0f}") - 1 if spread else 0
    return f".{min(digits + shared, 15)}g"


def value_text(value: float, scale: Scale, among: ArrayLike, digits: int = AS_TYPED) -> str:
    return scale.text(value) if isinstance(scale, Days) else format(value, telling(among, digits))


def briefly(name: str, symbol: str) -> str:
    return name if len(name) <= LONGEST_REPEATED else symbol


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(lines: Sequence[int], place: str = "line", count: int = 0) -> str:
    """`count` is how many there are, if these are only some."""
    shown, count = sorted(set(lines))[:MOST_LISTED], count or len(set(lines))
    more = f" and {count - len(shown):,} more" if count > len(shown) else ""
    return f"{place}{'s' * (count != 1)} {', '.join(map(str, shown))}{more}"


def row_text(outcome: Outcome, row: Row) -> str:
    model = outcome.model
    x = f"{briefly(x_name(model), 'x')} = {value_text(row.x, model.x_scale, model.x_range)}"
    t = f"{briefly(t_name(model), 't')} = {value_text(row.t, model.t_scale, outcome.points.t)}"
    return f"{outcome.findings.place} {row.line} ({x}, {t})"
