"""Models and grids as a notebook shows them."""

import sys

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import polysweep
import pytest
from commands import ROOT, call
from matplotlib import pyplot
from matplotlib.figure import Figure
from models import CASES, VERSION_1, fitted
from polysweep.fitting.model.model import Labels

matplotlib.use("agg")


def test_the_example_notebook_gives_the_books_tables():
    notebook = nbformat.read(ROOT / "docs/examples/curve_fitting.ipynb", as_version=4)
    nbformat.validate(notebook)
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")
    assert names["table"].round(2).loc[9, "M = 9"] == 125201.43
    assert names["penalised"].round(2).loc[9].tolist() == [72.68, 0.01]
    assert names["model"].degree == 3


@pytest.mark.parametrize("name", CASES)
def test_every_model_shows_its_weights_and_draws_its_curve(name):
    model, (x, t) = fitted(name), CASES[name][:2]
    for shown in (model.summary(), repr(model.summary()), model._repr_html_()):
        assert all(repr(weight) in shown for weight in model.weights.tolist())
    assert "\n" in repr(model.summary())
    ax = Figure().add_subplot()
    assert model.plot(x, t, ax=ax) is ax
    (curve,) = (line for line in ax.lines if line.get_label().startswith("fit"))
    assert curve.get_ydata() == pytest.approx(model(curve.get_xdata()))


def test_the_names_of_series_reach_every_model():
    load = pd.Series(np.arange(12.0), name="load")
    strain = pd.Series(2 * load + np.cos(load * load), name="strain")
    grid = polysweep.sweep(load, strain, range(3))
    models = polysweep.fit(load, strain, 1), polysweep.choose(load, strain), grid.select()
    for model in (*models, grid.model(1)):
        assert model.summary().startswith("strain = ")
        assert model.plot(ax=Figure().add_subplot()).get_xlabel() == "load"


def test_a_name_stays_text_in_html():
    html = fitted("years").labelled(Labels("<script>x</script>", "a & b"))._repr_html_()
    assert "<script" not in html and "&lt;script&gt;x" in html and "a &amp; b" in html


def test_a_summary_names_the_rows_set_aside():
    x = np.arange(40.0)
    t = x + np.random.default_rng(0).normal(0, 0.1, 40) + 500 * (x == 17)
    summary = polysweep.choose(x, t).summary()
    assert "index 17." in summary and 'noise="even", outliers="keep"' in summary


@pytest.mark.parametrize("x", [2.5, [1, 9], [[1, 2], [3, 9]], []])
def test_intervals_as_a_frame(x):
    found = polysweep.load(VERSION_1).intervals(x)
    frame = found.to_frame()
    assert frame.x.tolist() == np.ravel(x).tolist()
    ends = frame[["prediction_low", "prediction_high"]].to_numpy()
    assert ends.tolist() == found.prediction.reshape(-1, 2).tolist()
    assert frame.extrapolated.tolist() == (np.ravel(x) > 3).tolist()


def test_a_grid_says_what_it_holds():
    grid = polysweep.sweep([1, 1, 2, 2, 3, 3], [1, 2, 4, 3, 9, 8], range(4), [0, 0.5])
    assert repr(grid) == "Grid(4 degrees from 0 to 3, 2 λ from 0 to 0.5, 6 rows, 1 unsolved)"
    assert f"<td>{grid.train_rms[1, 0]:.6g}</td>" in grid._repr_html_()
    (training, *_) = grid.plot(ax=Figure().add_subplot()).lines
    assert np.array_equal(training.get_ydata(), grid.train_rms[:, 0], equal_nan=True)


def test_fitting_loads_neither_pandas_nor_matplotlib():
    program = (
        "import sys, polysweep; model = polysweep.choose(range(9), [1, 3, 2, 5, 4, 7, 6, 9, 8]);"
        "repr(model), model.intervals(1), model.invert(4), polysweep.Grid;"
        "print([name for name in ('pandas', 'matplotlib') if name in sys.modules])"
    )
    assert call(sys.executable, "-c", program).strip() == "[]"
