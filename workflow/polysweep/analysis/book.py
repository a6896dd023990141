"""Our weights beside the book's printed ones, and how far each known pitfall would move them."""

from collections.abc import Sequence

import numpy as np

from polysweep import digits
from polysweep.arrays import Array
from polysweep.data.store import Sample
from polysweep.errors import InputError
from polysweep.fitting.api import fit
from polysweep.results.findings import Findings
from polysweep.results.tables import BookComparison
from polysweep.study.printed import PrintedColumn

PRINTED_DECIMALS = 2  # of a weight in the book
PUBLISHED_DECIMALS = 6  # of the data in curvefitting.txt


def compare_with_book(
    printed: Sequence[PrintedColumn], data: Sample, findings: Findings
) -> BookComparison:
    """Raises unless our weights round to all the printed ones."""
    assert findings.lesson is not None  # Only generated data can be the book's.
    best = findings.lesson.penalties[0].best
    table = BookComparison.stack([_compare_column(column, data, best) for column in printed])
    wrong = table.take(_rounded(table.ours, PRINTED_DECIMALS) != table.printed)
    if wrong.ours.size:
        raise InputError(
            f"{wrong.ours.size} of the book's {table.ours.size} printed entries no longer match, "
            f"although the settings are the book's. In Table {wrong.table[0]}, w{wrong.power[0]} "
            f"at M = {wrong.degree[0]} is printed as {wrong.printed[0]}, and ours is "
            f"{wrong.ours[0]}. Undo the change to the code or to config/book.yaml."
        )
    return table


def _rounded(values: Array, decimals: int) -> Array:
    """Correctly, which np.round does not promise."""
    return np.array([round(value, decimals) for value in values.tolist()])


def _compare_column(column: PrintedColumn, data: Sample, best_ln_lambda: float) -> BookComparison:
    x, t, degree = data.x, data.t, column.degree
    ln_lambda = best_ln_lambda if column.rounded else float(column.ln_lambda)
    lam, printed_lam = digits.exp([ln_lambda, column.ln_lambda])
    published = _rounded(x, PUBLISHED_DECIMALS), _rounded(t, PUBLISHED_DECIMALS)
    ours = fit(x, t, degree, lam, loss="mean").weights
    return BookComparison(
        table=np.full(ours.size, column.table),
        degree=np.full(ours.size, degree),
        ln_lambda=np.full(ours.size, ln_lambda),
        power=np.arange(ours.size),
        printed=np.array(column.weights),
        ours=ours,
        six_decimals=fit(*published, degree, lam, loss="mean").weights - ours,
        float64_normal_equations=naive_weights(x, t, degree, lam * x.size) - ours,
        equation_1_4=fit(x, t, degree, lam, loss="sum").weights - ours,
        rounded_lambda=fit(x, t, degree, printed_lam, loss="mean").weights - ours,
    )


def naive_weights(x: Array, t: Array, degree: int, lam: float) -> Array:
    """Exercise 1.1 as most people code it: float64 sums, then elimination with row pivoting.

    Each step is one rounded operation, where a BLAS would give other errors on each processor.
    """
    size = degree + 1
    powers = np.cumprod([np.ones_like(x)] + [x] * (2 * degree), axis=0)
    # cumsum adds from left to right, as a loop does; sum would add in pairs.
    power_sums = np.cumsum(powers, axis=1)[:, -1]
    targets = np.cumsum(powers[:size] * t, axis=1)[:, -1]
    matrix = power_sums[np.add.outer(range(size), range(size))] + lam * np.eye(size)
    system = np.column_stack([matrix, targets])
    for k in range(size):
        pivot = k + int(np.abs(system[k:, k]).argmax())
        system[[k, pivot]] = system[[pivot, k]]
        system[k + 1 :] -= system[k + 1 :, k, None] / system[k, k] * system[k]
    weights: Array = system[:, -1]
    for k in reversed(range(size)):
        weights[k] /= system[k, k]
        weights[:k] -= system[:k, k] * weights[k]
    return weights
