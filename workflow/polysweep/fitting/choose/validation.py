"""Three ways to estimate each cell's error on new rows.

Each gives the scores, and a function that gives the standard error of every cell's difference from
one reference cell. The differences are paired, so noise that both fits share cancels.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.choose.residuals import groups_of
from polysweep.fitting.solve.kernels.leave_one_out import leave_one_out
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.rows import Piece
from polysweep.fitting.solve.sums import Sums, block_moments

if TYPE_CHECKING:
    from polysweep.fitting.grid import Grid

FOLDS = 10


class Scores(NamedTuple):
    method: str
    values: Array  # mean squared errors, [degree, lambda]
    paired_error: Callable[[int, int], Array]  # NaN above the reference's degree is allowed


def _leave_one_out(
    grid: "Grid", columns: list[int], needed: int, paired: bool
) -> tuple[Array, ...]:
    """Σ d and its standard error, both as means, and the greatest leverage; each [M, λ]."""
    problem, basis, count = grid.problem, grid.problem.basis, grid.problem.rows.count
    factors = np.ascontiguousarray(grid.factors[0].transpose(2, 0, 1)[columns])
    scale = 1 / (np.sqrt(problem.sums.target_squares / count) or 1.0)  # Keeps d² in range.
    setting: Any = (basis.low, basis.high, basis.unit, basis.origin, factors, needed, scale, paired)
    parts = np.array(list(problem.rows.map(lambda piece: leave_one_out(*piece, *setting))))
    with np.errstate(invalid="ignore", over="ignore"):
        total, spread, _ = parts.sum(axis=0).T
        error = np.sqrt(np.maximum(spread - total * total / count, 0.0) * count / max(count - 1, 1))
        to_mean = 1 / (scale * scale * problem.sums.mass)
        return total * to_mean, error * to_mean, parts.max(axis=0).T[2]


def leave_one_out_scores(grid: "Grid") -> Array:
    problem, count = grid.problem, grid.lambdas.size
    if not problem.rows.small:
        return np.full(grid.solved.shape, np.nan)
    scores, _, leverage = _leave_one_out(grid, list(range(count)), problem.basis.size, False)
    with np.errstate(invalid="ignore", over="ignore"):
        # The pass is in float64: each q_k is off by 2^-52 times the sum of its coefficients.
        sizes = np.abs(grid.factors[0, :, :-1, :count]).sum(axis=1)
        noise = (
            np.maximum.accumulate(sizes) * 2.0**-52 * (problem.top_x if problem.basis.origin else 1)
        )
        room = np.minimum(1 - leverage, 1 / np.sqrt(problem.sums.mass))
        return grid.cells(np.where((1 - leverage > 1e-8) & (noise < 1e-5 * room), scores, np.nan))


def by_leaving_one_out(grid: "Grid") -> Scores:
    def paired_error(row: int, column: int) -> Array:
        size = int(grid.degrees[row]) + 1
        errors = _leave_one_out(grid, [column, *range(grid.lambdas.size)], size, True)[1]
        errors[size:] = np.nan
        return grid.cells(errors[:, 1:])

    return Scores("loo", grid.loo, paired_error)


def by_gcv(grid: "Grid") -> Scores:
    """From the moments alone. Two fits Δ apart in mean square differ by 2 σ sqrt(Δ/N) by chance."""

    def paired_error(row: int, column: int) -> Array:
        sums, size = grid.problem.sums, grid.problem.basis.size
        apart = np.empty((size, grid.coefficients.shape[3]))
        reference = grid.coefficients[..., column][:, int(grid.degrees[row]), None, :, None]
        with np.errstate(invalid="ignore", over="ignore"):
            for degree in range(size):
                # Only the last degree of what `squares` takes has room for every coefficient.
                difference = np.repeat(grid.coefficients[:, degree, None] - reference, size, axis=1)
                apart[degree] = sums.squares(difference, targets=False)[0, -1]
        delta = np.maximum(grid.cells(apart), 0.0) / sums.mass
        return np.asarray(2 * np.sqrt(grid.gcv[row, column]) * np.sqrt(delta / sums.rows.count))

    return Scores("gcv", grid.gcv, paired_error)


def by_folds(grid: "Grid", forward: bool) -> Scores:
    """Predict each contiguous block of x from the rest, or the later ones from those before."""
    problem, rows = grid.problem, grid.problem.rows
    starts, counts = groups_of(rows)
    # Equal x share a fold, so that no row is predicted from its own replicates.
    first = np.unique(((np.cumsum(counts) - counts / 2) * FOLDS / rows.count).astype(int), True)[1]
    if starts.size <= FOLDS:
        first = np.arange(starts.size)
    edges, folds = starts[first[1:]], len(first)

    def fold_of(x: Array) -> np.ndarray:
        return np.searchsorted(edges, x, side="right")

    def split(piece: Piece) -> list[tuple[int, Array]]:
        fold = fold_of(piece.x)
        parts = (piece.take(fold == k).frozen() for k in range(folds))
        return [(part.x.size, block_moments(part, problem.basis)) for part in parts]

    pieces = list(rows.map(split))

    def sums_of(chosen: list[int]) -> Sums:
        sizes, blocks = zip(*(piece[k] for piece in pieces for k in chosen), strict=True)
        subset = rows.where(lambda x: np.isin(fold_of(x), chosen), sum(sizes))
        return Sums(subset, problem.basis, list(blocks))

    errors, masses = [], []
    for k in range(folds // 2 if forward else 0, folds if folds > 1 else 0):
        train, held_out = (
            sums_of([j for j in range(k if forward else folds) if j != k]),
            sums_of([k]),
        )
        fits = type(grid)(
            Problem(train, problem.objective, problem.survey), grid.degrees, grid.lambdas
        )
        total, noise = fits.cells(held_out.squares(fits.coefficients))
        trusted = noise <= np.maximum(1e-6 * total, 1e-18 * problem.sums.target_squares)
        errors.append(np.where(trusted & grid.solved, np.maximum(total, 0.0), np.nan))
        masses.append(held_out.mass)
    if not errors:
        errors, masses = [np.full(grid.solved.shape, np.nan)], [1.0]
    shares = np.array(errors) / sum(masses)

    def paired_error(row: int, column: int) -> Array:
        count, size = len(shares), shares[:, row, column].sum() or 1.0  # Keeps squares in range.
        reference = shares[:, row, column, None, None] / size
        with np.errstate(invalid="ignore", over="ignore"):
            paired = (shares / size - reference).var(axis=0)
            # Folds share most of their training rows, which hides about half of the variance.
            # Allow for that, but never by more than the reference's own score is uncertain.
            spread = paired + np.minimum(paired, reference.var())
        return np.asarray(np.sqrt(spread * count * count / max(count - 1, 1)) * size)

    return Scores("forward" if forward else "blocks", shares.sum(axis=0), paired_error)
