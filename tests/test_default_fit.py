"""What `choose` gives a user who asks for nothing, against curves that are known."""

import numpy as np
import pandas as pd
import polysweep
import pytest
import statsmodels.api as sm
from known_truth import DESIGNS, DILUTIONS, FURTHER_DESIGNS, Design, evenly, line, measure, wave
from polysweep.fitting.choose.automatic import choose_model
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.solve.rows import Rows

QUICK = ["line10", "faint_curve30", "log200", "proportional21", "drift40", "prepared80"]
QUICK += ["drift300", "single_standards7"]
QUICK += ["known_fan60", "origin21", "pinned_drift200"]


def draw(design, seed=0):
    return design.x, design.readings(np.random.default_rng(seed))


@pytest.mark.parametrize("name", QUICK)
def test_bands_hold_the_truth_and_the_curve_is_near_the_best(name):
    design = (DESIGNS | FURTHER_DESIGNS)[name]
    figures = measure(name, design, 200)
    assert not figures.misses(design) and figures.lost < 0.02, figures


@pytest.mark.parametrize("name", DILUTIONS)
def test_a_dilution_series_never_swings_and_is_pointed_to_log_x(name):
    figures = measure(name, DILUTIONS[name], 40)
    assert figures.furthest < 1 and figures.new >= 0.95
    assert choose_model(Rows.of(*draw(DILUTIONS[name])), Wishes()).log_x_degree >= 3


def test_a_line_is_not_pointed_to_log_x():
    assert choose_model(Rows.of(*draw(DESIGNS["proportional21"])), Wishes()).log_x_degree is None


@pytest.mark.parametrize(
    ("name", "found"),
    [("line100", ""), ("fan200", "uneven"), ("drift300", "correlation"), ("prepared80", "shared")],
)
def test_the_kind_of_noise_is_named(name, found):
    noises = [polysweep.choose(*draw(DESIGNS[name], seed)).noise for seed in range(20)]
    for kind in ("uneven", "correlation", "shared"):
        count = sum(bool(getattr(noise, kind)) for noise in noises)
        assert count >= 18 if kind == found else count <= 2


@pytest.mark.parametrize("name", ["drift300", "prepared80", "proportional21"])
def test_standard_errors_hold_the_true_slope(name):
    models = [polysweep.choose(*draw(DESIGNS[name], seed), degree=1) for seed in range(150)]
    misses = np.array([(model.weights[1] - 2) / model.standard_errors[1] for model in models])
    assert 0.7 < np.sqrt(np.mean(misses * misses)) < 1.35


@pytest.mark.parametrize(
    ("name", "degree"), [("Norris", 1), ("Pontius", 2), ("Wampler2", 5), ("Filip", 11)]
)
def test_nist_sets(reference, name, degree):
    t, x = np.loadtxt(reference / f"nist/{name}.dat", skiprows=60, unpack=True)
    model = polysweep.choose(x, t)
    assert (model.degree, model.lam, model.set_aside.size) == (degree, 0, 0)


def test_drifting_series(reference):
    co2 = np.loadtxt(reference / "real/co2_mm_mlo.txt")
    model = polysweep.choose(*co2[co2[:, 3] > 0, 2:4].T)
    assert model.weights == pytest.approx([46877.9627, -48.3473678, 0.0125465256], rel=1e-8)
    assert model.noise.correlation > 0.8


@pytest.mark.parametrize("weight", [None, "1/x2"])
def test_an_assay_keeps_every_standard_and_its_lowest_is_well_predicted(reference, weight):
    x, t = pd.read_csv(reference / "calibration/toluene.csv").to_numpy().T
    model = polysweep.choose(x, t, weight=weight)
    low, high = model.intervals(x.min()).prediction
    assert (model.degree, model.set_aside.size) == (1, 0) and -5 < low < 16 and 25 < high < 45


