"""What goes wrong for people who fit polynomials, and must not here."""

import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polysweep
import pytest
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.solve.rows import Rows


def test_timestamps_are_predicted_exactly():
    k = np.arange(6)
    assert polysweep.fit(1.7e9 + k, 1 + k * k, 2).predict(1.7e9 + k).tolist() == list(1 + k * k)


def test_years_fit_exactly_and_a_true_zero_is_zero():
    x = np.arange(2000, 2011)
    model = polysweep.fit(x, (x - 2005) ** 2, 3)
    assert model.weights.tolist() == [2005**2, -4010, 1, 0]
    assert (model.residual_sd, model.uncertainty.r_squared) == (0, 1)


@pytest.mark.parametrize(
    ("x", "t", "options", "weights"),
    [
        ([1e15, 2e15, 3e15, 4e15], [9, 8, 7, 6], {}, [10, -1e-15]),
        ([10, 20, 30], [23, 43, 63], {}, [3, 2]),
        ([1, 2, 3], [2, 4, 6], {"through_origin": True}, [0, 2]),
    ],
)
def test_lines(x, t, options, weights):
    assert polysweep.fit(x, t, 1, **options).weights.tolist() == weights


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pd.Series,
        lambda a: pd.Series(a, dtype="Int64"),
        lambda a: pd.DataFrame({"a": a}),
        lambda a: a.astype(np.int16),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"),
        lambda a: np.repeat(a, 2)[::2],
    ],
)
def test_any_kind_of_column_fits_as_float64_does(convert):
    x, t = np.arange(2000, 2020), np.arange(20) ** 3 % 17
    expected = polysweep.fit(x * 1.0, t * 1.0, 5).weights
    assert polysweep.fit(convert(x), convert(t), 5).weights.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"t": [1, np.nan, 3]}, r"t\[1\] is nan"),
        ({"t": np.ma.array([1, 2, 3], mask=[0, 0, 1])}, r"t\[2\]"),
        ({"x": [1, 2, np.inf]}, r"x\[2\] is inf"),
        ({"x": [], "t": []}, "x is empty"),
        ({"t": [1, 2]}, "t has 2 values but x has 3"),
        ({"x": [[1, 2], [3, 4]]}, "x must be one column"),
        ({"x": ["a", "b", "c"]}, "x must hold real numbers"),
        ({"t": [1j, 2, 3]}, "t must hold real numbers"),
        ({"t": [1e200, 2, 3]}, "t runs .* other units"),
        ({"sigma": [1, 0, 1]}, "sigma must be above zero"),
        ({"lam": -1}, "lam takes"),
        ({"lam": np.nan}, "lam takes"),
        ({"degree": 31}, "degree takes whole numbers from 0 to 30"),
        ({"degree": 1.5}, "degree takes whole numbers"),
        ({"penalty": "l1"}, "penalty must be"),
        ({"x": [1, 1, 2, 2, 3, 3], "t": range(6), "degree": 4}, "3 distinct x .* at most degree 2"),
    ],
)
def test_bad_arguments_are_named(change, message):
    arguments = {"x": [1, 2, 3], "t": [1, 2, 4], "degree": 1} | change
    as_arrays = {name: np.asanyarray(arguments[name]) for name in "xt"}
    for given in (arguments, arguments | as_arrays):
        with pytest.raises(ValueError, match=message):
            polysweep.fit(**given)


def test_a_huge_grid_is_refused_before_it_is_built():
    with pytest.raises(ValueError, match=r"lambdas has .* limit"):
        polysweep.sweep([1, 2], [1, 2], [1], range(10**12))


def test_an_undetermined_cell_is_marked_and_never_chosen():
    grid = polysweep.sweep([1, 1, 2, 2, 3, 3], [1, 1.1, 4, 4.1, 9, 9.1], range(5), [0, 1e-9])
    assert grid.solved.tolist() == [[True, True]] * 3 + [[False, True]] * 2
    frame = grid.to_frame().set_index(["degree", "lambda"])
    assert "3 distinct x determine at most degree 2" in frame.loc[(4, 0), "cause"]
    assert np.isnan(frame.loc[(4, 0), "weights"]).all() and np.isnan(frame.loc[(4, 0), "loo"])
    assert grid.select().degree == 2


def test_cells_are_in_the_order_given():
    x, t = np.arange(8), np.cos(np.arange(8))
    grid = polysweep.sweep(x, t, [3, 1], [2.0, 0.0, 0.5])
    assert grid.weights.shape == (2, 3, 4)
    assert grid.weights[1, 2].tolist() == [*polysweep.fit(x, t, 1, 0.5).weights, 0, 0]
    with pytest.raises(ValueError, match="not in this grid"):
        grid.model(3, 0.7)


def test_sigma_is_a_standard_deviation():
    model = polysweep.fit(range(4), [0, 1.2, 1.8, 4], 1, sigma=[0.1, 0.1, 0.2, 0.5])
    assert model.weights == pytest.approx([0.03309, 1.0705], abs=5e-6)


def test_known_errors_are_not_rescaled_by_the_scatter():
    model = polysweep.fit(range(5), [0, 1.01, 1.99, 3.01, 4], 1, sigma=0.5)
    assert model.standard_errors[1] == pytest.approx(0.158114, abs=1e-6)
    assert model.uncertainty.chi2_per_dof == pytest.approx(0.00028 / 0.25 / 3)


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2024-01-01", periods=3),
        pd.Series(pd.date_range("2024-01-01 01:00", periods=3, tz="Europe/Paris")),
        [datetime.date(2024, 1, day) for day in (1, 2, 3)],
    ],
)
def test_dates_are_days_from_the_first(dates):
    model = polysweep.fit(dates, [0, 1, 2], 1)
    assert model.weights.tolist() == [0, 1]
    assert model.predict(["2024-01-11"]) == model.predict(np.datetime64("2024-01-11")) == 10


def test_later_changes_to_the_callers_state_change_nothing():
    x, t = np.arange(9.0), np.cos(np.arange(9.0))
    expected, model = polysweep.fit(x, t, 3).intervals([2.5]), polysweep.fit(x, t, 3)
    x[:], t[:] = 0, 0
    with decimal.localcontext(prec=3, traps=[decimal.Inexact, decimal.FloatOperation]):
        assert model.intervals([2.5]).prediction.tolist() == expected.prediction.tolist()
    assert pickle.loads(pickle.dumps(model)).predict(2.5) == expected.t[0]


def test_neither_threads_nor_chunks_change_a_bit(monkeypatch):
    random = np.random.default_rng(1)
    x, t = random.random(1_100_000), random.normal(size=1_100_000)
    cuts = np.sort(random.integers(0, x.size, 9))

    def sums(threads, rows):
        monkeypatch.setenv("POLYSWEEP_THREADS", threads)
        return sweep_rows(rows, range(10), [0, 1]).fits.padded.coefficients.tobytes()

    streamed = Rows(
        lambda: zip(np.split(x, cuts), np.split(t, cuts), [None] * 10, strict=True), x.size
    )
    assert sums("1", Rows.of(x, t)) == sums("3", Rows.of(x, t)) == sums("2", streamed)
