"""The `polysweep` command, from a user's file to answers."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from commands import EXAMPLE, contents, polysweep, write_rows

REAL = {
    "Auto.csv": ("--x horsepower --t MPG", 392, [56.9000997, -0.46618963, 0.0012305361]),
    "co2_mm_mlo.txt": (
        "--x 3 --t 4 --missing -99.99",
        712,
        [46877.9627, -48.3473678, 0.0125465256],
    ),
    "GLB.Ts+dSST.csv": ("--x Year --t J-D", 139, [317.853042, -0.333598250, 8.74597266e-5]),
    "dowjones.csv": ("", 649, [197.776285, -0.0459835743, 4.21130121e-6]),
    "billups2002.xlsx": (
        "--sheet Data --x 'Age (Ma)' --t d18O",
        95,
        [3.83269071, -0.174172012, 0.00374980646],
    ),
    "AirQualityUCI.csv": (
        "--x 'PT08.S2(NMHC)' --t 'C6H6(GT)' --missing -200",
        8991,
        [-1.44017692, -0.00290277118, 1.49490425e-5],
    ),
}


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def model_in(folder):
    return json.loads((folder / "model.json").read_bytes())


@pytest.mark.parametrize("name", REAL)
def test_real_files(reference, name):
    options, rows, weights = REAL[name]
    (model,) = objects(
        polysweep("fit", reference / "real" / name, "--degree", 2, "--json", *shlex.split(options))
    )
    assert (model["rows_used"], model["weights"]) == (rows, pytest.approx(weights, rel=2e-8))


def test_auto_from_file_to_report_and_back(reference, tmp_path):
    (tmp_path / "Auto.csv").write_bytes((reference / "real/Auto.csv").read_bytes())
    said = polysweep(
        "run", "Auto.csv", "--x", "horsepower", "--t", "mpg", "--out", "fit", cwd=tmp_path
    )
    assert "392 rows used, 5 dropped" in said and "Note" not in said and "localrule" not in said
    assert model_in(tmp_path / "fit")["degree"] == 2 and "The noise is uneven" in said
    options, _, textbook = REAL["Auto.csv"]
    plain = "fit", "Auto.csv", *options.split(), "--noise", "even", "--outliers", "keep", "--json"
    (model,) = objects(polysweep(*plain, cwd=tmp_path))
    assert model["weights"] == pytest.approx(textbook, rel=2e-8)
    command = re.search(
        r"<code>polysweep (fit .*?)</code>", (tmp_path / "fit/report.html").read_text("utf-8")
    )
    assert objects(polysweep(*command[1].split(), "--json", cwd=tmp_path)) == [
        model_in(tmp_path / "fit") | {"ln_lambda": None}
    ]


def test_no_polynomial_fits_the_motorcycle(reference, tmp_path):
    run = ("run", reference / "real/mcycle.csv", "--out", tmp_path)
    asked = polysweep(*run, fails=True)
    assert asked.count("\n") == 1 and "'Index', 2 'times', 3 'accel'" in asked
    polysweep(*run, "--x", "times", "--t", "accel")
    assert "No polynomial fits" in (tmp_path / "report.html").read_text("utf-8")


def test_fit_prints_plain_and_ridge_weights(tmp_path):
    (tmp_path / "points.txt").write_text("10 23\n20 43\n30 63\n")
    said = polysweep(
        "fit", "points.txt", "--degree", 1, "--ln-lambda", "-inf", "--ln-lambda", 0, cwd=tmp_path
    )
    plain, ridge = np.array(re.findall(r"w\d +x\^\d +(\S+)", said), float).reshape(2, 2)
    assert plain.tolist() == [3, 2]
    assert ridge == pytest.approx(np.linalg.solve([[4, 60], [60, 1401]], [129, 2980]))


def test_fit_reads_standard_input_and_takes_the_reading_options():
    piped = "a;b\n1;1,500\n2;2,500\n3;3,500\n4;99\n"
    options = ["--x", "a", "--y", "b", "--decimal", "comma", "--rows", "1:4", "--noise", "even"]
    (model,) = objects(polysweep("fit", "-", "--degree", 1, "--json", *options, piped=piped))
    assert model["weights"] == [0.5, 1]


def test_help_shows_no_value_beside_a_flag():
    for words in ([], ["run"], ["fit"]):
        shown = polysweep(*words, "--help")
        assert "--help" in shown and "bool" not in shown.lower()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit rows.csv --degree 4", "3 distinct x determine at most degree 2"),
        ("fit rows.csv --degree 1 --ln-lambda nan", "--ln-lambda takes"),
        ("fit absent.csv --degree 1", "absent.csv"),
        ("run absent.csv --out o", "absent.csv"),
        ("run rows.csv --out rows.csv", "Choose another --out"),
        ("run rows.csv --out o", "--degree"),
        ("run rows.csv --out o --max-degree 99", "limit of 30"),
        ("run rows.csv --out o --degree 1 --no-such-option", "--no-such-option"),
        ("run rows.csv --out o --max-degre=2", "--max-degre. Did you mean --max-degree?"),
        ("run rows.csv --out o --croes 1", "--croes. Did you mean --cores?"),
        ("run rows.csv more.csv --out o", "Unexpected argument more.csv"),
        ("run - --out o", "Use fit -"),
        ("run rows.csv --out o --out p", "--out is given 2 times"),
        ("fit rows.csv --degree 1 --x x --x=t", "--x is given 2 times"),
        ("predict model.json 1 --level 0.9 --level 0.5", "--level is given 2 times"),
        ("fit rows.csv --degree 1 --validation 2", "--validation is for choosing"),
        ("fit rows.csv --validation 1", "--validation: 1 is less than the minimum of 2"),
        ("fit rows.csv --x-transform sqrt", "--x-transform: 'sqrt' is not one of log, log10,"),
        ("fit rows.csv --weight 1/x --sigma t", "--weight and --sigma both"),
        ("book --out o --noise -1", "--noise: -1"),
        ("run s.yaml --out o --decimal comma", "Set file.decimal in s.yaml"),
        ("predict rows.csv 1", "damaged"),
        ("verify .", "no finished study"),
    ],
)
def test_one_clear_message(tmp_path, words, message):
    before = write_rows(tmp_path / "rows.csv", "x,t", [1, 2, 3], [1, 4, 8]).read_bytes()
    said = polysweep(*words.split(), cwd=tmp_path, fails=True)
    assert said.startswith("Error: ") and said.count("\n") == 1 and message in said
    assert (tmp_path / "rows.csv").read_bytes() == before


def test_dates_through_run_predict_and_invert(tmp_path):
    days = pd.date_range("2024-01-01", periods=8).strftime("%Y-%m-%d")
    write_rows(tmp_path / "a.csv", "Day,Level", days, range(-3, 5))
    write_rows(tmp_path / "b.csv", "Day,Level", ["2024-01-10"], [8])
    assert "test RMS error 2," in polysweep(
        "run", "a.csv", "--test", "b.csv", "--out", ".", cwd=tmp_path
    )
    model = model_in(tmp_path)
    assert (model["weights"], model["x_origin"], model["x_unit"]) == ([-3, 1], "2024-01-01", "day")

    inside, outside = objects(
        polysweep("predict", "model.json", "2024-01-02", -2, "--json", cwd=tmp_path)
    )
    assert inside == {
        "x": 1,
        "t": -2,
        "confidence": [-2, -2],
        "prediction": [-2, -2],
        "extrapolated": False,
    }
    assert (outside["t"], outside["extrapolated"]) == (-5, True)
    for words in (["b.csv"], ["--file", "b.csv"]):
        assert re.search(
            r"2024-01-10 +8 +6 .* extrapolated", polysweep("predict", ".", *words, cwd=tmp_path)
        )
    said = polysweep("invert", ".", -1, 99, cwd=tmp_path)
    assert re.search(r"-1 +2024-01-03", said) and "99: none" in said
    assert objects(polysweep("invert", ".", -1, "--json", cwd=tmp_path))[0]["x"] == pytest.approx(2)
    assert "def predict(x)" in polysweep("export", ".", "--to", "python", cwd=tmp_path)


def test_sigma_origin_and_pins(tmp_path):
    write_rows(tmp_path / "a.csv", "x,t,err", range(1, 6), [1, 2.1, 2.9, 4, 5], [0.5] * 5)
    pins = [
        "--sigma",
        "ERR",
        "--through-origin",
        "--degree",
        "1",
        "--ln-lambda",
        "-inf",
        "--cores",
        "1",
    ]
    assert "χ²/dof 0.01982" in polysweep("run", "a.csv", "--out", "o", *pins, cwd=tmp_path)
    assert model_in(tmp_path / "o")["standard_errors"] == pytest.approx([0, 0.5 / 55**0.5])


def test_files_that_it_did_not_write_are_left_alone(tmp_path):
    (tmp_path / "figures").mkdir()
    mine = {"report.html": b"mine", "figures/photo.png": b"mine too"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    assert "report.html is not polysweep's" in polysweep(
        "run", EXAMPLE, "--out", tmp_path, fails=True
    )
    assert contents(tmp_path) == mine

    (tmp_path / "report.html").unlink()
    polysweep("run", EXAMPLE, "--out", tmp_path)
    built = contents(tmp_path)
    assert built["figures/photo.png"] == b"mine too"
    said = polysweep("run", tmp_path / "data/train.parquet", "--out", tmp_path, fails=True)
    assert "both an input and an output" in said
    polysweep("run", EXAMPLE, "--out", tmp_path, "--x", "no such column", fails=True)
    said = polysweep(
        "run", EXAMPLE, "--out", tmp_path, "--degree", 25, "--ln-lambda=-inf", fails=True
    )
    assert "21 distinct x" in said
    assert contents(tmp_path) == built
    (tmp_path / "tables/weights.md").write_text("edited")
    assert "has been changed" in polysweep(
        "run", EXAMPLE, "--out", tmp_path, "--degree", 1, fails=True
    )
    (tmp_path / "tables/weights.md").unlink()
    polysweep("run", EXAMPLE, "--out", tmp_path)
    assert contents(tmp_path) == built
    assert objects(polysweep("fit", EXAMPLE, "--json")) == [model_in(tmp_path)]


def test_a_study_that_fails_is_named_and_the_others_arrive(tmp_path):
    (tmp_path / "s.yaml").write_text(
        f"""studies:
          good: {{generator: , show: {{figures: []}}}}
          bad: {{file: {{path: '{EXAMPLE}', x: nothing}}}}"""
    )
    said = polysweep("run", "s.yaml", "--out", "o", "--keep-going", cwd=tmp_path, fails=True)
    assert said.startswith("Error: Study 'bad': ") and "nothing" in said
    assert (tmp_path / "o/good/report.html").exists() and not (tmp_path / "o/bad").exists()


def test_parquet_parts_are_streamed_in_place_and_drawn_as_a_density(tmp_path):
    (tmp_path / "parts").mkdir()
    random, parts = np.random.default_rng(0), []
    for index in range(3):
        x = random.random(400_000)
        parts.append(pd.DataFrame({"x": x, "t": 1 + x * x + random.normal(size=x.size) / 10}))
        parts[-1].to_parquet(tmp_path / f"parts/{index}.parquet")
    assert "1,200,000 rows used" in polysweep("run", "parts", "--out", "o", cwd=tmp_path)
    rows = pd.concat(parts)
    assert model_in(tmp_path / "o")["weights"] == pytest.approx(np.polyfit(rows.x, rows.t, 2)[::-1])
    assert (
        pd.read_parquet(tmp_path / "o/analysis/density.parquet").sum().tolist() == [1_200_000] * 2
    )
    assert sum(map(len, contents(tmp_path / "o").values())) < 3e6
