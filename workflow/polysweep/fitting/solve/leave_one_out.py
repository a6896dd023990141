"""Each fit's error on rows that it is made to leave out: one row, or one x, at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.fits import Cell, Fits
from polysweep.fitting.solve.kernels.leave_one_out import LEVERAGE, SQUARES, TOTAL, leave_one_out
from polysweep.fitting.solve.kernels.moments import BLOCK
from polysweep.fitting.solve.rows import Piece, Rows, join
from polysweep.threads import in_parallel

_LEAST_ROOM = 1e-8  # A leverage closer than this to 1 leaves no score.
_DIGITS = 1e-5  # The relative error allowed in a leverage.
_MERGED_AT_ONCE = 2_000_000  # about how many distinct x are sorted in memory together


class Merged(NamedTuple):
    """One row for each x, with the mean t and the σ of that mean. A fit to them is the same."""

    piece: Piece
    pure_error: float  # Σ (unit (t - its mean) / σ)², which no curve can lessen


def merge_replicates(piece: Piece, unit: float) -> Merged:
    in_order = np.sort(piece.x)
    if not (in_order[1:] == in_order[:-1]).any():
        return Merged(piece, 0.0)
    x, first, group = np.unique(piece.x, return_index=True, return_inverse=True)
    weight = np.square(unit / piece.sigma) if piece.sigma.size else np.ones(piece.x.size)
    mass = np.bincount(group, weight)
    apart = piece.t - piece.t[first][group]  # Sums of t itself would lose a large offset's digits.
    mean = np.bincount(group, weight * apart) / mass
    pure_error = float((weight * np.square(apart - mean[group])).sum())
    return Merged(Piece(x, piece.t[first] + mean, unit / np.sqrt(mass)), pure_error)


def _merged_ranges(rows: Rows, unit: float) -> Iterator[Merged]:
    """The merged rows of successive ranges of x, each of which fits in memory."""
    if rows.small:
        yield merge_replicates(rows.whole, unit)
        return
    sample, counts = np.unique(rows.survey.some_x, return_counts=True)
    lone = sample[counts == 1]  # Each stands for up to a stride of distinct x that were not seen.
    step = _MERGED_AT_ONCE * rows.survey.some_x.size // rows.count + 1
    edges = [-np.inf, *lone[step::step], np.inf]

    def merge_within(low: float, high: float, piece: Piece) -> Merged:
        inside = piece.take((piece.x >= low) & (piece.x < high))
        if not inside.sigma.size:  # Parts with and without replicates are to be joined.
            inside = inside._replace(sigma=np.ones(inside.x.size))
        return merge_replicates(inside, unit)

    for low, high in pairwise(edges):
        parts = list(rows.map(partial(merge_within, low, high), "Finding replicates"))
        merged = merge_replicates(join([part.piece for part in parts]), unit)
        yield Merged(merged.piece, merged.pure_error + sum(part.pure_error for part in parts))


class LeaveOneOut:
    """With `by_x`, all the replicates of an x are left out together.

    Their errors then sum to that of their mean, left out as one row, plus their pure error.
    """

    def __init__(self, fits: Fits, by_x: bool):
        self._fits, problem = fits, fits.problem
        self._units, self._pure_error = problem.rows.count, 0.0
        self._by_x = by_x
        self._kept: list[Merged] = []
        if by_x and problem.rows.small:
            self._kept = list(_merged_ranges(problem.rows, problem.basis.unit))

    def scores(self) -> Array:
        """Mean squared errors. NaN where a leverage is too near 1, or float64 too coarse."""
        fits, problem, count = self._fits, self._fits.problem, self._fits.lambdas.size
        scores, _, leverage = self._pass(list(range(count)), problem.basis.size, paired=False)
        with np.errstate(invalid="ignore", over="ignore"):
            # The pass is in float64: each q_k is off by 2^-52 times the sum of its coefficients.
            sizes = np.abs(fits.padded.factors[0, :, :-1, :count]).sum(axis=1)
            rounding = np.maximum.accumulate(sizes) * 2.0**-52
            if problem.basis.origin:
                rounding *= problem.top_x
            room = np.minimum(1 - leverage, 1 / np.sqrt(problem.sums.mass))
            trusted = (1 - leverage > _LEAST_ROOM) & (rounding < _DIGITS * room)
        pure_error = self._pure_error / problem.sums.mass
        return fits.cells(np.where(trusted, scores + pure_error, np.nan))

    def paired_error(self, reference: Cell) -> Array:
        """The standard error of each score less that of `reference`; NaN above its degree."""
        fits = self._fits
        size = int(fits.degrees[reference.row]) + 1
        _, errors, _ = self._pass([reference.column, *range(fits.lambdas.size)], size, paired=True)
        errors[size:] = np.nan
        return fits.cells(errors[:, 1:])

    def _pass(self, columns: list[int], size: int, paired: bool) -> tuple[Array, Array, Array]:
        """The mean of the kernel's d, its standard error, and the greatest leverage: [M, λ]."""
        problem, basis = self._fits.problem, self._fits.problem.basis
        factors = np.ascontiguousarray(self._fits.padded.factors[0].transpose(2, 0, 1)[columns])
        scale = 1 / (np.sqrt(problem.sums.target_squares / problem.rows.count) or 1.0)  # for d²

        def score(piece: Piece) -> Array:
            mapping = basis.low, basis.high, basis.unit, basis.origin
            return leave_one_out(
                piece.x, piece.t, piece.sigma, *mapping, factors, size, scale, paired
            )

        sums, leverage = np.zeros((3, basis.size, len(columns))), np.zeros((basis.size, 1))
        with np.errstate(invalid="ignore", over="ignore"):
            for part in self._map(score):
                sums += part.T
                leverage = np.maximum(leverage, part.T[LEVERAGE])
            total, count = sums[TOTAL], self._units
            scatter = np.maximum(sums[SQUARES] - total * total / count, 0.0)
            error = np.sqrt(scatter * count / max(count - 1, 1))
            to_mean = 1 / (scale * scale * problem.sums.mass)
            return total * to_mean, error * to_mean, leverage

    def _map(self, work: Callable[[Piece], Array]) -> Iterable[Array]:
        problem = self._fits.problem
        if not self._by_x:
            yield from problem.rows.map(work, "Leaving one out")
            return
        self._units, self._pure_error = 0, 0.0
        for piece, pure_error in self._kept or _merged_ranges(problem.rows, problem.basis.unit):
            self._units += piece.x.size
            self._pure_error += pure_error
            starts = range(0, piece.x.size, BLOCK)
            blocks = (piece.take(slice(start, start + BLOCK)).frozen() for start in starts)
            yield from in_parallel(work, blocks) if len(starts) > 1 else map(work, blocks)
