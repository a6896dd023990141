"""Rows that are held in memory and rows that are streamed get the same kind of answer."""

import numpy as np
import polysweep
import pytest
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.solve.rows import Rows
from polysweep.limits import SMALL_ROWS

FEWER, MORE = SMALL_ROWS - 10_000, SMALL_ROWS + 10_000
NOW = 1.7e9


def clock_drift(rows, random):
    x = NOW + np.arange(rows)
    return x, x * (1 + 2e-6) + 1e-4 * random.normal(size=rows), 1e-4


def noiseless_line(rows, random):
    return NOW + np.arange(rows), 3 + np.arange(rows) / 2, 0


def one_far_x(rows, random):
    x = np.append(random.random(rows - 1), 1e9)
    return x, 1 + 2 * x + 0.1 * random.normal(size=rows), 0.1


def two_bursts(rows, random):
    x = NOW + 3e7 * (np.arange(rows) % 2) + 60 * random.random(rows)
    return x, 1e-6 * (x - NOW) + random.normal(size=rows), 1


@pytest.mark.parametrize("rows", [FEWER, MORE])
@pytest.mark.parametrize("make", [clock_drift, noiseless_line, one_far_x, two_bursts])
def test_a_line_is_found_on_both_sides_of_the_limit(make, rows):
    x, t, noise = make(rows, np.random.default_rng(0))
    grid = polysweep.sweep(x, t, range(7), [0, 1e-6], penalty="scaled")
    assert grid.solved.all()
    assert grid.model(6).residual_sd == pytest.approx(noise, rel=0.01, abs=0)
    assert [grid.select(validation=method).degree for method in ("loo", "blocks")] == [1, 1]


def test_exact_sums_take_one_pass_and_say_how_far_they_are():
    x, t, _ = one_far_x(MORE, np.random.default_rng(0))
    said = []
    grid = sweep_rows(Rows(lambda: [(x, t, None)], MORE, say=said.append), range(10), [0, 1e-30])
    assert np.isfinite(grid.train_rms).all()
    assert said.count(f"Summing exactly: at row {MORE:,} of {MORE:,}") == 1


def swap(column):
    column[[5, 9]] = column[[9, 5]]


def nudge(column):
    column[-1] = np.nextafter(column[-1], 0)


def negate_two(column):
    column[[0, 4]] *= -1


@pytest.mark.parametrize("change", [swap, nudge, negate_two])
@pytest.mark.parametrize("name", ["x", "t", "sigma"])
def test_a_large_array_that_changed_since_the_sweep_is_noticed(name, change):
    columns = dict(
        zip(("x", "t", "sigma"), 1 + np.random.default_rng(0).random((3, MORE)), strict=True)
    )
    grid = polysweep.sweep(**columns, degrees=range(3), x_range=(1, 2) if name == "t" else None)
    change(columns[name])
    with pytest.raises(ValueError, match=f"{name} has changed since it was fitted"):
        grid.select(validation="loo")


@pytest.mark.parametrize("validation", ["auto", "loo", "blocks"])
def test_a_small_array_may_be_reused_after_the_sweep(validation):
    x, t = np.random.default_rng(0).random((2, 200))
    expected = polysweep.sweep(x, t, range(4)).choose(validation=validation)
    grid = polysweep.sweep(x, t, range(4))
    x[:], t[:] = 0, 0
    np.testing.assert_array_equal(grid.choose(validation=validation).scores, expected.scores)
