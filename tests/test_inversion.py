"""From a measured t back to x, and the limits of a calibration."""

import json
import re
import tracemalloc

import numpy as np
import polysweep
import pytest
from commands import polysweep as command
from hypothesis import given, settings
from hypothesis import strategies as st
from models import (
    CASES,
    VERSION_1,
    K,
    fitted,
    with_noise,
)
from polysweep.fitting.model.noise import Profile
from scipy import stats


@pytest.mark.parametrize(("t", "roots"), [(8, [2, 4]), (9, [3]), (0, [0]), (5, [1, 5]), (10, [])])
def test_every_root_in_the_range(t, roots):
    model = polysweep.fit(range(6), [0, 5, 8, 9, 8, 5], 2)
    assert [root.x for root in model.invert(t)] == pytest.approx(roots, abs=1e-13)


def test_the_roots_of_a_high_degree_on_timestamps():
    u = np.linspace(-1, 1, 201)
    model = polysweep.fit(1.7e9 + 1e4 * u, np.cos(15 * np.arccos(u)), 15)
    expected = 1.7e9 - 1e4 * np.cos((np.arange(15) + 0.5) * np.pi / 15)
    assert [root.x for root in model.invert(0)] == pytest.approx(expected, abs=1e-5, rel=0)


def test_an_inverse_interval_ends_where_the_prediction_band_meets_t():
    model = polysweep.fit(K, np.sqrt(K + 5) + 0.05 * np.cos(K * K), 2)
    (root,) = model.invert(4.0)
    ends = model.intervals(root.interval).prediction
    assert [ends[0, 1], ends[1, 0]] == pytest.approx([4, 4], rel=1e-12)


def test_a_slope_lost_in_noise_bounds_nothing():
    model = polysweep.fit(range(5), [1, -1, 1.1, -1, 1.2], 1)
    assert model.invert(0.25)[0].interval == (-np.inf, np.inf)
    with pytest.raises(ValueError, match="constant"):
        polysweep.fit(range(5), range(5), 0).invert(2)


def test_a_curve_that_is_huge_between_the_data_has_only_its_true_roots():
    x = np.append(np.linspace(0, 1, 40), 999)
    roots = polysweep.fit(x, np.sin(6 * x), 7).invert(0.5)
    assert [root.x for root in roots] == pytest.approx([0.087, 0.435], abs=2e-3)
    assert all(0.002 < np.ptp(root.interval) < 0.005 for root in roots)


@st.composite
def models_and_readings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    u = np.sort(rng.uniform(0, 1, 40)) ** draw(st.sampled_from([1, 4]))
    u[-1] = draw(st.sampled_from([1, 3, 50]))
    x = draw(st.sampled_from([0, -0.5, 2000])) + u
    x *= draw(st.sampled_from([1, 1e-9, -1e6]))
    noise = draw(st.sampled_from([1e-9, 0.01, 0.5]))
    t = np.sin(rng.uniform(1, 12) * u) + noise * rng.normal(size=40)
    model = polysweep.fit(x, t, draw(st.integers(1, 9)))
    knots = np.sort(x)[::13]
    profile = Profile(tuple(knots), tuple(noise * rng.uniform(0.1, 3, knots.size)))
    model = with_noise(model, profile=draw(st.sampled_from([None, profile])))
    dense = np.interp(np.arange(3901) / 100, np.arange(40), np.sort(x))
    return model, dense, rng.uniform(-1.2, 1.2, 4)


@settings(max_examples=60)
@given(models_and_readings())
def test_each_root_gives_its_t_and_no_sign_change_is_missed(drawn):
    model, dense, readings = drawn
    for t in readings:
        roots = np.array([root.x for root in model.invert(t)])
        leap = np.abs(model(roots + np.spacing(roots)) - model(roots - np.spacing(roots)))
        assert (np.abs(model(roots) - t) <= 1e-9 + leap).all() and (np.diff(roots) > 0).all()
        above = model(dense) > t
        for i in np.flatnonzero(above[:-1] != above[1:]):
            left, right = dense[i], dense[i + 1]
            # Unless the curve is so steep that no float gives t.
            leap = abs(model(right) - model(left)) / (right - left) * abs(np.spacing(right))
            assert ((left <= roots) & (roots <= right)).any() or leap > 1e-7


@settings(max_examples=60)
@given(models_and_readings())
def test_an_interval_is_the_whole_stretch_whose_band_holds_t(drawn):
    model, dense, readings = drawn
    for t, x, (low, high) in model.invert(readings):
        band = model.intervals(dense[(low < dense) & (dense < high)]).prediction
        assert low <= x <= high and (band[:, 0] <= t).all() and (t <= band[:, 1]).all()
        for end, way in ((low, -1), (high, 1)):
            if np.isfinite(end):
                # At a lone far x the band pinches, and holds t again very soon after.
                steps = np.geomspace(
                    abs(np.spacing(end)), 1e-4 * abs(end - x) + 8 * abs(np.spacing(end)), 50
                )
                bottom, top = model.intervals(end + way * steps).prediction.T
                assert ((t <= bottom) | (top <= t)).any()


@pytest.mark.parametrize("name", ["thermistor", "power law", "arrhenius"])
def test_a_transformed_model_is_inverted_in_the_users_units(name):
    model, x = fitted(name), np.array(CASES[name][0], float)
    found = model.back_calculate(model(x))
    assert found.x == pytest.approx(x, rel=1e-12) and not found.extrapolated.any()
    for ends in (found.low, found.high):
        missed = np.abs(model.intervals(ends).prediction / found.t[:, None] - 1).min(axis=1)
        assert missed.max() < 1e-12
    assert (found.low < x).all() and (x < found.high).all()
    assert model.invert([0, -1], extrapolate=True) == []


