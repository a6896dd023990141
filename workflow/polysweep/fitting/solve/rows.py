"""The rows to fit, in memory or streamed, cut into pieces that threads can share."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, Indices, Mask, as_numbers, name_of, require_finite
from polysweep.errors import InputError
from polysweep.fitting.solve.kernels.columns import extent
from polysweep.fitting.solve.kernels.moments import BLOCK
from polysweep.limits import MAGNITUDE, SMALL_ROWS
from polysweep.scales import IDENTITY, Scale, scale_of
from polysweep.threads import in_parallel

R = TypeVar("R")
Chunks = Callable[[], Iterable[tuple[Array, Array, Array | None]]]
Span = tuple[float, float]

SAMPLE_ROWS = 125_000  # about how many x stand for rows that are not held in memory
_LARGE_PIECE = 16 * BLOCK
_GOLDEN_RATIO = 0.6180339887498949


def read_only(column: Array) -> Array:
    """Also contiguous, so that numba compiles each kernel for one type only."""
    view = np.ascontiguousarray(column, np.float64).view()
    view.setflags(write=False)
    return view


_NO_SIGMA = read_only(np.empty(0))


class Piece(NamedTuple):
    """Consecutive rows. `sigma` is empty if there is none."""

    x: Array
    t: Array
    sigma: Array

    def take(self, rows: slice | np.ndarray) -> "Piece":
        sigma = self.sigma[rows] if self.sigma.size else self.sigma
        return Piece(self.x[rows], self.t[rows], sigma)

    def standardised(self, residuals: Array) -> Array:
        return residuals / self.sigma if self.sigma.size else residuals

    def frozen(self) -> "Piece":
        """In the form that kernels take."""
        return _piece(*self)


def _piece(x: Array, t: Array, sigma: Array | None) -> Piece:
    return Piece(read_only(x), read_only(t), _NO_SIGMA if sigma is None else read_only(sigma))


def join(pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    return _piece(*map(np.concatenate, zip(*pieces, strict=True)))


@cache
def _scattered(stride: int) -> Indices:
    steps = np.arange(_LARGE_PIECE // stride + 1)
    return steps * stride + (steps * _GOLDEN_RATIO % 1 * stride).astype(np.int64)


def one_in(stride: int, piece: Piece) -> Indices:
    """A row from each `stride` of them. Equal steps could fall in with a repeating design."""
    rows = _scattered(stride)
    return rows[: rows.searchsorted(piece.x.size)]


class Survey(NamedTuple):
    """The least and greatest of each column."""

    x: Span
    t: Span
    sigma: Span | None
    some_x: Array  # all of x for small rows; else an even sample that includes both ends
    fingerprints: tuple[tuple[int, ...], ...]  # of each piece's columns, if the rows are not small


class Meaning(NamedTuple):
    """How the fitted columns stand to the user's data. It passes to every model of the rows."""

    x_scale: Scale = IDENTITY
    t_scale: Scale = IDENTITY
    law: str | None = None  # one of WEIGHT_LAWS: σ is then known only up to a factor
    kept_range: Span | None = None
    excluded: tuple[int, ...] = ()
    names: tuple[str, str] = ("x", "t")


PLAIN = Meaning()


