"""The weights, against NIST's certified values and against exact arithmetic."""

import math
import re
from fractions import Fraction

import numpy as np
import oracle
import polysweep
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polysweep.data.generators import generate
from polysweep.results.model_file import to_dict
from polysweep.study.settings import GeneratorSettings

NIST = ["Norris", "Pontius", "Filip", *(f"Wampler{k}" for k in range(1, 6)), "NoInt1", "NoInt2"]
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("name", NIST)
def test_nist(reference, name):
    text = (reference / f"nist/{name}.dat").read_text()
    t, x = np.loadtxt(text.splitlines()[60:], unpack=True)
    powers, weights, errors = np.array(re.findall(r"B(\d+) +(\S+) +(\S+)\s*\n", text), float).T
    deviation = float(re.search(r"Residual\s+Standard Deviation +(\S+)", text)[1])
    first = int(powers[0])

    model = polysweep.fit(x, t, int(powers[-1]), through_origin=bool(first))

    np.testing.assert_allclose(model.weights[first:], weights, rtol=1e-13)
    rounding = 0 if deviation else 1e-15 * np.abs(t).max()
    np.testing.assert_allclose(model.standard_errors[first:], errors, rtol=1e-12, atol=rounding)
    np.testing.assert_allclose(model.residual_sd, deviation, rtol=1e-12, atol=rounding)
    assert model.uncertainty.r_squared == pytest.approx(
        float(re.search(r"R-Squared +(\S+)", text)[1]), rel=1e-12
    )


@pytest.mark.parametrize("loss", ["mean", "sum"])
def test_the_books_grid_is_within_one_ulp(loss):
    book = generate(GeneratorSettings("book", 1144108930, "sine", 0.3, "linspace", (10,), 1))["n10"]
    x, t = book.x, book.t
    lambdas = [0, *np.exp(np.linspace(-35, 0, 100))]
    grid = polysweep.sweep(x, t, range(10), lambdas, loss=loss)
    for column, lam in enumerate(lambdas):
        matrix, right = oracle.normal_equations(x, t, 9, lam, loss=loss)
        for size in range(1, 11):
            exact = oracle.solve([row[:size] for row in matrix[:size]], right[:size])
            for found, weight in zip(grid.weights[size - 1, column], exact, strict=False):
                assert abs(Fraction(found) - weight) <= math.ulp(found)
            assert not grid.weights[size - 1, column, size:].any()


def check_against_exact(x, t, degree, lam=0.0, sigma=None, origin=False, **objective):
    """True if the cell has an answer. That answer, or the refusal, must be right."""
    options = {"sigma": sigma, "through_origin": origin, **objective}
    grid = polysweep.sweep(x, t, range(degree + 1), [lam], **options)
    exact, cause = oracle.weights(x, t, degree, lam, sigma, origin, **objective), grid.causes[-1, 0]
    if cause:
        assert np.isnan(grid.weights[-1]).all()
        with pytest.raises(ValueError, match=re.escape(cause)):
            polysweep.fit(x, t, degree, lam, **options)
        if exact is None:
            assert "distinct" in cause
        else:
            assert "float64" in cause
            assert any(w and not 1e-300 < abs(w) < 1e308 for w in exact)
        return False
    assert oracle.error_in_tolerances(grid.weights[-1, 0], exact, x, t) <= 1
    values, top = [oracle.value(exact, at) for at in x], Fraction(float(np.abs(t).max()))
    for found, value in zip(grid.model(degree, lam).predict(x), values, strict=True):
        assert abs(Fraction(found) - value) <= max(top, *map(abs, values)) / 10**9
    shares = [1] * len(x) if sigma is None else [1 / Fraction(s) ** 2 for s in sigma]
    squares = sum(p * (v - Fraction(y)) ** 2 for p, v, y in zip(shares, values, t, strict=True))
    rms = math.sqrt(squares / sum(shares) / (top * top or 1)) * float(top)
    assert grid.train_rms[-1, 0] == pytest.approx(rms, rel=1e-8, abs=1e-20 * float(top))
    return True


