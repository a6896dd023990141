"""From a measured y back to u, in the fitted variables.

The interval around a root holds the u whose prediction interval contains y (Fieller's method).
The curve and the two edges of its band are tabulated once, so each y needs only a look-up and a
few secant steps.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.roots import ROUNDING, Function, Tabulated, turning_points

_BLOCK = 1 << 14  # Values solved for together, so that their dozen arrays stay in the cache.
_FURTHEST = 1024  # spans of the data. An interval that goes further is unbounded.
# Fractions from 2^-60 up to 1, eight to each doubling.
LADDER = np.append(np.ldexp(np.arange(8, 16) / 8, np.arange(-60, 0)[:, None]), 1.0)
# Nodes across a gap between landmarks: even, and ever closer near its ends.
_HALF_A_GAP = np.union1d(np.arange(129) / 256, LADDER[(LADDER < 1 / 32)][::4])
# A root must give its y to this share of the curve's size, or as nearly as a curve this much
# steeper than the data could, or within the band.
_CLOSE_ENOUGH = 1e-6
_STEEPEST = 1000


class Roots(NamedTuple):
    """A value for each root, and the ends of its interval."""

    row: Indices  # of the measured value
    x: Array
    low: Array
    high: Array
    extrapolated: Mask

    @classmethod
    def joined(cls, parts: list["Roots"]) -> "Roots":
        none = cls(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0), np.empty(0, bool))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def taken(self, which: Indices | Mask) -> "Roots":
        return Roots._make(column[which] for column in self)


class Piece(NamedTuple):
    """The nodes from `first` to `last`, over which the curve only rises or only falls."""

    first: int
    last: int
    direction: float


class Landscape:
    """The curve at nodes that follow its shape, in the data's range and far beyond.

    The band may pinch near `landmarks`, and has corners at `knots`. u cannot leave `reach`.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        curve: Nested,
        span: tuple[float, float],
        landmarks: Sequence[float],
        knots: Sequence[float],
        reach: tuple[float, float],
    ):
        (low, high), largest = span, np.finfo(float).max
        self.width = (high - low) or abs(low) or 1.0
        far_low = max(low - _FURTHEST * self.width, min(reach[0], low), -largest)
        far_high = min(high + _FURTHEST * self.width, max(reach[1], high), largest)
        edges = np.union1d(turning_points(curve, far_low, far_high), span)

        marks = np.union1d(edges, [*landmarks, *curve.centres])
        marks = marks[(marks >= low) & (marks <= high)]
        steps = np.diff(marks)[:, None] * _HALF_A_GAP
        inside = marks[:-1, None] + steps, marks[1:, None] - steps
        outside = low + (far_low - low) * LADDER, high + (far_high - high) * LADDER
        nodes = np.unique(np.concatenate([edges, knots, *inside, *outside], axis=None))
        self.nodes = nodes[(nodes >= far_low) & (nodes <= far_high)]

        # Between the data the curve may be huge, so its size is taken where there are data.
        at_data = np.clip([*span, *curve.centres], low, high)
        self.size = np.abs(curve(at_data)).max()
        self.sizes = np.maximum(curve.size_of_terms(self.nodes), self.size)
        self.curve = Tabulated(curve, self.nodes, self.sizes)

        heights = self.curve.values
        pieces = [
            Piece(first, last, 1.0 if heights[last] >= heights[first] else -1.0)
            for first, last in pairwise(np.searchsorted(self.nodes, edges).tolist())
        ]
        first, last = np.searchsorted(self.nodes, span)
        self.inner = [piece for piece in pieces if first <= piece.first and piece.last <= last]
        # The curve is followed out of the range only for as long as it keeps its direction.
        self.outer = []
        for a, b in pairwise(pieces):
            if a.direction == b.direction and a.last == first:
                self.outer.append(a)
            if a.direction == b.direction and b.first == last:
                self.outer.append(b)


