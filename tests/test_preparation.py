"""Relative weights, transforms, and rows left out: in the API and from a file."""

import json

import numpy as np
import pandas as pd
import polysweep
import pytest
import statsmodels.api as sm
from commands import polysweep as command
from commands import write_rows
from polysweep.data.datasets import opened
from polysweep.fitting.preparation import Prepared, by_index
from polysweep.fitting.solve.rows import Rows
from polysweep.study.preparation import Preparation
from polysweep.study.read_options import ReadOptions
from scipy.optimize import brentq

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 3)
T = (3 + 2 * X) * (1 + 0.03 * np.random.default_rng(0).normal(size=X.size))


def test_toluene_as_published(reference):
    output = command(
        "fit", reference / "calibration/toluene.csv", "--degree", 1, "--weight", "1/x^2", "--json"
    )
    rows = pd.read_csv(reference / "calibration/toluene.csv")
    model = polysweep.fit(rows.amount, rows.peak_area, 1, weight="1/x2")
    assert json.loads(output)["weights"] == model.weights.tolist()
    assert model.weights == pytest.approx([13.65426434, 1.49165157], rel=1e-9)
    assert model.standard_errors == pytest.approx([1.392828798, 0.126160286], rel=1e-8)
    published = [[21.900579, 74.023922], [1067.0656, 7910.1524]]
    np.testing.assert_allclose(model.intervals([23, 3000]).prediction, published, rtol=1e-7)


@pytest.mark.parametrize(
    ("law", "weight"),
    [
        ("1/x", lambda x, t: 1 / x),
        ("1/X^2", lambda x, t: 1 / x**2),
        ("1/y", lambda x, t: 1 / t),
        ("1/t²", lambda x, t: 1 / t**2),
    ],
)
@pytest.mark.parametrize("offset", [0, 1e9])  # which takes the statistics into decimal arithmetic
def test_weights_equal_statsmodels(law, weight, offset):
    t, new = T * (1 if not offset else 2**-12) + offset, np.array([1.5, 70])
    theirs = sm.WLS(t - offset, np.vander(X, 3, True), weight(X, t)).fit()
    model = polysweep.fit(X, t, 2, weight=law)
    np.testing.assert_allclose(model.covariance, theirs.cov_params(), rtol=1e-8)
    expected = theirs.get_prediction(np.vander(new, 3, True), weights=weight(new, model(new)))
    found = model.intervals(new).prediction - offset
    np.testing.assert_allclose(found, expected.conf_int(obs=True), rtol=1e-9, atol=offset * 1e-15)
    assert np.isnan(model.uncertainty.chi2_per_dof) and model.noise.dof == X.size - 3


def test_a_thermistor_is_a_cubic_on_its_own_scales():
    def kelvin(ohms):
        return 1 / (1.129e-3 + 2.341e-4 * np.log(ohms) + 8.775e-8 * np.log(ohms) ** 3)

    true = np.linspace(233.15, 398.15, 34)
    ohms = np.array([brentq(lambda r, k=k: kelvin(r) - k, 10, 1e7) for k in true])
    read = true + 0.005 * np.random.default_rng(0).normal(size=34)
    model = polysweep.fit(ohms, read, 3, x_transform="log", t_transform="reciprocal")
    dense = np.geomspace(ohms.min(), ohms.max(), 500)
    assert np.abs(model(dense) - kelvin(dense)).max() < 0.02
    assert model.invert(kelvin(1e4))[0].x == pytest.approx(1e4, rel=1e-3)
    assert model.x_range == pytest.approx((ohms.min(), ohms.max()))


@pytest.mark.parametrize(
    ("name", "forward", "gain"),
    [
        ("log", np.log, 1 / T),
        ("log10", np.log10, 1 / T / np.log(10)),
        ("reciprocal", np.reciprocal, 1 / T**2),
    ],
)
def test_a_known_sigma_is_carried_through_a_transform(name, forward, gain):
    model = polysweep.fit(X, T, 2, sigma=0.4, t_transform=name)
    by_hand = polysweep.fit(X, forward(T), 2, sigma=0.4 * gain)
    np.testing.assert_allclose(model.covariance, by_hand.covariance, rtol=1e-12)
    np.testing.assert_allclose(model.weights, by_hand.weights, rtol=1e-12)


