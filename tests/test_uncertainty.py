"""Covariances against exact arithmetic, and intervals against simulation."""

import math

import numpy as np
import oracle
import polysweep
import pytest
import statsmodels.api as sm
from polysweep.digits import quantile


@pytest.mark.parametrize(
    ("level", "dof", "value"),
    [
        (0.95, 1, 1 / math.tan(math.pi * 0.025)),
        (0.999, 2, 0.999 * math.sqrt(2 / (1 - 0.999**2))),
        (0.95, 10, 2.228138852),
        (0.95, 1e9, 1.959963987),
        (0.99, math.inf, 2.575829304),
    ],
)
def test_quantiles(level, dof, value):
    assert quantile(level, dof) == pytest.approx(value, rel=1e-9)


@pytest.mark.parametrize("lam", [0, 0.5])
@pytest.mark.parametrize("x", [np.arange(2000.0, 2012), np.append(np.arange(11.0), 1e8)])
def test_covariance_and_band_with_known_errors(x, lam):
    sigma, t = np.linspace(1, 3, 12), np.cos(np.arange(12))
    model = polysweep.fit(x, t, 4, lam, sigma=sigma)
    matrix, _ = oracle.normal_equations(x, t, 4, lam, sigma)
    inverse = [oracle.solve(matrix, [int(i == j) for j in range(5)]) for i in range(5)]
    np.testing.assert_allclose(model.covariance, np.array(inverse, float), rtol=1e-12)
    variances = [float(oracle.value([oracle.value(row, at) for row in inverse], at)) for at in x]
    np.testing.assert_allclose(model.curve_sd(x) ** 2, variances, rtol=1e-10)


def test_tiny_noise_on_a_large_offset_keeps_its_digits():
    x, noise = np.arange(20.0), np.round(np.cos(np.arange(20)) * 1024) / 2**30
    assert (
        polysweep.fit(x, 2.0**22 + noise, 2).residual_sd == polysweep.fit(x, noise, 2).residual_sd
    )


@pytest.mark.parametrize(
    ("size", "options"),
    [(6, {}), (8, {"sigma": 0.2}), (8, {"through_origin": True}), (30, {"lam": 0.05})],
)
def test_intervals_cover_at_their_level(size, options):
    random, x, hits, trials = np.random.default_rng(size), np.linspace(0, 2, size), np.zeros(2), 600
    for _ in range(trials):
        model = polysweep.fit(x, x + 0.5 * x * x + 0.2 * random.normal(size=size), 2, **options)
        found, new = model.intervals(1.6, level=0.9), 2.88 + 0.2 * random.normal()
        hits += [
            low < at < high
            for (low, high), at in ((found.confidence, 2.88), (found.prediction, new))
        ]
    assert hits / trials == pytest.approx([0.9, 0.9], abs=0.04)


@pytest.mark.parametrize(("rows", "degree"), [(5, 3), (12, 1), (200, 5)])
@pytest.mark.parametrize("origin", [False, True])
def test_the_textbook_fit_equals_statsmodels(rows, degree, origin):
    random, new = np.random.default_rng(rows), np.array([-1.5, 0.1, 0.9])
    x, t = random.uniform(-1, 1, rows), random.normal(size=rows)
    theirs = sm.OLS(t, np.vander(x, degree + 1, True)[:, origin:]).fit()
    expected = theirs.get_prediction(np.vander(new, degree + 1, True)[:, origin:])
    model = polysweep.fit(x, t, degree, through_origin=origin)
    found = model.intervals(new, level=0.9)
    np.testing.assert_allclose(model.covariance[origin:, origin:], theirs.cov_params(), rtol=1e-9)
    np.testing.assert_allclose(found.confidence, expected.conf_int(alpha=0.1), rtol=1e-9)
    np.testing.assert_allclose(found.prediction, expected.conf_int(True, 0.1), rtol=1e-9)
    assert model.uncertainty.r_squared == pytest.approx(theirs.rsquared, rel=1e-9)


@pytest.mark.parametrize("x", [np.geomspace(1, 1000, 10), np.linspace(1, 1000, 25_000)])
def test_inverse_intervals_follow_a_sigma_that_varies(x):
    def sigma(x):
        return 0.1 + 0.04 * x

    random, true, hits, trials = np.random.default_rng(0), np.array([6, 40, 700]), 0, 150
    for _ in range(trials):
        model = polysweep.fit(x, random.normal(2 * x, sigma(x)), 1, sigma=sigma(x))
        found = model.back_calculate(random.normal(2 * true, sigma(true)), level=0.8)
        hits += (found.low < true) & (true < found.high)
    assert hits / trials == pytest.approx([0.8] * 3, abs=0.09)


