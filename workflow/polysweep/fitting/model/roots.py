"""Where a function of one variable reaches given values, for many values at once."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.digits import Decimals, decimals, precision
from polysweep.fitting.model.nested import Nested

Function: TypeAlias = Callable[[Array], Array]

ROUNDING = 2.0**-48  # of a float64 result, over the size of the terms that it was summed from
_SECANT_STEPS = 12  # Three usually do. What is left after these is bisected.
_MAGNITUDE_BITS = np.int64(2**63 - 1)


def _rank(values: Array) -> Indices:
    """Whole numbers that count the floats in order."""
    bits = values.view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE_BITS), bits)


def _ranked(rank: Indices) -> Array:
    return np.asarray(np.copysign(np.abs(rank).view(np.float64), rank))


def bisect(holds: Callable[[Array], Mask], inside: Array, outside: Array) -> tuple[Array, Array]:
    """Neighbouring floats between the two, at the first of which `holds` and at the second not."""
    a, b = _rank(inside), _rank(outside)
    for _ in range(64):
        half = (a >> 1) + (b >> 1) + (a & b & 1)  # (a + b) // 2, which could overflow
        good = holds(_ranked(half))
        a, b = np.where(good, half, a), np.where(good, b, half)
    return _ranked(a), _ranked(b)


def turning_points(curve: Nested, low: float, high: float) -> Array:
    """The ends of the pieces on which the curve is monotone.

    Each derivative has at most one root between two roots of the next.
    """
    edges = np.array([low, high])
    with precision(curve.exact_digits):
        derivatives = [curve.powers()]
        while len(last := derivatives[-1]) > 2:
            derivatives.append(last[1:] * np.arange(1, len(last), dtype=object))
        for powers in reversed(derivatives[1:]):
            edges = np.union1d([low, high], _sign_changes(powers, edges))
    return edges


def _sign_changes(powers: Decimals, edges: Array) -> Array:
    def positive(u: Array) -> Mask:
        return np.asarray(np.polyval(powers[::-1], decimals(u)) > 0, dtype=bool)

    sign = positive(edges)
    crosses = sign[:-1] != sign[1:]
    left, right, falls = edges[:-1][crosses], edges[1:][crosses], sign[:-1][crosses]
    if not left.size:
        return np.empty(0)
    return bisect(positive, np.where(falls, left, right), np.where(falls, right, left))[0]


class Tabulated:
    """A function with its values at close nodes, which bracket each root and start it off well.

    Cell j lies between nodes j and j + 1. `sizes` are those of the terms of each value.
    """

    def __init__(self, function: Function, nodes: Array, sizes: Array):
        self.function, self.nodes, self.values = function, nodes, function(nodes)
        self._run = np.diff(nodes) / np.diff(self.values)  # one over each cell's slope
        sizes = np.maximum(sizes, np.abs(self.values))
        float_step = np.spacing(np.maximum(np.abs(nodes[:-1]), np.abs(nodes[1:])))
        near = ROUNDING * np.minimum(sizes[:-1], sizes[1:]) + float_step / np.abs(self._run)
        # A cell that is flat, or in which the function overflows, is left to bisection.
        self._near = np.where(np.isfinite(near + self._run), near, np.nan)

    def solve(self, cells: Indices, y: Array) -> Array:
        """The u in each cell at which the function is y. No result depends on the others."""
        found, waiting = np.empty(y.size), np.arange(y.size)
        before, missed_before = self.nodes[cells], self.values[cells] - y
        u = before - missed_before * self._run[cells]
        for _ in range(_SECANT_STEPS):
            u = self._within(cells, u)
            missed = self.function(u) - y
            done = np.abs(missed) <= self._near[cells]
            if done.any():
                # One more step needs no evaluation, and lands on a round answer if there is one.
                found[waiting] = self._within(cells, u - missed * self._run[cells])
                rest = np.flatnonzero(~done)
                waiting, cells, y = waiting[rest], cells[rest], y[rest]
                u, missed = u[rest], missed[rest]
                before, missed_before = before[rest], missed_before[rest]
            if not waiting.size:
                return found
            step = missed * ((u - before) / (missed - missed_before))
            before, missed_before, u = u, missed, u - step
        found[waiting] = self._bisected(cells, y)
        return found

    def _within(self, cells: Indices, u: Array) -> Array:
        return np.minimum(np.maximum(u, self.nodes[cells]), self.nodes[1:][cells])

    def _bisected(self, cells: Indices, y: Array) -> Array:
        rises = np.sign(self.values[cells + 1] - self.values[cells])
        a, b = bisect(
            lambda u: rises * (self.function(u) - y) <= 0, self.nodes[cells], self.nodes[cells + 1]
        )
        return np.where(np.abs(self.function(b) - y) < np.abs(self.function(a) - y), b, a)
