"""Whether a single row decides a fit."""

from decimal import Decimal

import numpy as np

from polysweep.fitting.noise.forms import band_form
from polysweep.fitting.noise.uncertainty import band_of, solve_for_statistics
from polysweep.fitting.solve.kernels.columns import leja
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.rows import Piece, join

HIGH_LEVERAGE = 0.95


def decisive_row(problem: Problem, degree: int) -> tuple[float, float] | None:
    """The fitted x and t of a row so far out in x that the curve must follow it."""

    def ends(piece: Piece) -> Piece:
        return piece.take(np.array([piece.x.argmin(), piece.x.argmax()]))

    # A far row can also be why no slope was chosen, so a constant is judged as a line.
    degree = min(max(degree, 1), problem.highest_degree, problem.basis.size - 1)
    if problem.rows.count < 2 * (degree + 1):
        return None
    rows = problem.rows.whole if problem.rows.small else join(list(problem.rows.map(ends)))
    about = band_of(solve_for_statistics(problem, 0.0, degree), Decimal(problem.basis.unit))
    band = band_form(about, leja(rows.x, degree, problem.basis.origin).tolist())
    leverage = np.asarray(sum(np.square(rows.standardised(q(rows.x))) for q in band))
    row = leverage.argmax()
    return (float(rows.x[row]), float(rows.t[row])) if leverage[row] > HIGH_LEVERAGE else None
