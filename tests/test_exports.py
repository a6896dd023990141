"""A model as code, a spreadsheet formula and an equation."""

import ctypes
import re
from dataclasses import replace

import numpy as np
import polysweep
import pytest
from commands import call
from commands import polysweep as command
from models import (
    CASES,
    NASTY,
    VERSION_1,
    K,
    fitted,
)
from polysweep import escaping
from polysweep.fitting.model.model import Labels
from polysweep.render.exports import equation
from polysweep.scales import Days


@pytest.fixture(params=CASES)
def case(request):
    model, x = fitted(request.param).labelled(NASTY), np.array(CASES[request.param][0], float)
    return model, x, model.predict(x)


def test_exported_python_gives_the_same_bits(case):
    model, x, expected = case
    exec(polysweep.export(model, "python"), module := {})
    # NumPy's logarithms may differ from the model's in the last bit.
    same = pytest.approx(expected, rel=1e-14) if model.x_scale.is_transform else expected.tolist()
    assert [module["predict"](at) for at in x.tolist()] == same
    assert module["predict"](x).tolist() == same


def compiled(source, tool, folder):
    (folder / "model.c").write_text(source, "utf-8")
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]
    call(
        tool("cc"),
        *strict,
        "-O2",
        "-shared",
        "-fPIC",
        "model.c",
        "-o",
        "model.so",
        "-lm",
        cwd=folder,
    )
    return ctypes.CDLL(str(folder / "model.so"))


def c_values(function, kind, x):
    function.argtypes, function.restype = [kind], kind
    return np.array([function(at) for at in x])


def stated_and_true_float_error(model, source, library):
    low, high = model.x_range
    dense = np.append(np.random.default_rng(0).uniform(low, high, 3000), [low, high])
    error = np.abs(c_values(library.predict_float, ctypes.c_float, dense) - model(dense)).max()
    return float(re.search(r"at most (\S+)\.\n", source)[1]), error


def test_exported_c_and_its_stated_float_error(case, tool, tmp_path):
    model, x, expected = case
    source = polysweep.export(model, "c")
    library = compiled(source, tool, tmp_path)
    assert c_values(library.predict, ctypes.c_double, x) == pytest.approx(
        expected, rel=1e-12, abs=1e-12
    )
    stated, error = stated_and_true_float_error(model, source, library)
    assert error <= stated <= 100 * error


@pytest.mark.parametrize(
    ("x", "size", "exists"),
    [
        (1.7e9 + 7 * K, 1, True),  # Floats are 128 apart there.
        (1.7e9 + 33.3 * K, 1, True),
        (1.7e9 + K / 9, 1, False),
        (K * 1e-28, 1e-25, True),
        (K, 1e-44, False),
        (K, 1e39, False),
        (K * 1e38, 1, False),
        (np.append(K[1:] / 39, 1e8), 1e3, False),  # Small at the data, and huge between them.
    ],
)
def test_the_float_bound_is_true_or_there_is_no_float_version(x, size, exists, tool, tmp_path):
    model = polysweep.fit(x, size * np.sin(K / 5), 6)
    source = polysweep.export(model, "c")
    library = compiled(source, tool, tmp_path)
    assert ("no float version" not in source) == exists
    if exists:
        stated, error = stated_and_true_float_error(model, source, library)
        assert error <= stated


def test_float_firmware_is_accurate():
    source = polysweep.export(polysweep.fit(*CASES["firmware"][:3]), "c")
    assert float(re.search(r"at most (\S+)\.\n", source)[1]) < 2e-5


FUNCTIONS = {"ln": np.log, "log10": np.log10, "exp": np.exp}


def as_python(model, form):
    if form == "excel":
        text = polysweep.export(model, "excel", "B2").removeprefix("=").replace("B2", "x").lower()
    elif form == "text":
        text = equation(model).split(", where")[0].removeprefix("t = ")
    else:
        text = polysweep.export(model, "latex").split(r",\quad")[0].removeprefix("t = ")
        text = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", text).replace(r"\,", "*")
        text = text.replace(r"\ln x", "ln(x)").replace(r"\log_{10} x", "log10(x)")
        text = re.sub(r"\\(left|right)?", "", text).replace("{", "(").replace("}", ")")
    return text.replace("^", "**")


@pytest.mark.parametrize(
    ("form", "tolerance"), [("excel", 1e-11), ("latex", 1e-11), ("text", 2e-7)]
)
def test_every_written_equation_gives_the_models_values(case, form, tolerance):
    model, x, expected = case
    values = eval(as_python(model, form), {"x": x, **FUNCTIONS})
    assert np.abs(values - expected).max() <= tolerance * np.abs(expected).max()


@pytest.mark.parametrize("day_zero", ["1899-12-30", "1904-01-01"])
@pytest.mark.parametrize("origin", ["2024-01-01", "2024-01-01T18:00", "1850-06-01"])
def test_a_spreadsheet_formula_takes_dates_in_either_kind_of_workbook(day_zero, origin):
    def serial(year, month, day):
        assert year >= 1904
        return float(Days(day_zero).forward(f"{year}-{month:02}-{day:02}"))

    model = replace(polysweep.load(VERSION_1), x_scale=Days(origin))
    value = eval(as_python(model, "excel"), {"x": serial(2024, 1, 5), "date": serial})
    assert value == pytest.approx(model("2024-01-05"), rel=1e-13)


