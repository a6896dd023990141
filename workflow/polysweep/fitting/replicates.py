"""Bias and variance (equations 3.45 to 3.47) of every (M, λ), from many data sets on the same x.

A fit is linear in t. The mean of the fits is therefore the fit of the mean t, and their variance
depends only on the scatter matrix of the data sets, which N rotated ones reproduce exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, as_numbers, require_finite
from polysweep.errors import InputError
from polysweep.fitting.api import sweep

_ROTATE_UP_TO = 200  # rows; beyond, rotating costs more than the fits it saves


class BiasVariance(NamedTuple):
    """Each is [degree, lambda]. Add the noise's variance to both for the expected test error."""

    bias2: Array
    variance: Array


def _rotate(deviations: Array) -> Array:
    """R of a QR factorisation, by Gram-Schmidt. LAPACK's bits would depend on the processor."""
    columns = np.array(deviations.T, order="C")
    triangle = np.zeros((len(columns), len(columns)))
    for k, column in enumerate(columns):
        if norm := np.sqrt((column * column).sum()):
            direction = column / norm
            triangle[k, k:] = (columns[k:] * direction).sum(axis=1)
            columns[k:] -= triangle[k, k:, None] * direction
    return triangle


def bias_variance(
    x: ArrayLike,
    replicates: ArrayLike,
    degrees: ArrayLike,
    lambdas: ArrayLike,
    truth: tuple[ArrayLike, ArrayLike],
    **options: Any,
) -> BiasVariance:
    """`replicates` is t as [data set, row]. `truth` is (x, h(x)) where the errors are averaged."""
    t = as_numbers("replicates", replicates)
    if t.ndim != 2 or len(t) < 2:
        raise InputError("replicates must have a row of t for each of at least two data sets.")
    require_finite("replicates", t)
    mean = t.mean(axis=0)
    bias = sweep(x, mean, degrees, lambdas, test=truth, **options).test_rms
    deviations = t - mean
    if t.shape[1] < min(len(t), _ROTATE_UP_TO):
        deviations = _rotate(deviations)
    zero, total = (truth[0], np.zeros(np.shape(truth[0]))), np.zeros(bias.shape)
    for deviation in deviations:
        total += np.square(sweep(x, deviation, degrees, lambdas, test=zero, **options).test_rms)
    return BiasVariance(bias * bias, total / len(t))