class Rows:
    """`count` rows that `chunks()` yields, as often as it is called.

    `small` rows are held in memory. The others are read again for each pass, which tells `say` how
    far it has got. The difference is one of storage, and decides nothing about a fit.
    """

    def __init__(
        self,
        chunks: Chunks,
        count: int,
        meaning: Meaning = PLAIN,
        label: str = "",
        say: Callable[[str], None] | None = None,
    ):
        self._chunks, self.count, self.meaning = chunks, count, meaning
        self.x_scale, self.t_scale, self.law = meaning.x_scale, meaning.t_scale, meaning.law
        self._label, self._say = label, say
        self.small = count <= SMALL_ROWS
        self._piece_rows = BLOCK if self.small else _LARGE_PIECE
        self._watched = False

    @classmethod
    def of(
        cls,
        x: ArrayLike,
        t: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        x_scale: Scale = IDENTITY,
        label: str = "",
    ) -> "Rows":
        """Check a caller's arrays. Dates become days from the earliest, unless given a scale."""
        names = name_of(x, "x"), name_of(t, "t")
        if x_scale == IDENTITY:
            x_scale = scale_of(x)
        x = _column(label + "x", x if x_scale == IDENTITY else x_scale.forward(x))
        t = _column(label + "t", t, x.size)
        if sigma is not None:
            sigma = as_numbers(label + "sigma", sigma)
            sigma = _column(
                label + "sigma", sigma if sigma.ndim else np.full(x.size, sigma), x.size
            )
        chunk = (x, t, sigma)
        rows = cls(lambda: [chunk], x.size, Meaning(x_scale, names=names), label)
        rows.survey = rows._look()  # now, as it raises for values that cannot be fitted
        return rows

    def watch(self) -> None:
        """From now on the caller could change its arrays, so check each piece that is read."""
        self._watched = not self.small

    def forgotten(self) -> "Rows":
        """The count and the spans, with nothing behind them."""
        rows = Rows(_refuse_to_read, self.count, self.meaning)
        rows.survey = self.survey._replace(some_x=np.array(self.survey.x), fingerprints=())
        return rows

    @cached_property
    def whole(self) -> Piece:
        """All the rows at once. Only for `small` data."""
        return join([_piece(*chunk) for chunk in self._chunks()])

    def pieces(self, doing: str = "Fitting") -> Iterator[Piece]:
        """Cut at fixed row numbers, so that neither a file's layout nor threads change a bit."""
        done = 0
        for index, piece in enumerate(self._cut()):
            if self._watched:
                self._require_unchanged(index, piece)
            done += piece.x.size
            if self._say and doing and not self.small:
                self._say(f"{doing}: at row {done:,} of {self.count:,}")
            yield piece

    def stretches(self, doing: str = "Fitting") -> Iterator[tuple[Piece, int]]:
        """The rows in as few pieces as memory allows, each with the index of its first row."""
        start = 0
        for piece in [self.whole] if self.small else self.pieces(doing):
            yield piece, start
            start += piece.x.size

    def _cut(self) -> Iterator[Piece]:
        held: list[Piece] = []
        room = self._piece_rows
        for chunk in [self.whole] if self.small else (_piece(*c) for c in self._chunks()):
            start = 0
            while start < chunk.x.size:
                held.append(chunk.take(slice(start, start + room)))
                start, room = start + room, room - held[-1].x.size
                if not room:
                    yield join(held)
                    held, room = [], self._piece_rows
        if held:
            yield join(held)

    def _require_unchanged(self, index: int, piece: Piece) -> None:
        for name, column, before in zip(
            Piece._fields, piece, self.survey.fingerprints[index], strict=False
        ):
            if extent(column)[2] != before:
                raise InputError(
                    f"{self._label}{name} has changed since it was fitted, and this result needs "
                    f"the values that it had. Fit again, or pass {name}.copy()."
                )

    def map(self, work: Callable[[Piece], R], doing: str = "Fitting") -> Iterable[R]:
        """The result of `work` on each piece, in order."""
        if self.count <= self._piece_rows:
            return [work(self.whole)]
        return in_parallel(work, self.pieces(doing))

    @cached_property
    def survey(self) -> Survey:
        return self._look()

    def _look(self) -> Survey:
        if self.small:
            x, t, sigma = self.whole
            sigma_span = self._checked("sigma", *extent(sigma)[:2]) if sigma.size else None
            x_span, t_span = self._checked("x", *extent(x)[:2]), self._checked("t", *extent(t)[:2])
            return Survey(x_span, t_span, sigma_span, x, ())

        def look(piece: Piece) -> tuple[list[tuple[float, float, int]], Array]:
            extents = [extent(column) for column in piece if column.size]
            return extents, piece.x[one_in(self.count // SAMPLE_ROWS, piece)]

        by_piece, samples = zip(*self.map(look), strict=True)
        spans = {}
        for name, extents in zip(Piece._fields, zip(*by_piece, strict=True), strict=False):
            lows, highs, _ = zip(*extents, strict=True)
            spans[name] = self._checked(name, float(np.min(lows)), float(np.max(highs)))
        fingerprints = tuple(tuple(found[2] for found in extents) for extents in by_piece)
        some_x = np.concatenate([spans["x"], *samples])
        return Survey(spans["x"], spans["t"], spans.get("sigma"), some_x, fingerprints)

    def _checked(self, column: str, low: float, high: float) -> Span:
        name = self._label + column
        if low != low:
            require_finite(name, np.concatenate([getattr(p, column) for p in self.pieces()]))
        if column == "sigma" and low <= 0:
            raise InputError(f"{name} must be above zero, but it goes down to {low}.")
        top = max(-low, high)
        least = low if column == "sigma" else top
        if top and not 1 / MAGNITUDE <= least <= top <= MAGNITUDE:
            raise InputError(
                f"{name} runs from {low:g} to {high:g}, past the limit of {1 / MAGNITUDE:g} to "
                f"{MAGNITUDE:g} in size. Give it in other units."
            )
        return low, high

    def distinct(self, enough: int, skip_zero: bool) -> int:
        """How many different x there are, counted no further than `enough`."""
        return min(self.distinct_x(enough, skip_zero).size, enough)

    def distinct_x(self, enough: int, skip_zero: bool = False) -> Array:
        """The different x in order: all of them, or at least `enough`."""

        def columns() -> Iterator[Array]:
            yield self.survey.some_x[: 8 * enough]  # This nearly always settles it.
            yield from (piece.x for piece in self.pieces())

        found = np.empty(0)
        for x in columns():
            found = np.union1d(found, x[x != 0] if skip_zero else x)
            if found.size >= enough:
                break
        return found

    def where(self, keep: Callable[[Array], Mask], count: int) -> "Rows":
        """The `count` rows whose x passes `keep`."""
        return self.derive(lambda piece, _: piece.take(keep(piece.x)), count)

    def derive(
        self,
        change: Callable[[Piece, int], Piece],
        count: int | None = None,
        meaning: Meaning | None = None,
    ) -> "Rows":
        """The rows that `change` makes of each piece, given the index of the piece's first row.

        Give their `count` if it drops some. It is called for each pass, perhaps on other threads.
        """

        def chunks() -> Iterable[Piece]:
            if self.small:
                return [change(self.whole, 0)]
            return in_parallel(lambda stretch: change(*stretch), self.stretches(doing=""))

        count = self.count if count is None else count
        return Rows(chunks, count, meaning or self.meaning, self._label, self._say)


def few_rows(x: ArrayLike, t: ArrayLike) -> tuple[Array, Array] | None:
    """As kernels take them, if they are bare arrays of numbers that make at most one block."""
    if type(x) is not np.ndarray or type(t) is not np.ndarray:
        return None
    are_numbers = x.dtype.kind in "fiu" and t.dtype.kind in "fiu"
    if not (are_numbers and x.shape == t.shape == (x.size,) and 0 < x.size <= BLOCK):
        return None
    return read_only(x), read_only(t)


def _refuse_to_read() -> Iterable[Piece]:
    raise RuntimeError("These rows were not kept.")


def _column(name: str, values: ArrayLike, size_of_x: int | None = None) -> Array:
    column = as_numbers(name, values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{name} must be one column, but its shape is {column.shape}.")
    if not column.size:
        raise InputError(f"{name} is empty; give at least one row.")
    if size_of_x is not None and column.size != size_of_x:
        raise InputError(
            f"{name} has {column.size} values but x has {size_of_x}; give one for each row."
        )
    # Scores are computed later, when the caller may have reused its array. Copying a large one
    # would cost more than the fit, so that is watched instead.
    return column.copy() if column.size <= SMALL_ROWS else column