@pytest.mark.parametrize("cell", ["A0", "A01", "XFE1", "A1048577", "A1+1", ""])
def test_a_cell_that_no_sheet_has_is_refused(cell):
    model = polysweep.load(VERSION_1)
    assert "$XFD$1048576" in polysweep.export(model, "excel", "$XFD$1048576")
    with pytest.raises(ValueError, match="cell must be"):
        polysweep.export(model, "excel", cell)


def test_two_named_exports_share_a_program(tool, tmp_path):
    models = {"kelvin": fitted("thermistor"), "level": fitted("firmware")}
    sources = {
        to: "".join(polysweep.export(model, to, name=name) for name, model in models.items())
        for to in ("python", "c")
    }
    exec(sources["python"], module := {})
    library = compiled(sources["c"], tool, tmp_path)
    for name, model in models.items():
        (single,) = c_values(getattr(library, f"{name}_float"), ctypes.c_float, [3100])
        assert [module[name](3100), single] == pytest.approx([model(3100)] * 2, rel=1e-6)


GROUPS = ["007", "7", "", 'a"\\??/ */\n', "温度1", "Z", "é"]


def c_lot(models, tool, folder):
    function = compiled(polysweep.export(models, "c", name="lot"), tool, folder).lot
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_double], ctypes.c_double
    return lambda group, x: function(group.encode(), x)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_lot_in_c_gives_each_groups_own_bits(count, tool, tmp_path):
    cases = ["constant", "years", "firmware", "timestamps", "origin", "outlier", "degree 25"]
    groups = dict(zip(GROUPS[:count], cases, strict=False))
    models = {group: fitted(case).labelled(NASTY) for group, case in groups.items()}
    predict = c_lot(models, tool, tmp_path)
    for group, case in groups.items():
        x = np.array(CASES[case][0], float)
        assert [predict(group, at) for at in x] == models[group](x).tolist()
    assert np.isnan([predict(group, 1.0) for group in ("0", "07", "zz", "温度2")]).all()


def test_groups_that_are_numbers_go_by_their_text(tool, tmp_path):
    fits = polysweep.fit_groups(K, K * (K % 4) + np.cos(K), 8 + K % 4, degree=1)
    predict = c_lot(fits, tool, tmp_path)
    polysweep.save(fits, tmp_path / "models.jsonl")
    for group in range(8, 12):
        assert predict(str(group), 5) == polysweep.load(tmp_path, group)(5) == fits[group](5)


def test_a_lot_in_c_keeps_its_transforms(tool, tmp_path):
    model = fitted("thermistor")
    assert c_lot({"a": model}, tool, tmp_path)("a", 1e4) == pytest.approx(model(1e4), rel=1e-14)
    with pytest.raises(ValueError, match="differ in their transforms"):
        polysweep.export({"a": model, "b": fitted("years")}, "c")
    with pytest.raises(ValueError, match="choose one with --group"):
        polysweep.export({"a": model}, "excel")


def test_a_lot_in_c_counts_all_its_dates_from_one_origin(tool, tmp_path):
    first = polysweep.load(VERSION_1)
    models = {"a": first, "b": replace(first, x_scale=Days("2024-01-03T12:00"))}
    assert "in days from 2024-01-01" in polysweep.export(models, "c")
    assert c_lot(models, tool, tmp_path)("b", 4.0) == models["b"]("2024-01-05")


@pytest.mark.parametrize(
    ("to", "name"),
    [("python", "lambda"), ("python", "a b"), ("c", "double"), ("c", "2x"), ("c", "f(){}")],
)
def test_a_name_that_would_not_compile_is_refused(to, name):
    with pytest.raises(ValueError, match="name"):
        polysweep.export(polysweep.load(VERSION_1), to, name=name)


def test_exported_code_is_utf_8_whatever_the_terminal_uses(tmp_path):
    model = fitted("origin")
    assert polysweep.export(replace(model, lam=0.5), "python").isascii()
    polysweep.save(model.labelled(Labels("m²", "温度")), tmp_path / "model.json")
    source = command(
        "export", tmp_path, "--to", "python", "--name", "f", env={"PYTHONIOENCODING": "cp1252"}
    )
    assert "t is '温度'; x is 'm²'" in source and "def f(x)" in source


def test_names_stay_text_in_latex():
    text = polysweep.export(polysweep.fit(K, K, 1).labelled(NASTY), "latex")
    assert r"\mbox{\textbackslash{}input\{no\} \$\%\&\_ " in text and text.count("\n") == 1
    assert "温" in text and "度" in text
    assert escaping.latex("Δp (μbar)") == r"\ensuremath{\Delta}p (\ensuremath{\mu}bar)"


def test_latex_compiles_whatever_the_names(tool, tmp_path):
    names = [NASTY, Labels("R (Ω)", "Δp (μbar)"), Labels("CO₂ (µg·m⁻³) ≥ 5 °C", "حرارة ą 🙂")]
    models = [
        fitted(case).labelled(labels)
        for case in ("thermistor", "power law", "arrhenius")
        for labels in names
    ]
    lines = [f"${polysweep.export(model, 'latex')}$" for model in models]
    lines += [escaping.latex(chr(code)) for code in [*range(0x500), *range(0x1D00, 0x2300)]]
    body = "\n\n".join(lines)
    document = f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (tmp_path / "model.tex").write_text(document, "utf-8")
    call(tool("pdflatex"), "-interaction=batchmode", "-halt-on-error", "model.tex", cwd=tmp_path)
    assert (tmp_path / "model.pdf").stat().st_size
