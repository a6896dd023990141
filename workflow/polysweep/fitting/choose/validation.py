"""Ways to estimate each cell's error on new rows. Rows with equal x are held out together.

Each gives the scores, and a function that gives the standard error of every cell's difference from
one reference cell. The differences are paired, so noise that both fits share cancels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices
from polysweep.fitting.solve.errors import exact_squares, rough_squares, rounding_level
from polysweep.fitting.solve.fits import Cell, Fits, solve
from polysweep.fitting.solve.leave_one_out import LeaveOneOut
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.fitting.solve.sums import Sums, block_moments

BLOCKS = 10
_DEALT = 10_000  # Up to so many distinct x are dealt into folds in turn; more, each by chance.
_SEED = 0x9E3779B97F4A7C15
_FOLD_DIGITS = 1e-6  # The relative error allowed in a fold's squared error,
_NEGLIGIBLE = 1e-18  # unless the error is this small a part of Σ τ².

FoldOf = Callable[[Array], Indices]


class Validation(NamedTuple):
    method: str
    scores: Array  # mean squared errors, [degree, lambda]
    paired_error: Callable[[Cell], Array]  # NaN above the reference's degree is allowed


def by_leaving_one_out(fits: Fits) -> Validation:
    leaving = LeaveOneOut(fits, by_x=True)
    return Validation("loo", leaving.scores(), leaving.paired_error)


def by_blocks(fits: Fits, forward: bool) -> Validation:
    """Predict each contiguous block of x from the rest, or the later ones from those before."""
    edges = equal_shares(fits.problem.rows, BLOCKS)
    parts = _Folds(fits.problem, lambda x: np.searchsorted(edges, x, side="right"), edges.size + 1)
    if not forward:
        return parts.validate("blocks", fits, parts.each_from_the_rest())
    later = range(max(parts.count // 2, 1), parts.count)
    return parts.validate("forward", fits, {k: list(range(k)) for k in later})


def by_random_folds(fits: Fits, count: int) -> Validation:
    """The S-fold cross-validation of section 1.3. A row's fold depends on its x, not its place."""
    distinct = fits.problem.rows.distinct_x(_DEALT + 1)
    count = min(count, distinct.size)
    dealt = _scramble(np.arange(distinct.size)).argsort() % count

    def fold_of(x: Array) -> Indices:
        if distinct.size <= _DEALT:
            return dealt[np.searchsorted(distinct, x)]
        return _scramble((x + 0.0).view(np.int64)) % count

    parts = _Folds(fits.problem, fold_of, count)
    return parts.validate("folds", fits, parts.each_from_the_rest())


def _scramble(numbers: Indices) -> Indices:
    """The mixing steps of the SplitMix64 generator: a fixed shuffle of whole numbers."""
    bits = numbers.astype(np.uint64) + np.uint64(_SEED)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ (bits >> 31)) >> 1).astype(np.int64)


def equal_shares(rows: Rows, count: int) -> Array:
    """The x at which each but the first of up to `count` ranges starts. They hold equal rows."""
    x, repeats = np.unique(rows.survey.some_x, return_counts=True)
    if x.size <= count:
        return x[1:]
    share = ((np.cumsum(repeats) - repeats / 2) * count / repeats.sum()).astype(int)
    return x[np.unique(share, return_index=True)[1][1:]]


class _Folds:
    """The sums of each fold, from one pass over the rows."""

    def __init__(self, problem: Problem, fold_of: FoldOf, count: int):
        self._problem, self._fold_of, self.count = problem, fold_of, count

        def split(piece: Piece) -> list[tuple[int, Array]]:
            fold = fold_of(piece.x)
            parts = (piece.take(fold == k).frozen() for k in range(count))
            return [(part.x.size, block_moments(part, problem.basis)) for part in parts]

        self._sums = []
        for k, found in enumerate(zip(*problem.rows.map(split, "Validating"), strict=True)):
            sizes, blocks = zip(*found, strict=True)
            self._sums.append(Sums(self._rows([k], sum(sizes)), problem.basis, list(blocks)))

    def _rows(self, folds: list[int], size: int) -> Rows:
        return self._problem.rows.where(lambda x: np.isin(self._fold_of(x), folds), size)

    def each_from_the_rest(self) -> dict[int, list[int]]:
        folds = range(self.count if self.count > 1 else 0)
        return {k: [other for other in folds if other != k] for k in folds}

    def _squared_errors(self, fits: Fits, held_out: Sums, training: list[int]) -> Array:
        problem, parts = self._problem, [self._sums[k] for k in training]
        rows = self._rows(training, sum(part.rows.count for part in parts))
        train = Problem(Sums.joined(rows, parts), problem.objective, problem.survey)
        refitted = solve(train, fits.degrees, fits.lambdas)
        total, rounding = rough_squares(refitted, held_out)
        precise = rounding <= _FOLD_DIGITS * total
        tiny = rounding <= _NEGLIGIBLE * problem.sums.target_squares
        # Faint noise on a large offset: scores differ by chance by about one row's share.
        faint = tiny & (total > rounding_level(problem) * held_out.mass)
        blurred = faint & (rounding * held_out.rows.count > total)
        total = np.where(blurred, exact_squares(refitted, held_out, blurred), total)
        return np.where((precise | tiny) & fits.solved, np.maximum(total, 0.0), np.nan)

    def validate(self, method: str, fits: Fits, training: dict[int, list[int]]) -> Validation:
        """`training` gives, for each fold to hold out, the folds to fit."""
        if not training:
            unscored = np.full(fits.solved.shape, np.nan)
            return Validation(method, unscored, lambda _: unscored)
        errors = [self._squared_errors(fits, self._sums[k], rest) for k, rest in training.items()]
        shares = np.array(errors) / sum(self._sums[k].mass for k in training)
        return Validation(method, shares.sum(axis=0), lambda cell: _paired_error(shares, cell))


def _paired_error(shares: Array, reference: Cell) -> Array:
    """`shares` [fold, degree, lambda] sum to the scores."""
    count, own = len(shares), shares[:, reference.row, reference.column, None, None]
    size = own.sum() or 1.0  # Keeps squares in range.
    with np.errstate(invalid="ignore", over="ignore"):
        paired = (shares / size - own / size).var(axis=0)
        # Folds share most of their training rows, which hides about half of the variance.
        # Allow for that, but never by more than the reference's own score is uncertain.
        spread = paired + np.minimum(paired, (own / size).var())
    return np.asarray(np.sqrt(spread * count * count / max(count - 1, 1)) * size)