def test_rows_that_are_left_out_may_hold_what_cannot_be_fitted():
    x, t = np.append(0, X), np.append(-1, T)
    options = {"weight": "1/x", "t_transform": "log"}
    kept = (X >= 2) & (X <= 50) & (np.arange(X.size) != 4)
    expected = polysweep.fit(X[kept], T[kept], 1, **options)
    for model in (
        polysweep.fit(x, t, 1, x_range=(2, 50), exclude=[5, 1, 5], **options),
        polysweep.sweep(x, t, [0, 1], x_range=[2, 50], exclude=np.array([1, 5]), **options).model(
            1
        ),
    ):
        assert model.intervals(7).prediction.tolist() == expected.intervals(7).prediction.tolist()
        assert (model.rows_used, model.kept_range, model.excluded_lines) == (14, (2, 50), (1, 5))


def test_test_rows_are_prepared_like_the_others():
    options = {"x_transform": "log10", "t_transform": "log", "weight": "1/t", "x_range": (2, 60)}
    grid = polysweep.sweep(X, T, [1], test=(X, T), **options)
    assert grid.test_rms == pytest.approx(grid.train_rms)


def test_a_range_of_dates():
    days = pd.date_range("2024-01-01", periods=X.size)
    for ends in (("2024-01-03", "2024-01-10"), (days[2], days[9]), (2, "2024-01-10")):
        assert polysweep.fit(days, T, 1, x_range=ends).x_range == (2, 9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [1, 0, 2], "weight": "1/x"}, "x is 0 at index 1, where the weight 1/x would be inf"),
        ({"t": [1, 2, 0], "weight": "1/y2"}, "t is 0 at index 2, where the weight 1/t2"),
        ({"x": [1, 2, -3], "x_transform": "log"}, r"x is -3 at index 2, but ln\(x\) needs x above"),
        ({"t": [0, 1, 2], "t_transform": "reciprocal"}, "t is 0 at index 0, but 1/t needs"),
        ({"t": [-4, -1, 2], "t_transform": "reciprocal"}, "2 at index 2, but -4 in an .* kelvin"),
        ({"weight": "1/x3"}, "must be 1/x, 1/x2, 1/t or 1/t2"),
        ({"weight": [1, 2, 3]}, "must be 1/x, .* sigma"),
        ({"x_transform": "sqrt"}, "must be log, log10 or reciprocal"),
        ({"weight": "1/x", "sigma": 1}, "Give one of them"),
        ({"exclude": [3]}, "Cannot exclude index 3"),
        ({"exclude": [True, False, False]}, "flatnonzero"),
        ({"x_range": (5, 9)}, "No row is left to fit. x runs from 1 to 3"),
        ({"x_range": (3, 1)}, "the lower first"),
        ({"x_range": 3}, "two values"),
        ({"x_range": ("2024-01-01", 3)}, "range of x must hold real numbers"),
        ({"x": pd.date_range("2024", periods=3), "x_transform": "log"}, "x holds dates"),
    ],
)
def test_faults_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        polysweep.fit(**{"x": [1, 2, 3], "t": [1, 2, 4], "degree": 1} | change)


def test_streamed_rows_are_prepared_as_those_in_memory():
    x = np.arange(1_300_000.0)
    raw, excluded = Rows.of(x, x + 1), (10, 262_144, 1_299_999)
    preparation = Preparation("1/t", "log", x_range=(5, np.inf), exclude=excluded)
    prepared, kept = Prepared(raw, preparation, by_index(raw)), np.delete(x, excluded)[5:]
    found = np.hstack(list(prepared.rows.pieces()))
    np.testing.assert_allclose(found, [np.log(kept), kept + 1, np.sqrt(kept + 1)], rtol=1e-15)
    some = np.array([kept.size - 1, 0, 5, 700_000])
    assert prepared.raw_indices(some).tolist() == kept[some].tolist()
    assert (prepared.rows.small, prepared.out_of_range) == (False, 5)