def test_the_inverse_interval_covers_the_true_x():
    random, x, hits = np.random.default_rng(0), np.linspace(0, 10, 8), 0
    for _ in range(200):
        model = polysweep.fit(x, 2 * x + 0.3 * random.normal(size=8), 1)
        (root,) = model.invert(8 + 0.3 * random.normal(), level=0.8)
        hits += root.interval[0] < 4 < root.interval[1]
    assert hits / 200 == pytest.approx(0.8, abs=0.07)


def test_an_interpolation_has_no_made_up_errors():
    model = polysweep.fit([1, 2, 3], [1, 5, 2], 2)
    assert np.isnan([*model.standard_errors, *model.intervals(2).prediction]).all()


def test_posterior_equals_the_books_equations():
    x, t, alpha, beta = np.linspace(0, 1, 9), np.cos(np.arange(9)), 0.3, 7.0
    phi, new = np.vander(x, 4, True), np.vander([0.2, 1.5], 4, True)
    s = np.linalg.inv(alpha * np.eye(4) + beta * phi.T @ phi)
    marginal = np.eye(9) / beta + phi @ phi.T / alpha
    found = polysweep.posterior(x, t, 3, alpha, beta)
    mean, sd = found.predictive([0.2, 1.5])
    assert mean == pytest.approx(beta * new @ s @ phi.T @ t)
    assert sd**2 == pytest.approx(1 / beta + np.diag(new @ s @ new.T))
    evidence = -(np.linalg.slogdet(2 * np.pi * marginal)[1] + t @ np.linalg.solve(marginal, t)) / 2
    assert found.log_evidence == pytest.approx(evidence)


@pytest.mark.parametrize("given", [{}, {"alpha": 0.005}, {"beta": 11.1}])
@pytest.mark.parametrize(("rows", "degree"), [(25, 9), (15, 3), (100, 9)])
def test_the_evidence_finds_alpha_and_beta(rows, degree, given):
    x = np.linspace(0, 1, rows)
    t = np.sin(2 * np.pi * x) + 0.3 * np.random.default_rng(1).normal(size=rows)
    found, phi = polysweep.posterior(x, t, degree, **given), np.vander(x, degree + 1, True)
    eigenvalues, w = found.beta * np.linalg.eigvalsh(phi.T @ phi), found.model.weights
    gamma = (eigenvalues / (found.alpha + eigenvalues)).sum()
    fixed_point = {"alpha": gamma / (w @ w), "beta": (rows - gamma) / ((t - phi @ w) ** 2).sum()}
    assert {"alpha": found.alpha, "beta": found.beta} == pytest.approx(fixed_point | given, 1e-5)
    for alpha in [given["alpha"]] if "alpha" in given else np.geomspace(1e-8, 1e3, 12):
        other = polysweep.posterior(x, t, degree, alpha, given.get("beta"))
        assert other.log_evidence <= found.log_evidence + 1e-9


@pytest.mark.parametrize("t", [[0] * 6, [1, 3, 5, 7, 9, 11]])
def test_rows_without_noise_give_no_beta(t):
    with pytest.raises(ValueError, match=r"no noise at all.* Give beta"):
        polysweep.posterior(range(6), t, 2)


@pytest.mark.parametrize("count", [5, 60])
def test_bias_and_variance_equal_those_of_fitting_each_replicate(count):
    x, new = np.linspace(0, 1, 8), np.linspace(0, 1, 50)
    sets = np.sin(6 * x) + 0.3 * np.random.default_rng(0).normal(size=(count, 8))
    found = polysweep.bias_variance(x, sets, [2, 9], [1e-12, 0.1], (new, np.sin(6 * new)))
    for row, column in np.ndindex(2, 2):
        curves = np.array(
            [polysweep.fit(x, t, [2, 9][row], [1e-12, 0.1][column]).predict(new) for t in sets]
        )
        assert found.bias2[row, column] == pytest.approx(
            ((curves.mean(0) - np.sin(6 * new)) ** 2).mean()
        )
        assert found.variance[row, column] == pytest.approx(curves.var(0).mean())