def test_back_calculation_has_a_row_for_each_t():
    model = polysweep.fit(range(6), [0, 5, 8, 9, 8, 5], 2)
    found = model.back_calculate([8, np.nan, 2.75, 10])
    assert found.roots.tolist() == [2, 0, 1, 0]
    assert found.x == pytest.approx([np.nan, np.nan, 0.5, np.nan], nan_ok=True)
    assert model.back_calculate([8, 8], near=[1, 3.5]).x == pytest.approx([2, 4])
    assert model.back_calculate([]).x.size == 0


def test_extrapolation_follows_the_curve_until_it_turns():
    model = polysweep.fit([1, 2, 3, 4], [9, 16, 21, 24], 2)  # 25 - (x - 5)²
    roots = model.invert([0, 16, 24.75, 26], extrapolate=True)
    assert [root.x for root in roots] == pytest.approx([0, 2, 4.5], abs=1e-12)
    assert [root.extrapolated for root in roots] == [True, False, True]
    assert model.invert([0, 24.75]) == []


def test_a_mean_of_replicates_narrows_only_the_noise_that_they_do_not_share():
    model = polysweep.fit(K, 2 * K + 0.1 * np.cos(K * K), 1)
    sd = model.noise.sd
    found = model.back_calculate([30, 30], replicates=[4, 1])
    assert (found.low[0], found.high[0]) == pytest.approx(
        model.invert(30, sigma=sd / 2)[0].interval
    )
    assert (found.low[1], found.high[1]) == model.invert(30)[0].interval
    (shared,) = with_noise(model, shared=0.5).invert(30, replicates=4)
    assert shared.interval == pytest.approx(model.invert(30, sigma=sd * 0.625**0.5)[0].interval)
    with pytest.raises(ValueError, match="replicates must be a whole number"):
        model.invert(30, replicates=0)


def test_inverse_intervals_cover_where_sigma_varies_a_hundredfold():
    rng, x = np.random.default_rng(0), np.geomspace(1, 100, 60)
    model = polysweep.fit(x, 2 * x + 0.02 * x * rng.normal(size=60), 1, sigma=0.02 * x)
    for true_x in (2, 80):
        found = model.back_calculate(2 * true_x + 0.02 * true_x * rng.normal(size=2000))
        assert 0.92 < np.mean((found.low < true_x) & (true_x < found.high)) < 0.97


def test_many_values_take_little_memory_and_give_what_each_gives_alone():
    model, t = fitted("firmware"), np.random.default_rng(0).uniform(19, 21, 100_000)
    tracemalloc.start()
    found = model.back_calculate(t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * t.size
    for i in np.flatnonzero(found.roots == 1)[::5000]:
        assert model.invert(t[i]) == [(t[i], found.x[i], (found.low[i], found.high[i]))]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_limits_of_din_32645(reference, sign):
    x, t = np.loadtxt(reference / "calibration/din32645.csv", delimiter=",", skiprows=1).T
    model = polysweep.fit(x, sign * t, 1)
    strict, usual = model.limits(0.99), model.limits()
    found = strict.decision, strict.detection, strict.quantification, usual.quantification
    assert found == pytest.approx([0.0698, 0.1329, 0.2120, 0.1493], abs=1e-4)
    assert usual.detection == pytest.approx(0.08655, abs=2e-5) and not usual.notes

    # That figure is chemCal's, good to three digits. The textbook formula gives all of them.
    textbook = stats.linregress(x, t)
    residual_sd = np.std(t - textbook.slope * x, ddof=2)

    def margin(at):
        leverage = (1 + (at - x.mean()) ** 2 / x.var()) / x.size
        return stats.t.ppf(0.95, x.size - 2) * residual_sd * np.sqrt(1 + leverage)

    assert textbook.slope * usual.detection == pytest.approx(
        margin(0) + margin(usual.detection), rel=1e-10
    )


def test_limits_follow_uneven_noise():
    x = np.geomspace(1, 1000, 30)
    model = polysweep.fit(x, 2 * x, 1, sigma=0.1 + 0.05 * x)
    found = model.limits()
    blank, detected = model.intervals([0, found.detection], level=0.9).prediction
    assert [model(found.decision), detected[0]] == pytest.approx([blank[1], blank[1]])
    half_width = np.ptp(model.intervals(found.quantification).prediction) / 2
    assert found.quantification == pytest.approx(3 * half_width / 2) and found.quantification < 1


def test_limits_say_when_they_rest_on_a_law_of_weights():
    x = np.repeat([1.0, 3, 10, 30], 3)
    t = x * (1 + np.cos(np.arange(12) ** 2) / 50)
    assert "may be too low" in polysweep.fit(x, t, 1, weight="1/x2").limits().notes[0]
    assert not polysweep.fit(x, t, 1).limits().notes


def test_a_limit_that_does_not_exist_is_said_not_to(tmp_path):
    polysweep.save(polysweep.fit(K + 1, K + 1, 1, sigma=0.3 * (K + 1)), tmp_path / "model.json")
    said = command("limits", tmp_path)
    assert re.search(r"quantification +none", said) and "No quantification limit exists" in said
    found = json.loads(
        next(line for line in command("limits", tmp_path, "--json").splitlines() if "{" in line)
    )
    assert found["quantification"] is None and 0 < found["decision"] < found["detection"]
    assert "has no value for a blank" in fitted("power law").limits().notes[0]
    assert "too few" in fitted("interpolation").limits().notes[0]
    assert "dates" in command("limits", VERSION_1, fails=True)


def test_the_command_flags_an_extrapolated_root():
    assert re.search(
        r"2024-01-05 .* extrapolated", command("invert", VERSION_1, 5, "--extrapolate")
    )