@pytest.fixture
def standards(tmp_path):
    path = tmp_path / "standards.csv"
    path.write_text("# run 7\nx,t\n0,0.1\n1,2.1\n\n2,\n3,6.2\n4,80\n5,9.9\n6,12.3\n")
    return path


def test_a_files_rows_go_by_their_lines(standards):
    preparation = Preparation(weight="1/x", x_range=(0.5, 5), exclude=(8,))
    with opened(standards, ReadOptions(), print, preparation) as dataset:
        assert dataset.rows.whole.x.tolist() == [1, 3, 5]
        assert dataset.lines(np.array([2, 0])).tolist() == [9, 4]
        assert dataset.prepared.out_of_range == 2


@pytest.mark.parametrize(
    ("preparation", "message"),
    [
        (Preparation(weight="1/x2"), "standards.csv: x is 0 at line 3"),
        *((Preparation(exclude=(7, n)), f"Cannot exclude line {n}") for n in (2, 5, 6, 11)),
    ],
)
def test_faults_in_a_file_name_the_line(standards, preparation, message):
    with (
        pytest.raises(ValueError, match=message),
        opened(standards, ReadOptions(), print, preparation),
    ):
        pass


def test_the_textbook_fit_says_what_was_left_out(standards):
    said = command("fit", standards, "--degree", 1, "--x-range", 1, 5, "--exclude", 8)
    assert "1 row excluded (line 8), and 2 rows with x outside 1 to 5" in said and "N = 3" in said


def test_a_study_prepares_its_rows(tmp_path):
    path = write_rows(tmp_path / "rows.csv", "x,t", [0, *X], [0, *T])
    options = "--x-transform", "log10", "--weight", "1/y", "--x-range", 1, 50, "--exclude", 4
    (tmp_path / "model.json").write_text(command("fit", path, *options, "--json"))
    model = polysweep.load(tmp_path)
    assert (model.rows_used, model.x_range, model.excluded_lines) == (17, (1, 50), (4,))
    assert (model.noise.law.name, model(10)) == ("1/t", pytest.approx(23, rel=0.1))


def test_outliers_are_named_by_the_callers_indices():
    x = np.arange(60.0)
    t = 5 + x + 0.1 * np.random.default_rng(0).normal(size=60)
    t[40] *= 10
    options = {"x_range": (3, 100), "exclude": [20]}
    grid = polysweep.sweep(x, t, range(5), **options)
    for model in (polysweep.choose(x, t, **options), grid.select()):
        assert (model.set_aside.tolist(), model.degree, model.rows_used) == ([40], 1, 55)
        assert (model.kept_range, model.excluded_lines) == ((3, 100), (20,))


def test_choose_keeps_prescribed_weights_and_the_columns_names():
    rows = pd.DataFrame({"amount": X, "area": T})
    model = polysweep.choose(rows.amount, rows.area, weight="1/x2")
    expected = polysweep.fit(X, T, 1, weight="1/x2")
    assert model.intervals(7).prediction == pytest.approx(expected.intervals(7).prediction)
    assert (model.labels.x_name, model.labels.t_name) == ("amount", "area")


def test_choose_meets_an_error_bound_or_says_how_near_it_came():
    x = np.linspace(1, 2, 40)
    model = polysweep.choose(x, np.exp(x), max_error=1e-4)
    lower = polysweep.fit(x, np.exp(x), model.degree - 1)
    assert np.abs(model(x) - np.exp(x)).max() <= 1e-4 < np.abs(lower(x) - np.exp(x)).max()
    with pytest.raises(ValueError, match=r"nearest, of degree 2, is off by 0\.03\d+ at x = 2\."):
        polysweep.choose(x, np.exp(x), max_error=1e-4, max_degree=2)
