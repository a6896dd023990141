"""Scores against their definitions, and choices against what is known to be true."""

from collections import Counter

import numpy as np
import pandas as pd
import polysweep
import pytest

LAMBDAS = np.append(0, np.exp(np.linspace(-20, 4, 25)))


def study(x, t, **options):
    return polysweep.sweep(x, t, range(10), LAMBDAS, penalty="scaled", **options)


def ar1(random, size, rho):
    noise = random.normal(size=size + 100)
    for i in range(1, noise.size):
        noise[i] += rho * noise[i - 1]
    return noise[100:]


@pytest.mark.parametrize("origin", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_equal_their_definitions(origin, weighted):
    random = np.random.default_rng(0)
    x, t = 1 + random.random(15), random.normal(size=15)
    sigma = random.uniform(0.5, 2, 15) if weighted else np.ones(15)
    options = {"through_origin": origin, "sigma": sigma if weighted else None}
    grid, shares = (
        polysweep.sweep(x, t, range(5), [0, 0.01], **options),
        sigma**-2 / (sigma**-2).sum(),
    )

    def left_out(degree, lam):
        for row in range(15):
            rest = np.arange(15) != row
            model = polysweep.fit(
                x[rest], t[rest], degree, lam, sigma=sigma[rest], through_origin=origin
            )
            yield shares[row] * (model.predict(x[row]) - t[row]) ** 2

    choice = grid.choose(degree=2, validation="loo")
    best = np.array(list(left_out(2, grid.lambdas[choice.scores[2].argmin()])))
    for degree, column in np.ndindex(5, 2):
        lam, cell = grid.lambdas[column], (degree, column)
        squares = np.array(list(left_out(degree, lam)))
        assert grid.loo[cell] == pytest.approx(squares.sum(), rel=1e-9)
        if degree <= 2:
            paired = (squares - best).std(ddof=1) * np.sqrt(15)
            assert choice.errors[cell] == pytest.approx(paired, rel=1e-6, abs=1e-12)
        singular = np.linalg.svd(np.vander(x, degree + 1, True)[:, origin:] / sigma[:, None])[1]
        k = (singular**2 / (singular**2 + lam)).sum()
        mse = (shares * (grid.model(degree, lam).predict(x) - t) ** 2).sum()
        assert grid.gcv[cell] == pytest.approx(mse / (1 - k / 15) ** 2)
        assert grid.aic[cell] == pytest.approx(15 * np.log(mse) + 2 * k)
        assert grid.bic[cell] == pytest.approx(15 * np.log(mse) + np.log(15) * k)


@pytest.mark.parametrize("validation", ["blocks", "forward"])
def test_folds_equal_refitting(validation):
    x, t = np.arange(50.0), np.random.default_rng(1).normal(size=50)
    fold, errors = x // 5, []
    for k in range(10) if validation == "blocks" else range(5, 10):
        train = fold != k if validation == "blocks" else fold < k
        errors += list(
            polysweep.fit(x[train], t[train], 2, 0.1).predict(x[fold == k]) - t[fold == k]
        )
    choice = polysweep.sweep(x[::-1], t[::-1], range(3), [0, 0.1]).choose(validation=validation)
    assert (choice.method, choice.scores[2, 1]) == (
        validation,
        pytest.approx(np.mean(np.square(errors))),
    )


def test_auto(reference):
    cars = pd.read_csv(reference / "real/Auto.csv", na_values="?").dropna()
    grid = study(cars.horsepower, cars.mpg)
    assert grid.loo[1:6, 0] == pytest.approx(
        [24.23151, 19.24821, 19.33498, 19.42443, 19.03321], abs=6e-6
    )
    plain = grid.select(noise="even", degree=grid.select().degree)
    assert plain.weights == pytest.approx([56.9000997, -0.46618963, 0.0012305361], rel=2e-8)


@pytest.mark.parametrize("degree", range(6))
@pytest.mark.parametrize("start", [0.0, 2000.0])
def test_exact_data_get_their_true_degree(degree, start):
    x = np.arange(21) / 10
    model = study(start + x, np.polyval(np.linspace(1, 2, degree + 1), x)).select()
    assert (model.degree, model.lam) == (degree, 0)


@pytest.mark.parametrize("rho", [0, 0.8])
@pytest.mark.parametrize("seed", range(8))
def test_order_units_and_offsets_change_nothing(seed, rho):
    random = np.random.default_rng(seed)
    x = np.sort(random.integers(0, 90, 120)) / 9
    t, order = np.sin(x / 2) + 0.2 * ar1(random, 120, rho), random.permutation(120)
    first, second = (
        study(x, t).choose(),
        study(1000 * x[order] + 1.7e9, 3 * t[order] + 100).choose(),
    )
    assert first.model.degree == second.model.degree
    assert second.model.predict(1000 * x + 1.7e9) == pytest.approx(3 * first.model.predict(x) + 100)


@pytest.mark.parametrize("size", range(4, 11))
def test_small_calibrations(size):
    random, x = np.random.default_rng(size), np.arange(size)
    degrees = Counter(
        study(x, x + 0.05 * random.normal(size=size)).select().degree for _ in range(100)
    )
    assert degrees[1] >= 70 and min(degrees) == 1 and max(degrees) <= size // 2


def test_three_rows_need_a_degree():
    grid = study([1, 2, 3], [1, 4, 9])
    with pytest.raises(ValueError, match="--degree"):
        grid.select()
    assert grid.select(degree=2).weights.tolist() == [0, 0, 1]


def test_pins():
    x = np.linspace(0, 1, 60)
    grid = study(x, np.sin(6 * x) + 0.1 * np.random.default_rng(4).normal(size=60))
    assert grid.select(degree=7).degree == 7
    assert grid.select(lam=LAMBDAS[12]).lam == LAMBDAS[12]


def test_select_keeps_to_the_grid():
    x = np.linspace(0, 1, 60)
    t = np.sin(6 * x) + 0.01 * np.random.default_rng(4).normal(size=60)
    assert polysweep.sweep(x, t, [1, 3]).select().degree == 3
    assert polysweep.sweep(x, t, range(10), [1e-6, 1e-3]).select().lam in (1e-6, 1e-3)
    with pytest.raises(ValueError, match="not in this grid"):
        polysweep.sweep(x, t, [1, 3]).select(degree=2)
