"""Synthetic data: a true function on [0, 1], plus Gaussian noise from a seeded stream."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import mp

_MODULUS = 2**31 - 1


def book_normals(seed: int) -> Iterator[float]:
    """Park and Miller's generator through the polar method, with the second variate discarded."""
    state = seed

    def uniform() -> float:
        nonlocal state
        state = 16807 * state % _MODULUS
        return 2 * state / _MODULUS - 1

    while True:
        u, v = uniform(), uniform()
        if (r := u * u + v * v) < 1:
            yield float(u * mp().sqrt(-2 * mp().log(r) / r))


def numpy_normals(seed: list[int], shape: int | tuple[int, int]) -> Array:
    z = np.random.default_rng(seed).standard_normal(shape)
    # NumPy takes its rare tail values from libm, whose last bit depends on the processor.
    return np.where(np.abs(z) > 3.6, np.round(z * 2.0**30) / 2.0**30, z)


def true_values(function: str | list[float], x: Array) -> Array:
    """A named function, or the polynomial with the given weights, rounded once."""
    m = mp()
    named = {
        "sine": lambda x: m.sinpi(2 * x),
        "cosine": lambda x: m.cospi(2 * x),
        "exp": m.exp,
        "runge": lambda x: 1 / (1 + 25 * (2 * x - 1) ** 2),
        "step": lambda x: m.sign(x - 0.5),
    }

    def polynomial(x: Any) -> Any:
        return m.fsum(w * x**power for power, w in enumerate(function))

    h = named[function] if isinstance(function, str) else polynomial
    return np.array([float(h(m.mpf(value))) for value in x.tolist()])


@dataclass(frozen=True)
class Generator:
    """The `generator` section of a study. No set depends on which other sets are drawn."""

    random: str
    seed: int
    function: str | list[float]
    noise: float
    x: str
    sizes: list[int]
    test_size: int

    @cached_property
    def _book_stream(self) -> Array:
        count = max(*self.sizes, self.sizes[0] + self.test_size)
        return np.array(list(islice(book_normals(self.seed), count)))

    def truth(self, size: int) -> tuple[Array, Array]:
        x = np.linspace(0, 1, size) if self.x == "linspace" else np.arange(size) / size
        return x, true_values(self.function, x)

    def training(self, size: int) -> tuple[Array, Array]:
        z = self._book_stream[:size] if self.random == "book" else numpy_normals([self.seed], size)
        return self._noisy(z)

    def test(self) -> tuple[Array, Array]:
        if self.random == "book":
            return self._noisy(self._book_stream[self.sizes[0] :][: self.test_size])
        return self._noisy(numpy_normals([self.seed, 1], self.test_size))

    def replicates(self, count: int, size: int) -> tuple[Array, Array]:
        """x, and t as [data set, row]. These always come from NumPy's stream."""
        return self._noisy(numpy_normals([self.seed, 2, size], (count, size)))

    def _noisy(self, z: Array) -> tuple[Array, Array]:
        x, h = self.truth(z.shape[-1])
        return x, h + self.noise * z
