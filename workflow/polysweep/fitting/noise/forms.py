"""Which nested form a fitted polynomial is kept in. See model/nested.py."""

import math
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, decimals, floats, precision
from polysweep.errors import InputError
from polysweep.fitting.model.nested import Nested, divide_out
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.fitting.solve.kernels.columns import leja

About = Callable[[list[float]], Array]  # from centres to the coefficients [polynomial, i]

_PLAIN_GROWTH = 30  # How far the terms of a form may exceed its values: with no centre,
_CENTRED_GROWTH = 1000  # and with one.
_NEAR_ZERO = 0.1  # A range is tried without a centre if it comes this near 0, for its width.
_TRUE_ZERO = 1e-24  # A term this much smaller than the rest is rounding.
_EVEN_STEPS = np.linspace(0, 1, 257)


def from_basis(basis: Basis, polynomials: Decimals, digits: int) -> About:
    """For `polynomials` [polynomial, k] in `basis`. Through the origin the first centre is 0."""

    def about(centres: list[float]) -> Array:
        shift = int(basis.origin)
        size, result = polynomials.shape[-1] - shift, np.zeros(polynomials.shape)
        if size:
            with precision(digits):
                offset, gain = basis.line()
                in_u = polynomials[..., shift:].dot(chebyshev_table(size))
                nested = divide_out(in_u, offset + gain * decimals(centres[shift:]))
                result[..., shift:] = floats(nested * gain ** np.arange(size, dtype=object))
        return result

    return about


def even_centres(basis: Basis, count: int) -> list[float]:
    """Leja's points of the whole range, which serve if the rows have no wide gaps."""
    x = basis.low + (basis.high - basis.low) * _EVEN_STEPS
    centres: list[float] = leja(x, count, basis.origin).tolist()
    return centres


def _middle(low: float, high: float) -> float:
    """A round number near the middle of a range."""
    with precision(60):
        half = (Decimal(high) - Decimal(low)) / 2
        return float(round(Decimal(low) + half, 1 - half.adjusted())) + 0.0


def stable_form(
    basis: Basis, about: About, weights: Array, top: float, leja_centres: list[float]
) -> Nested:
    """The simplest form whose terms are not much larger than `top`, the size of its values."""
    low, high = basis.low, basis.high
    trials = [(_middle(low, high), _CENTRED_GROWTH)]
    if max(low, -high) <= (high - low) * _NEAR_ZERO:
        trials.insert(0, (0.0, _PLAIN_GROWTH))
    for centre, growth in trials:
        centres = [0.0 if basis.origin and not k else centre for k in range(len(weights) - 1)]
        coefficients = about(centres)[0]
        reaches = [max(high - z, z - low) for z in centres]
        terms = [math.prod(reaches[:i], start=abs(c)) for i, c in enumerate(coefficients.tolist())]
        if (total := sum(terms)) <= growth * top:
            coefficients[np.less(terms, _TRUE_ZERO * total) if centre else weights == 0] = 0.0
            break
    else:
        centres = leja_centres
        coefficients = about(centres)[0]
    if not np.isfinite(coefficients).all():
        raise InputError(
            "This curve overflows float64. Give x in other units, or lower the degree."
        )
    return Nested(tuple(centres), tuple(coefficients.tolist()))


def band_form(about: About, centres: list[float]) -> tuple[Nested, ...]:
    """Polynomials of degree 0, 1, 2 and so on, all about the same centres."""
    return tuple(
        Nested(tuple(centres[:degree]), tuple(coefficients[: degree + 1]))
        for degree, coefficients in enumerate(about(centres).tolist())
    )