def test_even_noise_gives_the_textbook_intervals():
    x, t = draw(DESIGNS["fan200"])
    model = polysweep.choose(x, t, noise="even", outliers="keep")
    columns = np.vander(x, model.degree + 1, increasing=True)
    textbook = sm.OLS(t, columns).fit()
    assert model.standard_errors == pytest.approx(textbook.bse)
    expected = textbook.get_prediction(columns).conf_int(obs=True)
    assert model.intervals(x).prediction == pytest.approx(expected)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x: 5 * np.tanh(40 * (x - 0.5)),
        lambda x: 10 * np.exp(-np.square((x - 0.4) / 0.05)),
        lambda x: 50 * np.maximum(x - 0.9, 0),
    ],
)
def test_a_sharp_shape_is_followed_and_not_taken_for_drift(shape):
    x, t = draw(Design(evenly(100), shape, 0.02))
    assert np.std(polysweep.choose(x, t)(x) - shape(x)) < 0.2 * np.std(t)


def test_noisy_top_standards_are_not_taken_for_a_shape():
    design = FURTHER_DESIGNS["log_spaced30"]
    chosen = (choose_model(Rows.of(*draw(design, seed)), Wishes()) for seed in range(400))
    assert not any(each.misfit for each in chosen)


def test_a_pinned_line_is_not_weighted_by_its_own_misfit():
    x, t = draw(Design(evenly(80), lambda x: np.exp(4 * x), 0.05))
    assert polysweep.choose(x, t, degree=1).weights == pytest.approx(np.polyfit(x, t, 1)[::-1])


def test_ridge_serves_a_degree_that_the_rows_cannot_bear():
    model = polysweep.choose(*polysweep.book_data(), degree=9)
    between = np.linspace(0, 1, 200)
    assert model.degree == 9 and model.lam > 0 and np.abs(model(between) - wave(between)).max() < 1


def test_a_pinned_degree_interpolates_where_that_does_not_swing():
    model = polysweep.choose([0, 1, 2, 3], [1, 2, 4, 8], degree=3)
    assert model.lam == 0 and model([0, 1, 2, 3]) == pytest.approx([1, 2, 4, 8])


@pytest.mark.parametrize(("levels", "degree"), [(2, None), (3, None), (4, 3)])
def test_a_curve_through_every_level_has_the_noise_of_the_replicates(levels, degree):
    x, t = draw(Design(evenly(levels, 10), lambda x: np.exp(3 * x), 0.1))
    assert polysweep.choose(x, t, degree=degree).noise.sd == pytest.approx(0.1, rel=0.35)


def test_the_order_of_rows_changes_nothing():
    x, t = draw(DESIGNS["floor21"])
    order = np.random.default_rng(1).permutation(x.size)
    first, second = polysweep.choose(x, t), polysweep.choose(x[order], t[order])
    assert first.weights == pytest.approx(second.weights, rel=1e-14)
    assert first.noise == second.noise


@pytest.mark.parametrize("rows", [2000, 2100, 1_200_000])
@pytest.mark.parametrize("memory", [1, 9])
def test_many_rows_get_the_same_kind_of_answer(rows, memory):
    """Noise that is a moving sum is correlated over far less than the width of a bin."""
    x, random = np.linspace(-1, 1, rows), np.random.default_rng(5)
    noise = np.convolve(random.normal(size=rows), np.ones(memory), "same")
    t = 1 + 10 * x + 10 * x**3 + noise
    model = polysweep.choose(x, t)
    assert (model.degree, model.noise.correlation > 0.5) == (3, memory > 1)
    widening = model.standard_errors[3] / polysweep.fit(x, t, 3).standard_errors[3]
    assert 0.8 < widening / np.sqrt(memory) < 1.8


def test_max_error_takes_the_lowest_degree_within_it():
    x = evenly(50)
    largest = [
        np.abs(np.polyval(np.polyfit(x, np.exp(x), m), x) - np.exp(x)).max() for m in range(7)
    ]
    for degree in (1, 3, 6):
        assert polysweep.choose(x, np.exp(x), max_error=1.01 * largest[degree]).degree == degree
    with pytest.raises(ValueError, match=r"0\.001"):
        polysweep.choose(*draw(Design(x, line, 0.1)), max_error=0.001)
