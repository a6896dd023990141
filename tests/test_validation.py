"""Explicit validation against refitting without the rows that are held out."""

import numpy as np
import polysweep
import pytest

RANDOM = np.random.default_rng(0)
X = np.repeat(1 + RANDOM.random(9), [1, 2, 3] * 3)
T, SIGMA = RANDOM.normal(size=X.size), RANDOM.uniform(0.5, 2, X.size)


@pytest.mark.parametrize("validation", ["loo", 9, 50])  # as many folds as x, or more, is the same
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("origin", [False, True])
def test_replicates_are_held_out_together(validation, weighted, origin):
    sigma = SIGMA if weighted else np.ones(X.size)
    grid = polysweep.sweep(
        X, T, range(4), [0, 0.01], sigma=sigma if weighted else None, through_origin=origin
    )
    scores = grid.choose(validation=validation, noise="even", outliers="keep").scores
    for degree, column in np.ndindex(4, 2):
        errors = np.empty(X.size)
        for level in np.unique(X):
            out, lam = level == X, grid.lambdas[column]
            rest = polysweep.fit(
                X[~out], T[~out], degree, lam, sigma=sigma[~out], through_origin=origin
            )
            errors[out] = rest(level) - T[out]
        assert scores[degree, column] == pytest.approx(np.average(errors**2, weights=sigma**-2))


def test_triplicates_of_a_dilution_series_are_not_interpolated():
    x = np.repeat(1000 / 4.0 ** np.arange(8), 3)
    t = 2 * x / (x + 300) + 0.01 * np.random.default_rng(1).normal(size=x.size)
    model = polysweep.sweep(x, t, range(10)).select(validation="loo")
    assert model.degree < 4 and np.abs(model(np.linspace(0, 1000, 200))).max() < 3


def test_five_folds_hold_a_fifth_each():
    """With a constant as the model and one t of 1, the score tells how large that row's fold is."""
    for row in range(20):
        t = np.arange(20) == row
        score = (
            polysweep.sweep(np.arange(20), t, [0])
            .choose(validation=5, noise="even", outliers="keep")
            .scores[0, 0]
        )
        assert score == pytest.approx((1 + 16 / 16**2) / 20)


@pytest.mark.parametrize(
    ("rows", "levels"), [(60, 25), (30_000, 10**9), (1_100_000, 40), (1_100_000, 10**9)]
)
@pytest.mark.parametrize("validation", [5, "loo"])
def test_the_order_of_rows_plays_no_part(rows, levels, validation):
    random = np.random.default_rng(rows)
    x = random.integers(0, levels, rows) / levels
    x[:20] = random.random(20)  # rare x, which a sample of the rows would miss
    t, order = np.sin(5 * x) + random.normal(size=rows), random.permutation(rows)
    first, second = (
        polysweep.sweep(x[index], t[index], range(5)).choose(validation=validation)
        for index in (slice(None), order)
    )
    np.testing.assert_allclose(first.scores, second.scores, rtol=1e-11)


@pytest.mark.parametrize("validation", [1, 101, 2.5, True, "five"])
def test_an_unknown_validation_is_refused(validation):
    with pytest.raises(ValueError, match="number of folds from 2 to 100"):
        polysweep.sweep(X, T, range(3)).select(validation=validation)
