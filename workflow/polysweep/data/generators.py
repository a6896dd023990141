"""Synthetic data: a true function on [0, 1], plus Gaussian noise from a seeded stream."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from polysweep.arrays import Array
from polysweep.data.store import Sample
from polysweep.digits import mp
from polysweep.errors import InputError
from polysweep.study.settings import MAX_SAMPLE, GeneratorSettings, ReplicateSettings

CURVE_POINTS = 401  # in a curve that is drawn
_MODULUS = 2**31 - 1
_MULTIPLIER = 16807
# NumPy takes its normals beyond this from libm, whose last bit depends on the processor.
_TAIL = 3.6
_TAIL_STEPS = 2**30
_TEST_STREAM, _REPLICATE_STREAM, _X_STREAM, _TEST_X_STREAM = 1, 2, 3, 4


def _polar_pairs(uniform: Callable[[], float]) -> Iterator[tuple[float, float]]:
    """Marsaglia's polar method: two normals from two uniforms on (-1, 1)."""
    while True:
        u, v = uniform(), uniform()
        if 0 < (r := u * u + v * v) < 1:
            factor = mp().sqrt(-2 * mp().log(r) / r)
            yield float(u * factor), float(v * factor)


def book_normals(seed: int) -> Iterator[float]:
    """Park and Miller's generator, with the second normal of each pair discarded."""
    state = seed

    def uniform() -> float:
        nonlocal state
        state = _MULTIPLIER * state % _MODULUS
        return 2 * state / _MODULUS - 1

    return (first for first, _ in _polar_pairs(uniform))


def legacy_normals(seed: int) -> Iterator[float]:
    """`RandomState(seed).randn`, but with a logarithm that is the same on every processor."""
    state = np.random.RandomState(seed)
    for first, second in _polar_pairs(lambda: 2 * state.random_sample() - 1):
        yield from (second, first)


_STREAMS = {"book": book_normals, "legacy": legacy_normals}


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


def _noiseless(generator: GeneratorSettings, size: int, x_stream: int = _X_STREAM) -> Sample:
    if generator.x == "uniform":
        x = np.random.default_rng([generator.seed, x_stream]).random(size)
    else:
        x = np.linspace(0, 1, size) if generator.x == "linspace" else np.arange(size) / size
    return Sample(x, true_values(generator.function, x))


def _noisy(generator: GeneratorSettings, normals: Array, x_stream: int = _X_STREAM) -> Sample:
    truth = _noiseless(generator, normals.shape[-1], x_stream)
    return Sample(truth.x, truth.t + generator.noise * normals)


def generate(generator: GeneratorSettings) -> dict[str, Sample]:
    """A study's data sets, by name. None depends on which larger or smaller ones are drawn."""
    sizes, seed = generator.sizes, generator.seed
    if generator.random == "numpy":
        training = [numpy_normals([seed], size) for size in sizes]
        test = numpy_normals([seed, _TEST_STREAM], generator.test_size)
    else:
        end = sizes[0] + generator.test_size
        stream = np.array(list(islice(_STREAMS[generator.random](seed), max(*sizes, end))))
        training, test = [stream[:size] for size in sizes], stream[sizes[0] : end]
    samples = [_noisy(generator, normals) for normals in training]
    samples.append(_noisy(generator, test, _TEST_X_STREAM))
    return dict(zip(generator.datasets, samples, strict=True))


def book_data(n: int = 10, edition: int = 2006) -> tuple[Array, Array]:
    """x and t of the book's noisy sine. Ten points are those behind the edition's tables."""
    from polysweep.study import config  # A job that only generates is spared jsonschema.

    if isinstance(n, bool) or not isinstance(n, Integral) or not 1 <= n <= MAX_SAMPLE:
        raise InputError(f"n must be a whole number from 1 to {MAX_SAMPLE:,}; got {n!r}.")
    generator = config.edition(edition).generator
    assert generator
    sample = generate(replace(generator, sizes=(int(n),), test_size=1))[f"n{n}"]
    return sample.x, sample.t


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
    truth = _noiseless(generator, generator.test_size, _TEST_X_STREAM)
    return Replicates(by_size, generator.sizes[0], truth, generator.noise)
