"""How the weighing of noise and the choosing are compiled, and the arithmetic that they share."""

import hashlib
import re
from pathlib import Path
from typing import cast

import numpy as np
from numba.extending import register_jitable

from polysweep import elementary
from polysweep.arrays import Array
from polysweep.fitting.solve.kernels import lanes
from polysweep.fitting.solve.kernels.lanes import F, inline

_FITTING = Path(__file__).parents[1]
_FILES = [Path(elementary.__file__), *_FITTING.glob("noise/*.py"), *_FITTING.glob("choose/*.py")]
_COMPILED = re.compile(b"@kernel|@step|ln_of_parts")
_SOURCES = [text for text in map(Path.read_bytes, sorted(_FILES)) if _COMPILED.search(text)]
_DIGEST = hashlib.sha256(b"".join(_SOURCES)).hexdigest()
_MANTISSA_BITS = 52
_BIAS = 1023
_BITS_OF_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))
_LEAST_EXPONENT = -700.0


def kernel(function: F) -> F:
    """As in solve/, but compiled anew when these rooms change too."""
    function.__qualname__ += "_" + _DIGEST[:8]
    return lanes.kernel(function)


def step(function: F) -> F:
    """Plain Python between kernels, which a kernel may call too. It must add up nothing itself,
    as NumPy and numba add in different orders."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


_ln_of_parts = inline(elementary.ln_of_parts)
_exp_over_power = inline(elementary.exp_over_power)


@inline
def ln(x: float) -> float:
    """For a finite x above 0."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
    return _ln_of_parts(float(mantissa), float(np.int32(exponent)))


@inline
def exp(x: float) -> float:
    """For an x that does not overflow it."""
    if x < _LEAST_EXPONENT:
        return 0.0
    exponent = np.rint(x / elementary.LN2_HIGH)
    power = np.int64((int(exponent) + _BIAS) << _MANTISSA_BITS).view(np.float64)
    return float(_exp_over_power(x, exponent) * power)


@inline
def median(values: Array) -> float:
    """The upper one, by Hoare's selection, which reorders them. np.partition is slow to compile."""
    middle, low, high = values.size // 2, 0, values.size - 1
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while pivot < values[right]:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if middle < left else high
    return float(values[middle])


@kernel
def product(left: Array, right: Array) -> Array:
    """left @ right, summed in order. A BLAS's order depends on the processor."""
    result = np.zeros((left.shape[0], right.shape[1]))
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            factor = left[i, k]
            if factor:
                for j in range(right.shape[1]):
                    result[i, j] += factor * right[k, j]
    return result
