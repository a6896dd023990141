"""Synthetic data: a true function on [0, 1], plus Gaussian noise from a seeded stream."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from polysweep.arrays import Array
from polysweep.data.store import Sample
from polysweep.digits import mp
from polysweep.study.settings import GeneratorSettings, ReplicateSettings

CURVE_POINTS = 401  # in a curve that is drawn
_MODULUS = 2**31 - 1
_MULTIPLIER = 16807
# NumPy takes its normals beyond this from libm, whose last bit depends on the processor.
_TAIL = 3.6
_TAIL_STEPS = 2**30
_TEST_STREAM, _REPLICATE_STREAM = 1, 2


def book_normals(seed: int) -> Iterator[float]:
    """Park and Miller's generator through the polar method, with the second variate discarded."""
    state = seed

    def uniform() -> float:
        nonlocal state
        state = _MULTIPLIER * state % _MODULUS
        return 2 * state / _MODULUS - 1

    while True:
        u, v = uniform(), uniform()
        if (r := u * u + v * v) < 1:
            yield float(u * mp().sqrt(-2 * mp().log(r) / r))


def numpy_normals(seed: list[int], shape: int | tuple[int, int]) -> Array:
    z = np.random.default_rng(seed).standard_normal(shape)
    return np.where(np.abs(z) > _TAIL, np.round(z * _TAIL_STEPS) / _TAIL_STEPS, z)


def true_values(function: str | tuple[float, ...], x: Array) -> Array:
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


def true_curve(generator: GeneratorSettings) -> Sample:
    """The true function, finely enough to draw."""
    x = np.linspace(0, 1, CURVE_POINTS)
    return Sample(x, true_values(generator.function, x))


def _noiseless(generator: GeneratorSettings, size: int) -> Sample:
    x = np.linspace(0, 1, size) if generator.x == "linspace" else np.arange(size) / size
    return Sample(x, true_values(generator.function, x))


def _noisy(generator: GeneratorSettings, normals: Array) -> Sample:
    truth = _noiseless(generator, normals.shape[-1])
    return Sample(truth.x, truth.t + generator.noise * normals)


def generate(generator: GeneratorSettings) -> dict[str, Sample]:
    """A study's data sets, by name. None depends on which larger or smaller ones are drawn."""
    sizes, seed = generator.sizes, generator.seed
    if generator.random == "book":
        test = slice(sizes[0], sizes[0] + generator.test_size)
        stream = np.array(list(islice(book_normals(seed), max(*sizes, test.stop))))
        draws = [stream[:size] for size in sizes]
        draws.append(stream[test])
    else:
        draws = [numpy_normals([seed], size) for size in sizes]
        draws.append(numpy_normals([seed, _TEST_STREAM], generator.test_size))
    samples = (_noisy(generator, normals) for normals in draws)
    return dict(zip(generator.datasets, samples, strict=True))


@dataclass(frozen=True)
class Replicates:
    """Many data sets of each size, with the same x and fresh noise."""

    by_size: dict[int, Sample]  # Each t is [data set, row]. The sizes ascend.
    main_size: int
    truth: Sample  # at the x of the test set
    noise: float


def draw_replicates(generator: GeneratorSettings, replicates: ReplicateSettings) -> Replicates:
    """These always come from NumPy's stream."""
    by_size = {}
    for size in sorted({*generator.sizes, *replicates.sizes}):
        seed = [generator.seed, _REPLICATE_STREAM, size]
        by_size[size] = _noisy(generator, numpy_normals(seed, (replicates.count, size)))
    truth = _noiseless(generator, generator.test_size)
    return Replicates(by_size, generator.sizes[0], truth, generator.noise)
