"""A fitted model at work: saved, loaded and predicting."""

import json
import pickle
from dataclasses import replace

import numpy as np
import polysweep
import pytest
from models import (
    CASES,
    DATA,
    KELVIN,
    NASTY,
    OHMS,
    VERSION_1,
    fitted,
    with_noise,
)
from polysweep.fitting.model.noise import Profile, WeightLaw
from polysweep.results.model_file import Lot, save_lot
from polysweep.scales import Days, Log10


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_gives_the_same_bits(name, tmp_path):
    model, x = fitted(name).labelled(NASTY), np.array(CASES[name][0], float)
    polysweep.save(model, tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_bytes(), parse_constant=pytest.fail)
    (tmp_path / "model.json").write_text(json.dumps(content, indent=7, sort_keys=True))
    loaded = polysweep.load(tmp_path)
    for before, after in zip(model.intervals(x * 1.001), loaded.intervals(x * 1.001), strict=True):
        assert before.tobytes() == after.tobytes()
    assert (loaded.labels, loaded.weights.tolist()) == (NASTY, model.weights.tolist())


def test_a_version_1_file_still_opens():
    """It holds a line through t = 0, 1, 2, 4 on the first four days of 2024."""
    model = polysweep.load(VERSION_1)
    found = model.intervals("2024-01-05")
    assert (model.weights.tolist(), found.t, found.extrapolated) == ([-0.2, 1.3], 5.0, True)
    assert found.prediction[1] - 5 == pytest.approx(4.30265273 * np.sqrt(0.15 * 2.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 3'), "Upgrade"),
        (lambda text: text[:300], "damaged"),
        (lambda text: text.replace("1.3]", "1.4]", 1), "checksum"),
        (lambda text: text.replace('"curve"', '"kurve"'), "lacks 'curve'"),
        (lambda text: "[]", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, change, message):
    (tmp_path / "model.json").write_text(change(VERSION_1.read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=message):
        polysweep.load(tmp_path / "model.json")


def test_extrapolation_is_marked():
    found = polysweep.fit(range(1, 8), np.cos(range(7)), 2).intervals([0.9, 1, 7, 30])
    assert found.extrapolated.tolist() == [True, False, False, True]


@pytest.mark.parametrize("name", ["sigma", "drift", "far"])
def test_version_1_predicts_the_bits_that_it_did_in_0_1_0(name, tmp_path):
    expected = json.loads((DATA / "model-version-1-predictions.json").read_bytes())[name]
    model = polysweep.load(DATA / f"model-version-1-{name}.json")
    polysweep.save(model, tmp_path / "model.json")
    for each in (model, polysweep.load(tmp_path)):
        found = each.intervals(expected["x"])
        assert {key: getattr(found, key).tolist() for key in expected} == expected
        assert each.noise.known == (name == "sigma")


EVERYTHING = {
    "set_aside": np.arange(0, 10**8, 100),
    "set_aside_lines": np.arange(2, 10**8, 100),
    "kept_range": (-np.inf, 50.0),
    "excluded_lines": (3, 9),
}


@pytest.mark.parametrize(
    "noise",
    [
        {"profile": Profile((0.0, 1.5), (0.1, 0.3)), "uneven": True, "modelled": True},
        {"law": WeightLaw("1/t", 0.2), "shared": 0.5, "correlation": 0.25},
    ],
)
def test_the_noise_and_the_rows_left_out_are_kept(noise, tmp_path):
    model = replace(with_noise(fitted("power law"), **noise), **EVERYTHING)
    polysweep.save(model, tmp_path / "model.json")
    for copy in (polysweep.load(tmp_path), pickle.loads(pickle.dumps(model))):
        assert (copy.noise, copy.x_scale, copy.x_range) == (model.noise, Log10(), (1, 40))
        for key, value in EVERYTHING.items():
            assert np.array_equal(getattr(copy, key), value)


GROUPS = {"007": "years", "7": "thermistor", 'a "b"\\\n温度': "origin", "": "constant"}


@pytest.mark.parametrize("reformatted", [False, True])
def test_a_lot_gives_each_group_its_own_model(reformatted, tmp_path):
    path = tmp_path / "models.jsonl"
    save_lot(((group, fitted(name)) for group, name in GROUPS.items()), path, by="sensor")
    if reformatted:
        lines = map(json.loads, path.read_bytes().splitlines())
        path.write_text("".join(json.dumps(line, sort_keys=True) + "\r\n\n" for line in lines))
    assert (list(Lot(path)), Lot(path).by) == (list(GROUPS), "sensor")
    for group, name in GROUPS.items():
        assert polysweep.load(tmp_path, group)(2020) == fitted(name)(2020)


def test_a_group_must_be_named_once_and_be_there(tmp_path):
    path = tmp_path / "lot.json"
    save_lot([("007", fitted("years")), ("8", fitted("origin"))], path)
    for file, group, message in [
        (path, None, "'007', '8'. Choose one with --group"),
        (path, "7", "no curve for the group '7'; it has '007'"),
        (VERSION_1, "7", "holds one curve"),
    ]:
        with pytest.raises(ValueError, match=message):
            polysweep.load(file, group)
    text = path.read_bytes()
    for changed, message in [(text * 2, "two models of the group '007'"), (text[:-99], "damaged")]:
        path.write_bytes(changed)
        with pytest.raises(ValueError, match=message):
            polysweep.load(path, "8")


def test_editing_the_noise_or_a_transform_is_noticed(tmp_path):
    path = tmp_path / "model.json"
    polysweep.save(fitted("thermistor"), path)
    text = path.read_text("utf-8")
    for old, new in [('"log"', '"log10"'), ('"shared": 0.0', '"shared": 0.5')]:
        path.write_text(text.replace(old, new), "utf-8")
        with pytest.raises(ValueError, match="checksum"):
            polysweep.load(path)


def test_a_date_model_takes_text_that_is_a_number_as_days():
    model = polysweep.load(VERSION_1)
    assert model("100") == model(100) == model("2024-04-10") == model(np.datetime64("2024-04-10"))
    assert model(["2024", "2024-01-02T12:00"]).tolist() == model([2024, 1.5]).tolist()
    with pytest.raises(ValueError, match="neither a number of days nor a date"):
        model("last week")


def test_dates_go_to_days_and_back():
    dates = np.array(["1850-03-01T06:00", "2024-02-29T23:59:59.5"], "datetime64[us]")
    scale = Days("2024-01-01")
    assert (scale.inverse(scale.forward(dates)) == dates).all()
    assert scale.text(31.5) == "2024-02-01T12:00"


def test_a_profile_is_linear_and_never_falls_beyond_its_ends():
    x = np.array([-1, 0.5, 2, 5.0])
    assert Profile((0, 1, 3), (1, 2, 6))(x).tolist() == [1, 1.5, 4, 10]
    assert Profile((0, 1, 3), (3, 2, 1))(x).tolist() == [4, 2.5, 1.5, 1]
    assert Profile((7,), (2,))(x).tolist() == [2, 2, 2, 2]


def test_a_profile_of_many_rows_follows_their_sigma():
    x = np.random.default_rng(0).permutation(np.geomspace(1, 1000, 5000))
    profile = Profile.through(x, x / 10)
    assert len(profile.x) == 200 and profile(x) == pytest.approx(x / 10, rel=1e-3)
    assert Profile.through(np.array([2.0, 2]), np.array([1.0, 7])).sd == pytest.approx([5])


@pytest.mark.parametrize(("law", "sd"), [("1/x", 2), ("1/x2", 4), ("1/t", 3), ("1/t2", 9)])
def test_a_law_of_weights_gives_the_noise_at_any_x(law, sd):
    model = with_noise(polysweep.fit([1, 2, 3], [3, 5, 7], 1), law=WeightLaw(law, 0.1))
    assert model.noise_sd(np.array([4.0])) == pytest.approx([0.1 * sd])


def test_weighted_prediction_intervals_are_those_of_r(reference):
    x, t = np.loadtxt(reference / "calibration/toluene.csv", delimiter=",", skiprows=1).T
    found = polysweep.fit(x, t, 1, weight="1/x2").intervals([23, 3000]).prediction
    assert found.ravel() == pytest.approx([21.900579, 74.023922, 1067.0656, 7910.1524], rel=1e-7)


def test_a_thermistor_is_seen_in_ohms_and_kelvin():
    model = fitted("thermistor")
    found = model.intervals(OHMS)
    assert np.abs(found.t - KELVIN).max() < 0.02 and not found.extrapolated.any()
    assert model.x_range == (340, 336_000)
    assert (found.prediction[:, 0] < KELVIN).all() and (found.prediction[:, 1] > KELVIN).all()
    width = np.ptp(model.intervals(1e4, sigma=0.5).prediction)  # σ is in kelvin too
    assert width == pytest.approx(2 * 2.0423 * 0.5, rel=1e-3)
    with pytest.raises(ValueError, match=r"takes ln\(x\), so x must be above 0; got -3"):
        model([100, -3])


def test_an_interval_of_a_reciprocal_stops_at_its_pole():
    model = polysweep.fit([1, 2, 3, 4], [1, 30, 2, 9], 1, t_transform="reciprocal")
    found = model.intervals(2.5)
    assert 0 < found.prediction[0] < found.t < found.prediction[1] == np.inf
