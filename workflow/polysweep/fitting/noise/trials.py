"""A trial fit of every degree under each kind of noise, and how well each explains the rows.

A fit has p terms. A deviance is -2 ln likelihood, up to a constant.
"""

from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise.compiled import exp, kernel, ln, product, step
from polysweep.fitting.noise.kinds import Kinds
from polysweep.fitting.noise.levels import Levels
from polysweep.fitting.noise.whitening import coefficients, factorise
from polysweep.fitting.solve.kernels.lanes import inline

DOUBT = 7.0  # The deviance that it costs to suppose that the stated σ are off by a factor.


class Trials(NamedTuple):
    """The sums of squares are those of whitened heights."""

    kinds: Kinds
    price: Array  # ln det of the covariance, less twice ln of the kind's odds
    within: Array  # The sum of squares of the rows about their levels' means,
    between: Array  # and, as [kind, p - 1], that of those means about the fit.
    ln_squares: Array  # [kind, p - 1], of both together
    volume: Array  # [kind, p - 1]: ln det of the normal matrix


@step
def triangles_of(levels: Levels, columns: Array, kinds: Kinds) -> tuple[Array, Array]:
    return factorise(columns, levels.counts, levels.mass, kinds.variance, kinds.common, kinds.rho)


@step
def try_kinds(levels: Levels, columns: Array, kinds: Kinds) -> Trials:
    triangles, ln_determinants = triangles_of(levels, columns, kinds)
    return Trials(kinds, *sum_up(levels, kinds, triangles, ln_determinants))


@kernel
def sum_up(
    levels: Levels, kinds: Kinds, triangles: Array, ln_determinants: Array
) -> tuple[Array, Array, Array, Array, Array]:
    count, most, size = len(triangles), triangles.shape[1] - 1, levels.x.size
    price, within = np.empty(count), np.zeros(count)
    between, squares, volume = (
        np.empty((count, most)),
        np.empty((count, most)),
        np.empty((count, most)),
    )
    ln_variance = _ln_of_each(kinds.variance)
    for kind in range(count):
        price[kind] = ln_determinants[kind] - 2 * ln(kinds.odds[kind])
        for level in range(size):
            price[kind] += levels.counts[level] * ln_variance[kind, level]
        if levels.rows > size:
            own = 1 - kinds.common[kind]
            price[kind] += (levels.rows - size) * ln(own)
            for level in range(size):
                within[kind] += levels.within[level] / (kinds.variance[kind, level] * own)
        left_over = 0.0
        for k in range(most - 1, -1, -1):
            left_over += triangles[kind, k + 1, most] * triangles[kind, k + 1, most]
            between[kind, k], squares[kind, k] = left_over, left_over + within[kind]
            volume[kind, k] = triangles[kind, k, k] * triangles[kind, k, k]
    volume = _ln_of_each(volume)
    for kind in range(count):
        for k in range(1, most):
            volume[kind, k] += volume[kind, k - 1]
    return price, within, between, _ln_of_each(squares), volume


@inline
def _ln_of_each(values: Array) -> Array:
    flat, result = values.reshape(values.size), np.empty(values.size)
    for i in range(flat.size):
        result[i] = ln(flat[i])
    return result.reshape(values.shape)


@kernel
def _stacked(a: Array, b: Array) -> Array:
    both = np.empty((len(a) + len(b), *a.shape[1:]))
    flat, first, second = both.reshape(both.size), a.reshape(a.size), b.reshape(b.size)
    for i in range(a.size):
        flat[i] = first[i]
    for i in range(b.size):
        flat[a.size + i] = second[i]
    return both


@step
def both_kinds(a: Kinds, b: Kinds) -> Kinds:
    return Kinds(
        _stacked(a.variance, b.variance),
        _stacked(a.common, b.common),
        _stacked(a.rho, b.rho),
        _stacked(a.odds, b.odds),
    )


@step
def both(a: Trials, b: Trials) -> Trials:
    return Trials(
        both_kinds(a.kinds, b.kinds),
        _stacked(a.price, b.price),
        _stacked(a.within, b.within),
        _stacked(a.between, b.between),
        _stacked(a.ln_squares, b.ln_squares),
        _stacked(a.volume, b.volume),
    )


@step
def curve_under(levels: Levels, columns: Array, variance: Array, terms: int) -> Array:
    """The coefficients, as one row, of the fit that takes the noise as independent."""
    kind = Kinds(variance.reshape(1, variance.size), np.zeros(1), np.zeros(1), np.ones(1))
    return coefficients(triangles_of(levels, columns, kind)[0][0], terms)


@step
def heights_under(levels: Levels, columns: Array, variance: Array, terms: int) -> Array:
    return np.asarray(product(curve_under(levels, columns, variance, terms), columns)[0])


@inline
def rescaled(ln_squares: float, dof: float, stated: float) -> float:
    """The deviance of supposing that the `stated` variance is off by a factor."""
    return dof * (ln_squares - ln(dof * stated) + 1) + DOUBT


@inline
def deviance(trials: Trials, kind: int, terms: int, dof: float, stated: float) -> float:
    """At the likeliest scale of the noise or, if a variance is `stated`, at that one if it can."""
    ln_squares = trials.ln_squares[kind, terms - 1]
    if not stated:
        return float(dof * ln_squares)
    squares = trials.between[kind, terms - 1] + trials.within[kind]
    return float(min(squares / stated, rescaled(ln_squares, dof, stated)))


@inline
def to_chances(deviances: Array) -> None:
    least, total = np.inf, 0.0
    for value in deviances:
        least = min(least, value)
    for i in range(deviances.size):
        deviances[i] = exp((least - deviances[i]) / 2)
        total += deviances[i]
    for i in range(deviances.size):
        deviances[i] /= total


@kernel
def chances_of_kinds(trials: Trials, rows: int, terms: int, stated: float) -> Array:
    """By the restricted likelihood, which allows for the noise that a fit takes up."""
    chances = np.empty(trials.price.size)
    for kind in range(chances.size):
        misfit = deviance(trials, kind, terms, max(rows - terms, 1), stated)
        chances[kind] = misfit + trials.price[kind] + trials.volume[kind, terms - 1]
    to_chances(chances)
    return chances


@inline
def term_price(rows: float, terms: int, price: float) -> float:
    """The second part, as in the corrected AIC, keeps a fit from using up its rows."""
    return price * terms + terms * (terms + 1) / max(rows - terms - 1, 0.5)
