"""Gross outliers are set aside, and nothing else is."""

import numpy as np
import polysweep
import pytest
from known_truth import DESIGNS, FURTHER_DESIGNS, evenly, line

SHAPES = {
    "step": lambda x: 5.0 * (x > 0.52),
    "late step": lambda x: 1 + 5.0 * (x > 0.93),
    "narrow peak": lambda x: 1 + 10 * np.exp(-np.square((x - 0.41) / 0.03)),
    "pulse": lambda x: 1 + 4.0 * (np.abs(x - 0.5) < 0.045),
    "plateau": lambda x: 5 * np.minimum(10 * x, 1),
    "saturation": lambda x: 5 * x / (x + 0.02),
    "root": np.sqrt,
    "reciprocal": lambda x: 1 / (x + 0.02),
    "nearly flat": lambda x: 20 + 0.052 * x,
    "past ten": lambda x: 10.3 * x * x + 0.001,
}
WRITTEN = {
    "exactly": lambda t: t,
    "to one place": lambda t: np.round(t, 1),
    "to four digits": lambda t: np.array([float(f"{value:.4g}") for value in t]),
    "with noise": lambda t: t + 0.05 * np.random.default_rng(0).normal(size=t.size),
}


@pytest.mark.parametrize("rows", [40, 200, 3000])
@pytest.mark.parametrize("written", WRITTEN)
def test_shapes_and_rounding_lose_no_row(rows, written):
    x = evenly(rows)
    lost = {
        name: polysweep.choose(x, WRITTEN[written](shape(x))).set_aside.tolist()
        for name, shape in SHAPES.items()
    }
    assert not any(lost.values()), lost


@pytest.mark.parametrize("degree", [None, 1])
def test_slipped_decimal_points_leave_the_fit_of_the_other_rows(degree):
    x, slipped = evenly(60), [0, 23, 41]
    t = line(x) + 0.02 * np.random.default_rng(1).normal(size=60)
    t[slipped] *= [10, 0.1, 10]
    model = polysweep.choose(x, t, degree=degree)
    others = polysweep.choose(np.delete(x, slipped), np.delete(t, slipped), degree=degree)
    assert (model.set_aside.tolist(), model.rows_used) == (slipped, 57)
    assert model.weights.tolist() == others.weights.tolist()
    assert polysweep.choose(x, t, degree=degree, outliers="keep").rows_used == 60


@pytest.mark.parametrize("name", ["line100", "exp100", "fan200", "triplicate18", "known_fan60"])
def test_rows_moved_by_twenty_sigma_are_found(name):
    design, random = (DESIGNS | FURTHER_DESIGNS)[name], np.random.default_rng(2)
    found = []
    for _ in range(20):
        t, rows = design.readings(random), design.x.size
        moved = random.choice(rows, round(0.05 * rows), replace=False)
        t[moved] += 20 * design.sd_at(design.x)[moved] * random.choice([-1, 1], moved.size)
        aside = design.choose(t).set_aside
        assert set(aside) <= set(moved)
        found += np.isin(moved, aside).tolist()
    assert np.mean(found) > 0.9


def test_a_typing_error_in_exact_data():
    x = np.arange(12.0)
    model = polysweep.choose(x, np.where(x == 5, 110, 2 * x + 1))
    assert (model.weights.tolist(), model.set_aside.tolist()) == ([1, 2], [5])


def test_a_far_x_is_set_aside_only_if_it_spoils_the_fit():
    x, noise = np.append(evenly(39), 1e4), 0.05 * np.random.default_rng(3).normal(size=40)
    assert polysweep.choose(x, line(x) + noise).set_aside.size == 0
    assert polysweep.choose(x, line(x % 1) + noise).set_aside.tolist() == [39]


def test_spikes_among_rows_too_many_to_hold():
    random, spikes = np.random.default_rng(4), [7, 500_000, 1_099_999]
    x = random.random(1_100_000)
    t = line(x) + 0.1 * random.normal(size=x.size)
    t[spikes] = [1e5, -3, 40]
    model = polysweep.choose(x, t)
    assert (model.degree, model.set_aside.tolist()) == (1, spikes)
    assert model.noise.sd == pytest.approx(0.1, rel=0.01)