class Inverter:
    """Roots and their intervals, for one `half_width` of the prediction band."""

    @np.errstate(all="ignore")
    def __init__(self, landscape: Landscape, half_width: Function):
        self.landscape, self.half_width = landscape, half_width
        self.nodes, self.curve = landscape.nodes, landscape.curve
        curve, sizes = self.curve.function, landscape.sizes
        self.lower = Tabulated(lambda u: curve(u) - half_width(u), self.nodes, sizes)
        self.upper = Tabulated(lambda u: curve(u) + half_width(u), self.nodes, sizes)
        self.noise_is_known = not np.isnan(self.upper.values).all()

    @np.errstate(all="ignore")
    def roots(self, y: Array, extrapolate: bool) -> list[Roots]:
        """In no order. With `extrapolate`, a y with none in the range is sought beyond it."""
        parts = []
        for start in range(0, y.size, _BLOCK):
            # Sorted values are looked up several times faster.
            rows = start + np.argsort(y[start : start + _BLOCK])
            rows = rows[np.isfinite(y[rows])]
            inner = list(self._on_pieces(self.landscape.inner, rows, y, extrapolated=False))
            parts += inner
            if extrapolate:
                rows = rows[~np.isin(rows, Roots.joined(inner).row)]
                parts += self._on_pieces(self.landscape.outer, rows, y, extrapolated=True)
        return parts

    def _on_pieces(
        self, pieces: list[Piece], rows: Indices, all_y: Array, extrapolated: bool
    ) -> Iterator[Roots]:
        y, heights = all_y[rows], self.curve.values
        touched_before = np.zeros(y.size, bool)
        for piece in pieces:
            # A peak or an end that touches y within rounding is one root, not none or two.
            at_first, at_last = (self._touches(node, y) for node in (piece.first, piece.last))
            bottom, top = sorted([heights[piece.first], heights[piece.last]])
            crosses = (bottom < y) & (y < top) & ~at_first & ~at_last
            touches = (at_first | at_last) & ~touched_before & (not extrapolated)
            touched_before = at_last
            here = np.flatnonzero(crosses | touches)
            if not here.size:
                continue
            u = np.where(at_first[here], self.nodes[piece.first], self.nodes[piece.last])
            u[crosses[here]] = self._crossings(piece, y[crosses])
            true = self._gives(u, y[here])
            here, u = here[true], u[true]
            low, high = (self._interval_end(piece, y[here], way) for way in (-1, 1))
            yield Roots(rows[here], u, low, high, np.full(u.size, extrapolated))

    def _touches(self, node: int, y: Array) -> Mask:
        rounding = ROUNDING * self.landscape.sizes[node]
        return np.asarray(np.abs(y - self.curve.values[node]) < rounding + np.spacing(0.0))

    def _crossings(self, piece: Piece, y: Array) -> Array:
        heights = piece.direction * self.curve.values[piece.first : piece.last + 1]
        return self.curve.solve(piece.first + _first_above(heights, piece.direction * y) - 1, y)

    def _gives(self, u: Array, y: Array) -> Mask:
        """False where the curve is so steep that it leaps past y between one float and the next."""
        missed, size = np.abs(self.curve.function(u) - y), self.landscape.size
        gives = missed <= _CLOSE_ENOUGH * np.maximum(size, np.abs(y))
        if not gives.all():
            u = u[~gives]
            float_step = _STEEPEST * size * np.spacing(np.abs(u)) / self.landscape.width
            gives[~gives] = missed[~gives] <= np.fmax(float_step, self.half_width(u))
        return np.asarray(gives)

    def _interval_end(self, piece: Piece, y: Array, way: int) -> Array:
        """Where the band first leaves y, going left (-1) or right (1) from its root on `piece`."""
        if not self.noise_is_known:
            return np.full(y.size, np.nan)
        entry, far_end = (piece.first, piece.last)[::way]
        # The edge that trails the curve may pass y anywhere from the piece on. The edge that leads
        # it can come back to y only after the curve has turned.
        sign = piece.direction * way
        trailing, leading = (self.lower, self.upper) if sign > 0 else (self.upper, self.lower)
        passes = 1 + _first_above(sign * trailing.values[entry::way][1:], sign * y)
        returns = 1 + _first_above(-sign * leading.values[far_end::way][1:], -sign * y)
        returns += piece.last - piece.first

        ends = np.full(y.size, way * np.inf)
        for edge, steps, first in (
            (trailing, passes, passes < returns),
            (leading, returns, returns < passes),
        ):
            beyond = entry + way * steps[first]
            ends[first] = edge.solve(np.minimum(beyond, beyond - way), y[first])
        return ends


def _first_above(values: Array, y: Array) -> Indices:
    """The index of the first value above each y; their number if there is none."""
    record = np.maximum.accumulate(np.where(np.isnan(values), -np.inf, values))
    return np.searchsorted(record, y, side="right")
