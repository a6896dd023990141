"""The form in which a fitted polynomial is stored, evaluated and exported.

    c_0 + (x - z_0) (c_1 + (x - z_1) (c_2 + ...))

With every z at zero this is Horner's rule on the weights, which cancel for years or timestamps.
With every z at the middle of the data it is centred. High degrees, clusters and far outliers cancel
even then, and take Newton's form: the z are data points in Leja's order, which float64 survives.
"""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, decimals, floats
from polysweep.errors import InputError
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.threads import in_parallel

_CHUNK = 1 << 15  # Points evaluated together, so that they stay in the cache.


@dataclass(frozen=True)
class Nested:
    centres: tuple[float, ...]
    coefficients: tuple[float, ...]

    def __call__(self, x: Array) -> Array:
        points, values = x.reshape(-1), np.empty(x.size)

        def evaluate(start: int) -> None:
            part, y = points[start : start + _CHUNK], values[start : start + _CHUNK]
            y[:], centre, distance = self.coefficients[-1], 0.0, part
            with np.errstate(over="ignore", invalid="ignore"):
                for z, c in zip(self.centres[::-1], self.coefficients[-2::-1], strict=True):
                    if z != centre:
                        centre, distance = z, part - z
                    y *= distance
                    y += c

        starts = range(0, x.size, _CHUNK)
        list(map(evaluate, starts) if len(starts) < 4 else in_parallel(evaluate, starts))
        return values.reshape(x.shape)

    def powers(self) -> Decimals:
        """The coefficients of x^i, in the current precision."""
        powers, shifts = decimals(self.coefficients), -decimals(self.centres)
        for k in reversed(range(len(shifts))):
            powers[k:-1] += shifts[k] * powers[k + 1 :]
        return powers


def divide_out(powers: Decimals, centres: Decimals) -> Decimals:
    """From coefficients of powers, along the last axis, to those of the nested form."""
    nested = list(powers.T)
    for k, centre in enumerate(centres):
        for i in reversed(range(k, len(nested) - 1)):
            nested[i] = nested[i] + centre * nested[i + 1]
    return np.array(nested, dtype=object).T


def from_basis(basis: Basis, polynomials: Decimals, centres: list[float]) -> Decimals:
    """Nested coefficients, along the last axis, from those in `basis`, in the current precision.

    Through the origin the first centre must be zero.
    """
    shift, (offset, gain) = int(basis.origin), basis.line()
    size = polynomials.shape[-1] - shift
    result = polynomials * 0
    if size:
        in_u = polynomials[..., shift:].dot(chebyshev_table(size))
        nested = divide_out(in_u, offset + gain * decimals(centres[shift:]))
        result[..., shift:] = nested * gain ** np.arange(size, dtype=object)
    return result


def middle(low: float, high: float) -> float:
    """A round number near the middle of a range."""
    half = (Decimal(high) - Decimal(low)) / 2
    return float(round(Decimal(low) + half, 1 - half.adjusted())) + 0.0


def leja(x: Array, count: int, origin: bool) -> list[float]:
    """Points of x, each as far as can be from those before it, by the product of distances."""
    x = np.unique(x)
    chosen, distance = [], np.ones(x.size)
    for k in range(count):
        chosen.append(0.0 if origin and not k else float(x[np.argmax(distance)]))
        distance *= np.abs(x - chosen[-1])
        distance /= distance.max() or 1.0
    return chosen


def stable_form(basis: Basis, a: Decimals, weights: Array, top: float, some_x: Array) -> Nested:
    """The simplest form whose terms are not much larger than `top`, the size of its values."""
    degree, shift, low, high = len(a) - 1, int(basis.origin), basis.low, basis.high
    trials = [(middle(low, high), 1000)]
    if max(low, -high) <= (high - low) / 10:
        trials.insert(0, (0.0, 30))
    for centre, growth in trials:
        centres = ([0.0] * shift + [centre] * degree)[:degree]
        nested = from_basis(basis, a, centres)
        terms = abs(nested) * np.cumprod(
            decimals([1.0] + [max(high - z, z - low) for z in centres])
        )
        if terms.sum() <= growth * Decimal(top):
            nested[terms * 10**24 < terms.sum() if centre else weights == 0] = 0  # true zeros
            break
    else:
        centres = leja(some_x, degree, basis.origin)
        nested = from_basis(basis, a, centres)
    coefficients = floats(nested)
    if not np.isfinite(coefficients).all():
        raise InputError(
            "This curve overflows float64. Give x in other units, or lower the degree."
        )
    return Nested(tuple(centres), tuple(coefficients.tolist()))
