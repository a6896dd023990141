"""A fitted model at work: saved, loaded, inverted and exported."""

import ctypes
import json
import re
from pathlib import Path

import numpy as np
import polysweep
import pytest
from commands import call
from polysweep.fitting.model.model import Labels
from polysweep.render.exports import equation

K = np.arange(40)
CASES = {
    "years": (np.arange(2015, 2021), [3.1, 3.9, 5.2, 7.1, 9.4, 12.3], 2, {}),
    "firmware": (np.linspace(3000, 3200, 40), 20 + np.sin(K / 9), 5, {}),
    "timestamps": (1.7e9 + 3600.5 * K, np.sin(K / 9), 4, {}),
    "origin": (K + 100, np.sqrt(K + 100), 3, {"through_origin": True, "sigma": 0.1}),
    "outlier": (np.append(K[1:] / 7, 1e7), np.sin(K / 9), 5, {}),
    "degree 25": (np.cos(K / 12.5), np.cos(K), 25, {"lam": 1e-20}),
    "constant": (K, np.cos(K), 0, {}),
    "interpolation": ([1, 2, 4], [1, 5, 2], 2, {}),
}
NASTY = Labels('x"""*/ \\\n#include <no>\nraise SystemExit \\', "\\input{no} $%&_ 温度")


@pytest.fixture(params=CASES)
def case(request):
    x, t, degree, options = CASES[request.param]
    model, x = polysweep.fit(x, t, degree, **options).labelled(NASTY), np.array(x, float)
    return model, x, model.predict(x)


def test_a_loaded_model_gives_the_same_bits(case, tmp_path):
    model, x, _ = case
    polysweep.save(model, tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_bytes(), parse_constant=pytest.fail)
    (tmp_path / "model.json").write_text(json.dumps(content, indent=7, sort_keys=True))
    loaded = polysweep.load(tmp_path)
    for before, after in zip(model.intervals(x * 1.001), loaded.intervals(x * 1.001), strict=True):
        assert before.tobytes() == after.tobytes()
    assert (loaded.labels, loaded.weights.tolist()) == (NASTY, model.weights.tolist())


VERSION_1 = Path(__file__).parent / "data/model-version-1.json"


def test_a_version_1_file_still_opens():
    """It holds a line through t = 0, 1, 2, 4 on the first four days of 2024."""
    model = polysweep.load(VERSION_1)
    found = model.intervals("2024-01-05")
    assert (model.weights.tolist(), found.t, found.extrapolated) == ([-0.2, 1.3], 5.0, True)
    assert found.prediction[1] - 5 == pytest.approx(4.30265273 * np.sqrt(0.15 * 2.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "Upgrade"),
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


def test_exported_python_gives_the_same_bits(case):
    model, x, expected = case
    exec(polysweep.export(model, "python"), module := {})
    assert (
        [module["predict"](at) for at in x.tolist()]
        == module["predict"](x).tolist()
        == expected.tolist()
    )


def test_exported_c_and_its_stated_float_error(case, tool, tmp_path):
    model, x, expected = case
    source = polysweep.export(model, "c")
    (tmp_path / "model.c").write_text(source, "utf-8")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]
    call(tool("cc"), *strict, "-O2", "-shared", "-fPIC", "model.c", "-o", "model.so", cwd=tmp_path)
    library = ctypes.CDLL(str(tmp_path / "model.so"))
    for function, kind in (
        (library.predict, ctypes.c_double),
        (library.predict_float, ctypes.c_float),
    ):
        function.argtypes, function.restype = [kind], kind
    assert [library.predict(at) for at in x] == pytest.approx(expected, rel=1e-12, abs=1e-12)
    dense = np.random.default_rng(0).uniform(x.min(), x.max(), 3000)
    error = np.abs([library.predict_float(at) for at in dense] - model.predict(dense)).max()
    assert error <= float(re.search(r"at most (\S+)\.\n", source)[1]) <= 100 * error


def test_float_firmware_is_accurate():
    source = polysweep.export(polysweep.fit(*CASES["firmware"][:3]), "c")
    assert float(re.search(r"at most (\S+)\.\n", source)[1]) < 2e-5


def as_python(model, form):
    if form == "excel":
        return polysweep.export(model, "excel", "B2").removeprefix("=").replace("B2", "x")
    if form == "text":
        return equation(model).split(", where")[0].removeprefix("t = ").replace("^", "**")
    text = polysweep.export(model, "latex").split(r",\quad")[0].removeprefix("t = ")
    text = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", text).replace(r"\,", "*")
    return re.sub(r"\^\{(\d+)\}", r"**\1", text)


@pytest.mark.parametrize(
    ("form", "tolerance"), [("excel", 1e-11), ("latex", 1e-11), ("text", 2e-7)]
)
def test_every_written_equation_gives_the_models_values(case, form, tolerance):
    model, x, expected = case
    values = eval(as_python(model, form), {"x": x})
    assert np.abs(values - expected).max() <= tolerance * np.abs(expected).max()


def test_a_spreadsheet_formula_takes_dates():
    assert eval(as_python(polysweep.load(VERSION_1), "excel"), {"x": 45296}) == pytest.approx(5)


def test_names_stay_text_in_latex():
    text = polysweep.export(polysweep.fit(K, K, 1).labelled(NASTY), "latex")
    assert r"\mbox{\textbackslash{}input\{no\} \$\%\&\_ 温度}" in text and text.count("\n") == 1
