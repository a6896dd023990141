"""Our weights beside the book's printed ones, and how far each known pitfall would move them."""

from typing import Any

import numpy as np

from polysweep import digits
from polysweep.arrays import Array
from polysweep.data.store import Columns, stack
from polysweep.errors import InputError
from polysweep.fitting.api import fit


def naive_weights(x: Array, t: Array, degree: int, lam: float) -> Array:
    """Exercise 1.1 as most people code it: float64 sums, then elimination with row pivoting.

    Each step is one rounded operation, where a BLAS would give other errors on each processor.
    """
    size, powers = degree + 1, np.cumprod([np.ones_like(x)] + [x] * (2 * degree), axis=0)
    sums, targets = np.cumsum(powers, axis=1)[:, -1], np.cumsum(powers * t, axis=1)[:size, -1]
    system = np.c_[sums[np.add.outer(range(size), range(size))] + lam * np.eye(size), targets]
    for k in range(size):
        pivot = k + int(np.abs(system[k:, k]).argmax())
        system[[k, pivot]] = system[[pivot, k]]
        system[k + 1 :] -= system[k + 1 :, k, None] / system[k, k] * system[k]
    weights: Array = system[:, -1]
    for k in reversed(range(size)):
        weights[k] /= system[k, k]
        weights[:k] -= system[:k, k] * weights[k]
    return weights


def compare(printed: list[dict[str, Any]], x: Array, t: Array, best_ln_lambda: float) -> Columns:
    """A row for each printed entry. Raises unless ours round to all of them."""
    table = stack([_compare_column(column, x, t, best_ln_lambda) for column in printed])
    ours = np.array([round(weight, 2) for weight in table["ours"].tolist()])
    if (wrong := np.flatnonzero(ours != table["printed"])).size:
        row = {name: values[wrong[0]] for name, values in table.items()}
        raise InputError(
            f"{wrong.size} of the book's {ours.size} printed entries no longer match, although the "
            f"settings are the book's. In Table {row['table']}, w{row['power']} at "
            f"M = {row['degree']} is printed as {row['printed']}, and ours is {row['ours']}. "
            "Undo the change to the code or to config/book.yaml."
        )
    return table


def _compare_column(column: dict[str, Any], x: Array, t: Array, best_ln_lambda: float) -> Columns:
    degree = column["degree"]
    ln_lambda = best_ln_lambda if column.get("rounded") else float(column["ln_lambda"])
    lam, printed_lam = digits.exp([ln_lambda, column["ln_lambda"]])
    ours = fit(x, t, degree, lam, loss="mean").weights
    short_x, short_t = ([round(value, 6) for value in values.tolist()] for values in (x, t))
    pitfalls = {
        "six_decimals": fit(short_x, short_t, degree, lam, loss="mean").weights,
        "float64_normal_equations": naive_weights(x, t, degree, lam * x.size),
        "equation_1_4": fit(x, t, degree, lam, loss="sum").weights,
        "rounded_lambda": fit(x, t, degree, printed_lam, loss="mean").weights,
    }
    heading = {"table": column["table"], "degree": degree, "ln_lambda": ln_lambda}
    return (
        {name: np.full(degree + 1, value) for name, value in heading.items()}
        | {"power": np.arange(degree + 1), "printed": np.array(column["weights"]), "ours": ours}
        | {name: weights - ours for name, weights in pitfalls.items()}
    )
