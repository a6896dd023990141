"""The sums of exercise 1.1 with no rounding at all, in long whole numbers.

A number is a row of limbs in base 2^24, the lowest first, each a float64 of either sign and at most
about 2^23 in size. Their products, and sums of a hundred of those, are exact in float64.
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels.lanes import (
    WIDTH,
    Lanes,
    fma,
    inline,
    kernel,
    live,
    load,
    splat,
    store,
    take,
)

LIMB_BITS = 24
_BASE = 2.0**LIMB_BITS
_ROUNDER = 1.5 * 2.0**52  # Adding this and taking it away rounds to a whole number.
_STEPS = 8  # Lanes of rows worked on together, which hides the latency of the carries.
_CARRY_LIMBS = 2  # What summing over the rows can add to a number's length.
_X, _T, _F, _WEIGHT, _TERM, _NEXT_TERM = range(6)  # the numbers that each row has


@inline
def _limbs(bits: int) -> int:
    """How many hold a number below 2^bits, with a sign and a bit to spare."""
    return (bits + 1) // LIMB_BITS + 1


@inline
def _nearest(value: Lanes, place: float) -> Lanes:
    """The nearest multiple of a power of two."""
    return (value + _ROUNDER * place) - _ROUNDER * place


@inline
def _spell(numbers: Array, slot: int, step: int, top: Lanes, divisor: Lanes, places: Array) -> None:
    """The limbs of top / divisor, by long division. `places` are what the limbs count."""
    for limb in range(places.size - 1, -1, -1):
        part = _nearest(top / divisor, places[limb])
        top = fma(-part, divisor, top)
        store(numbers, (slot, limb, step, 0), part / places[limb])


@inline
def _multiply(
    numbers: Array, into: int, a: tuple[int, int], b: tuple[int, int], total: Array
) -> tuple[int, int]:
    """Each number is (slot, bits). Puts a b in slot `into`, and adds it to `total`."""
    a_limbs, b_limbs, limbs = _limbs(a[1]), _limbs(b[1]), _limbs(a[1] + b[1])
    for step in range(_STEPS):
        store(numbers, (into, 0, step, 0), splat(0.0))
    for limb in range(limbs):
        first, stop = max(0, limb + 1 - a_limbs), min(limb + 1, b_limbs)
        summed = load(total, (limb, 0))
        for step in range(0, _STEPS, 2):  # The carries wait in the limb that they go to.
            one, two = (
                load(numbers, (into, limb, step, 0)),
                load(numbers, (into, limb, step + 1, 0)),
            )
            for i in range(first, stop):
                left, right = numbers[a[0], limb - i], numbers[b[0], i]
                one = fma(load(left, (step, 0)), load(right, (step, 0)), one)
                two = fma(load(left, (step + 1, 0)), load(right, (step + 1, 0)), two)
            one, two = (
                _carry(numbers, into, limb, step, one),
                _carry(numbers, into, limb, step + 1, two),
            )
            summed = summed + (one + two)
        store(total, (limb, 0), summed)
    return into, a[1] + b[1]


@inline
def _carry(numbers: Array, slot: int, limb: int, step: int, value: Lanes) -> Lanes:
    excess = _nearest(value, _BASE)
    store(numbers, (slot, limb, step, 0), value - excess)
    store(numbers, (slot, limb + 1, step, 0), excess * (1 / _BASE))
    return value - excess


@inline
def _to_bytes(totals: Array) -> np.ndarray:
    """Each total as a little-endian integer in two's complement."""
    per_limb = LIMB_BITS // 8
    spelt = np.empty((totals.shape[0], totals.shape[1] * per_limb), np.uint8)
    for k in range(totals.shape[0]):
        rest = 0
        for limb in range(totals.shape[1]):
            for lane in range(WIDTH):
                rest += int(totals[k, limb, lane])
            for byte in range(per_limb):
                spelt[k, limb * per_limb + byte] = rest & 0xFF
                rest >>= 8
    return spelt


@inline
def _places(lowest: float, bits: int) -> Array:
    places = np.empty(_limbs(bits))
    for limb in range(places.size):
        places[limb] = places[limb - 1] * _BASE if limb else lowest
    return places


@kernel
def power_sums(
    x: Array,
    t: Array,
    sigma: Array,
    unit: float,
    lowest: tuple[float, float, float],
    bits: tuple[int, int, int],
    plain: int,
    mixed: int,
) -> np.ndarray:
    """The bytes of Σ f² x^k for k < `plain`, then Σ f² t x^k for k < `mixed`, then Σ f² t².

    x, t and f = unit/σ are whole numbers of their `lowest` places, and have so many `bits`.
    """
    x_bits, t_bits, f_bits = bits
    longest = _limbs(2 * f_bits + 2 * t_bits + plain * x_bits) + _CARRY_LIMBS
    numbers = np.zeros((_NEXT_TERM + 1, longest, _STEPS, WIDTH))
    totals = np.zeros((plain + mixed + 1, longest, WIDTH))
    x_places, t_places = _places(lowest[0], x_bits), _places(lowest[1], t_bits)
    f_places, one = _places(lowest[2], f_bits), splat(1.0)
    for first in range(0, x.size, _STEPS * WIDTH):
        for step in range(_STEPS):
            row = first + step * WIDTH
            divisor = take(sigma, row, x.size) / unit if sigma.size else one
            _spell(numbers, _X, step, take(x, row, x.size), one, x_places)
            _spell(numbers, _T, step, take(t, row, x.size), one, t_places)
            _spell(numbers, _F, step, live(row, x.size), divisor, f_places)
        weight = term = (_F, f_bits)
        for k in range(plain + mixed):
            into = _NEXT_TERM if term[0] == _TERM else _TERM
            if k == 0:
                into, factor = _WEIGHT, term
            elif k == plain:
                term, factor = weight, (_T, t_bits)
            else:
                factor = (_X, x_bits)
            term = _multiply(numbers, into, term, factor, totals[k])
            if k == 0:
                weight = term
            elif k == plain:  # f has served, so its slot is free.
                _multiply(numbers, _F, term, factor, totals[-1])
    return _to_bytes(totals)