AWKWARD = {
    "years": (np.arange(1990.0, 2025), 9),
    "timestamps": (1.7e9 + 60 * np.arange(30.0), 8),
    "nanoseconds": (1.7e18 + 1e9 * np.arange(20.0), 6),
    "log-spaced": (np.logspace(-6, 6, 25), 9),
    "far outlier": (np.append(RANDOM.random(20), 1e9), 9),
    "tight clusters": (np.repeat([1.0, 2.0, 5.0], 6) + 1e-11 * RANDOM.random(18), 7),
    "degree 30": (np.arange(40) / 32, 30),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(("lam", "penalty"), [(0, "raw"), (0.25, "raw"), (0.25, "scaled")])
def test_awkward_x_needs_no_preparation(name, lam, penalty):
    x, degree = AWKWARD[name]
    assert check_against_exact(x, np.cos(np.arange(x.size)), degree, lam, penalty=penalty)


@st.composite
def columns(draw, size):
    scale = 10.0 ** draw(st.sampled_from([0, 0, 0, 3, -8, 30, -30, 100, -100]))
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    shapes = {
        "plain": random.normal(size=size),
        "offset": 1 + random.random(size) * 10 ** random.uniform(-14, -1),
        "ties": random.integers(-2, 3, size) * 1.0,
        "clusters": random.integers(1, 4, size)
        + random.random(size) * 10 ** random.uniform(-14, -2),
        "outlier": np.append(random.random(size - 1) * 10 ** random.uniform(-15, -2), 1.0),
        "decades": np.append(10 ** random.uniform(-18, 0, size - 1), 1.0),
        "constant": np.ones(size),
    }
    return shapes[draw(st.sampled_from(list(shapes)))] * scale


@settings(max_examples=400)
@given(st.data(), st.integers(1, 12), st.integers(0, 5), st.booleans(), st.booleans())
def test_every_answer_is_right_or_refused(data, size, degree, origin, weighted):
    x, t = data.draw(columns(size)), data.draw(columns(size))
    lam = data.draw(st.sampled_from([0.0, 0.0, 1e-30, 1e-8, 1.0, 1e12]))
    sigma = 0.3 * 7.0 ** (np.arange(size) % 5) if weighted else None
    penalty, loss = data.draw(st.sampled_from([("raw", "sum"), ("raw", "mean"), ("scaled", "sum")]))
    check_against_exact(x, t, degree, lam, sigma, origin, penalty=penalty, loss=loss)


@settings(max_examples=300)
@given(st.data(), st.sampled_from([1, 3, 8, 30, 200]), st.integers(0, 6), st.booleans())
def test_the_short_cut_for_a_few_rows_changes_no_bit(data, size, degree, origin):
    def outcome(x, t):
        try:
            return to_dict(polysweep.fit(x, t, degree, through_origin=origin))
        except ValueError as error:
            return str(error)

    x, t = data.draw(columns(size)), data.draw(columns(size))
    assert outcome(x, t) == outcome(x.tolist(), t.tolist())  # Lists take the long way.


def test_x_spanning_two_hundred_decades():
    x = np.array([1e-100, 3e-100, 1.0, 2.0, 1e100])
    assert check_against_exact(x, [1.0, 2.0, 0.5, 1.0, 3.0], 3)


def test_many_rows_are_summed_without_loss():
    """Rows repeated 2^12 times have the same least-squares fit, and round alike every time."""
    x, t = RANDOM.random(40), RANDOM.normal(size=40)
    found = polysweep.fit(np.repeat(x, 4096), np.repeat(t, 4096), 12).weights
    assert found.tolist() == [float(w) for w in oracle.weights(x, t, 12)]


@pytest.mark.parametrize("stretch", [1.0, 1.3, 50.0])
def test_test_rms_inside_and_far_outside_the_training_range(stretch):
    x, t, new_t = RANDOM.random(12), RANDOM.normal(size=12), RANDOM.normal(size=12)
    grid = polysweep.sweep(x, t, range(10), [0.0], test=(x * stretch, new_t))
    for degree in (0, 1, 9):
        w = oracle.weights(x, t, degree)
        errors = [
            float(oracle.value(w, a) - Fraction(b)) for a, b in zip(x * stretch, new_t, strict=True)
        ]
        assert grid.test_rms[degree, 0] == pytest.approx(math.sqrt(np.square(errors).mean()), 1e-9)


def test_one_far_x_among_a_million_rows():
    x = np.append(np.tile(np.arange(16) / 16, 2**16), 1e9)
    t = np.append(np.tile(np.cos(np.arange(16)), 2**16), 1.0)
    grid = polysweep.sweep(x, t, [1, 9], [0.0])
    for row, degree in enumerate([1, 9]):
        exact = oracle.weights(x[-17:], t[-17:], degree, sigma=[1 / 256] * 16 + [1])
        assert oracle.error_in_tolerances(grid.weights[row, 0], exact, x[-17:], t[-17:]) <= 1
        values = [float(oracle.value(exact, at)) for at in x[-17:]]
        assert grid.model(degree).predict(x[-17:]) == pytest.approx(values, abs=1e-9)


def test_a_raw_penalty_on_timestamps_needs_no_exact_sums():
    x, t = 1.7e9 + np.arange(16.0), np.cos(np.arange(16))
    found = polysweep.fit(np.tile(x, 2**17), np.tile(t, 2**17), 6, 1.0, loss="mean").weights
    assert oracle.error_in_tolerances(found, oracle.weights(x, t, 6, 1.0, loss="mean"), x, t) <= 1
