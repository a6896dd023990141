"""The rows to fit, in memory or streamed, cut into pieces that threads can share."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, as_dates, as_numbers, days_from, require_finite
from polysweep.errors import InputError
from polysweep.fitting.solve.kernels.moments import BLOCK, extent
from polysweep.limits import MAGNITUDE, SMALL_ROWS
from polysweep.threads import in_parallel

R = TypeVar("R")
Chunks = Callable[[], Iterable[tuple[Array, Array, Array | None]]]
_NO_SIGMA = np.empty(0)


class Piece(NamedTuple):
    """Consecutive rows. `sigma` is empty if there is none."""

    x: Array
    t: Array
    sigma: Array

    def take(self, rows: slice | np.ndarray) -> "Piece":
        return Piece(
            self.x[rows], self.t[rows], self.sigma[rows] if self.sigma.size else self.sigma
        )

    def standardised(self, residuals: Array) -> Array:
        return residuals / self.sigma if self.sigma.size else residuals

    def frozen(self) -> "Piece":
        """Read-only and contiguous, so that numba compiles each kernel for one type only."""
        columns = [np.ascontiguousarray(column).view() for column in self]
        for column in columns:
            column.setflags(write=False)
        return Piece(*columns)


def _piece(x: Array, t: Array, sigma: Array | None) -> Piece:
    return Piece(x, t, _NO_SIGMA if sigma is None else sigma).frozen()


def _join(pieces: list[Piece]) -> Piece:
    return (
        pieces[0] if len(pieces) == 1 else _piece(*map(np.concatenate, zip(*pieces, strict=True)))
    )


class Survey(NamedTuple):
    """The least and greatest of each column, and a thin sample of x that includes both ends."""

    x: tuple[float, float]
    t: tuple[float, float]
    sigma: tuple[float, float] | None
    some_x: Array


class Rows:
    """`count` rows that `chunks()` yields, as often as it is called."""

    def __init__(self, chunks: Chunks, count: int, x_origin: str | None = None, label: str = ""):
        self._chunks, self.count, self.x_origin, self._label = chunks, count, x_origin, label
        self.small = count <= SMALL_ROWS
        self._length = BLOCK * (1 if self.small else 16)

    @classmethod
    def of(
        cls,
        x: ArrayLike,
        t: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        x_origin: str | None = None,
        label: str = "",
    ) -> "Rows":
        """Check a caller's arrays. Dates in `x` become days from `x_origin` or the earliest."""
        if (dates := as_dates(x)) is not None and dates.size:
            known = dates[~np.isnat(dates)]
            x_origin = x_origin or (str(known.min()) if known.size else "1970")
            x = days_from(x_origin, dates)
        given = {"x": x, "t": t} if sigma is None else {"x": x, "t": t, "sigma": sigma}
        columns: list[Array] = []
        for key, values in given.items():
            name = label + key
            column = as_numbers(name, values)
            if key == "sigma" and column.ndim == 0:
                column = np.full(columns[0].shape, column)
            if column.ndim == 2 and column.shape[1] == 1:
                column = column[:, 0]
            if column.ndim != 1:
                raise InputError(f"{name} must be one column, but its shape is {column.shape}.")
            if not column.size:
                raise InputError(f"{name} is empty; give at least one row.")
            if columns and column.size != columns[0].size:
                raise InputError(
                    f"{name} has {column.size} values but {label}x has {columns[0].size}; "
                    "give one for each row."
                )
            # Scores and errors are computed later, when the caller may have reused its array.
            columns.append(column.copy() if column.size <= SMALL_ROWS else column)
        chunk = (columns[0], columns[1], columns[2] if sigma is not None else None)
        rows = cls(lambda: [chunk], columns[0].size, x_origin, label)
        rows.survey  # noqa: B018 - it raises for values that cannot be fitted
        return rows

    @cached_property
    def whole(self) -> Piece:
        """All the rows at once. Only for `small` data."""
        return _join([_piece(*chunk) for chunk in self._chunks()])

    def pieces(self) -> Iterator[Piece]:
        """Cut at fixed row numbers, so that neither a file's layout nor threads change a bit."""
        held: list[Piece] = []
        room = self._length
        for chunk in [self.whole] if self.small else (_piece(*c) for c in self._chunks()):
            start = 0
            while start < chunk.x.size:
                held.append(chunk.take(slice(start, start + room)))
                start, room = start + room, room - held[-1].x.size
                if not room:
                    yield _join(held)
                    held, room = [], self._length
        if held:
            yield _join(held)

    def map(self, work: Callable[[Piece], R]) -> Iterable[R]:
        """The result of `work` on each piece, in order."""
        return (
            [work(self.whole)] if self.count <= self._length else in_parallel(work, self.pieces())
        )

    @cached_property
    def survey(self) -> Survey:
        def look(piece: Piece) -> tuple[list[tuple[float, float]], Array]:
            return [extent(column) for column in piece if column.size], piece.x[::997].copy()

        seen = [look(self.whole)] if self.small else list(self.map(look))
        spans = []
        for index, parts in enumerate(zip(*(ends for ends, _ in seen), strict=True)):
            name = self._label + Piece._fields[index]
            if any(low != low for low, _ in parts):
                require_finite(name, np.concatenate([piece[index] for piece in self.pieces()]))
            low, high = min(low for low, _ in parts), max(high for _, high in parts)
            if index == 2 and low <= 0:
                raise InputError(f"{name} must be above zero, but it goes down to {low}.")
            top = max(-low, high)
            if top and not 1 / MAGNITUDE <= (low if index == 2 else top) <= top <= MAGNITUDE:
                raise InputError(
                    f"{name} runs from {low:g} to {high:g}, past the limit of {1 / MAGNITUDE:g} to "
                    f"{MAGNITUDE:g} in size. Give it in other units."
                )
            spans.append((low, high))
        some_x = self.whole.x if self.small else np.concatenate([spans[0], *(x for _, x in seen)])
        return Survey(spans[0], spans[1], spans[2] if len(spans) > 2 else None, some_x)

    def distinct(self, enough: int, skip_zero: bool) -> int:
        """How many different x there are, counted no further than `enough`."""

        def columns() -> Iterator[Array]:
            yield self.survey.some_x[: 8 * enough]  # This nearly always settles it.
            yield from (piece.x for piece in self.pieces())

        found = np.empty(0)
        for x in columns():
            found = np.union1d(found, x[x != 0] if skip_zero else x)
            if found.size >= enough:
                break
        return min(found.size, enough)

    def where(self, keep: Callable[[Array], np.ndarray], count: int) -> "Rows":
        """The `count` rows whose x passes `keep`. They are read only when used."""

        def chunks() -> Iterator[Piece]:
            return (part for p in self.pieces() if (part := p.take(keep(p.x))).x.size)

        return Rows(chunks, count, self.x_origin)
