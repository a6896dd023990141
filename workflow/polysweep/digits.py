"""Functions whose last bit no processor may change, and arithmetic in many decimal digits."""

import decimal
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polysweep.arrays import Array
from polysweep.errors import InputError

Decimals: TypeAlias = NDArray[Any]  # of Decimal or int

_BEYOND_FLOAT_BITS = 120  # So many that rounding to a float gives the nearest one.
_BEYOND_FLOAT_DIGITS = 30
_HIGHEST_LEVEL = 1 - 1e-12
_MOST_NEWTON_STEPS = 200
_SETTLED = 1e-12  # After a Newton step this small, the error is about its square.


def precision(digits: int) -> AbstractContextManager[decimal.Context]:
    """A context that owes nothing to the caller's, and in which nothing overflows."""
    return decimal.localcontext(
        decimal.Context(
            digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[]
        )
    )


def decimals(values: ArrayLike) -> Decimals:
    """Floats as they are, to the last bit."""
    return np.asarray(_to_decimal(values), dtype=object)


_to_decimal = np.frompyfunc(decimal.Decimal.from_float, 1, 1)


def floats(values: Decimals) -> Array:
    return np.asarray(values, dtype=object).astype(np.float64)


@cache
def mp() -> Any:
    """A private mpmath context, so that a caller's `mp.dps` is neither used nor changed."""
    import mpmath

    context = mpmath.MPContext()
    context.prec = _BEYOND_FLOAT_BITS
    return context


def exp(values: Iterable[float]) -> Array:
    with precision(_BEYOND_FLOAT_DIGITS):
        return np.array([float(decimal.Decimal(float(value)).exp()) for value in values])


def ln(values: ArrayLike) -> Array:
    """Correctly rounded, and slow: see `elementary` for many values. -inf at 0, NaN at NaN."""
    array = np.asarray(values, dtype=np.float64)
    logs = [float(mp().log(value)) for value in array.ravel().tolist()]
    return np.array(logs).reshape(array.shape)


@cache
def quantile(level: float, dof: float) -> float:
    """The q with P(|T| <= q) = level, for Student's T. At infinite `dof`, T is normal."""
    if not 0 < level <= _HIGHEST_LEVEL:
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level}.")
    if not dof > 0:
        return float("nan")
    m = mp()
    q = m.sqrt(2) * m.erfinv(level)
    if dof == float("inf"):
        return float(q)
    n = m.mpf(float(dof))
    peak = 2 / (m.sqrt(n) * m.beta(0.5, n / 2))
    for _ in range(_MOST_NEWTON_STEPS):  # Newton's steps rise to the root, as P is concave in q.
        inside = m.betainc(0.5, n / 2, 0, q * q / (n + q * q), regularized=True)
        step = (level - inside) / (peak * (1 + q * q / n) ** (-(n + 1) / 2))
        q += step
        if abs(step) < q * _SETTLED:
            break
    return float(q)
