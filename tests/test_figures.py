"""What the figures draw, read back from their axes."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from commands import write_rows
from in_process import said, study_of
from matplotlib.backends.backend_agg import FigureCanvasAgg
from polysweep.render.figures import FIGURES
from polysweep.results.files import OutcomeFiles, load_results
from polysweep.study.config import read_yaml, resolve
from polysweep.study.paths import DEFAULT_CONFIG
from scipy import stats

NOISE = np.random.default_rng(0).normal(size=600)


def drawn(name, results):
    """The first axes of a figure, and what is on them by label."""
    figure = FIGURES[name](results)
    FigureCanvasAgg(figure).draw()
    axes = figure.axes[0]
    return axes, {artist.get_label(): artist for artist in axes.get_children()}


@pytest.mark.parametrize("order", ["rising", "shuffled"])
def test_with_sigma_that_varies_tenfold_the_band_holds_95_percent(tmp_path, order):
    x, sigma = np.linspace(0, 10, 600), np.linspace(0.1, 1, 600)
    sigma = sigma if order == "rising" else np.random.default_rng(1).permutation(sigma)
    t = x + sigma * NOISE
    results = study_of(
        write_rows(tmp_path / "a.csv", "x,t,s", x, t, sigma), tmp_path, file__sigma="s"
    )
    _, artists = drawn("fit", results)
    (band,) = artists["95% prediction"].get_paths()
    assert 0.93 <= band.contains_points(np.column_stack([x, t])).mean() <= 0.98
    assert len(artists["± σ"].get_segments()) == 600
    axes, artists = drawn("residuals", results)
    assert axes.get_ylabel() == "standardised residual"
    assert artists["data"].get_ydata() == pytest.approx((t - results.outcome.model(x)) / sigma)
    assert "Weighted residual standard deviation" in said(results)


@pytest.mark.parametrize(
    ("levels", "scale"),
    [
        ([1, 10, 100, 1000, 10_000], "log"),
        ([0, 1, 10, 100, 1000], "symlog"),
        ([1, 250, 500, 750, 1000], "linear"),
        ([-1000, -10, 0, 10, 1000], "linear"),
    ],
)
def test_standards_that_span_decades_get_logarithmic_axes(tmp_path, levels, scale):
    x = np.repeat(levels, 3)
    t = 0.5 + 2 * x * (1 + NOISE[:15] / 50) + NOISE[15:30] / 50
    results = study_of(write_rows(tmp_path / "a.csv", "x,t", x, t), tmp_path)
    axes, artists = drawn("fit", results)
    assert axes.get_xscale() == drawn("residuals", results)[0].get_xscale() == scale
    assert (axes.get_yscale() == "linear") == (scale == "linear")
    on_axes = (axes.transData - axes.transAxes).transform(artists["data"].get_xydata())
    assert ((on_axes > 0) & (on_axes < 1)).all()


@pytest.mark.parametrize("rows", [100, 100_000])
@pytest.mark.parametrize(
    ("outliers", "label"), [("auto", "set aside"), ("keep", "far, but fitted")]
)
def test_one_spike_is_marked_and_the_data_still_fill_the_plot(tmp_path, rows, outliers, label):
    x = np.linspace(0, 1, rows)
    t = x + np.resize(NOISE, rows) / 10
    t[rows // 2] = rows / 5
    pd.DataFrame({"x": x, "t": t}).to_parquet(tmp_path / "a.parquet")
    results = study_of(
        tmp_path / "a.parquet", tmp_path, choose__outliers=outliers, choose__noise="even"
    )
    axes, artists = drawn("fit", results)
    assert np.ptp(axes.get_ylim()) < 2.5 * np.ptp(np.delete(t, rows // 2))
    mark = artists[f"{label}: to {rows / 5:.4g}"]
    assert mark.get_xydata().tolist() == [[x[rows // 2], axes.get_ylim()[1]]]


def test_a_row_left_out_beyond_the_axis_is_marked_on_its_edge(tmp_path):
    x = np.append(np.linspace(0, 1, 39), 1e4)
    path = write_rows(tmp_path / "a.csv", "x,t", x, np.linspace(0, 1, 40) + NOISE[:40] / 50)
    axes, artists = drawn("fit", study_of(path, tmp_path, prepare__exclude=[41]))
    assert axes.get_xlim()[1] < 1.1 and artists["excluded: x to 1e+04"].get_marker() == ">"


@pytest.mark.parametrize("step", ["70ms", "1s", "47s", "13min", "7h", "2D", "9D", "100D", "800D"])
def test_the_labels_of_dates_do_not_collide(tmp_path, step):
    times = pd.date_range("1990-03-30 22:10", periods=40, freq=step, tz="Europe/Berlin")
    path = write_rows(
        tmp_path / "a.csv", "when,t", [t.isoformat("T", "milliseconds") for t in times], NOISE[:40]
    )
    axes, _ = drawn("fit", study_of(path, tmp_path))
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) >= 2 and all(left.x1 < right.x0 for left, right in pairwise(boxes))
    assert not axes.xaxis.label.get_window_extent().overlaps(
        axes.xaxis.offsetText.get_window_extent()
    )


def test_figure_1_16_is_the_gaussian_of_the_books_cubic(results):
    study = resolve(read_yaml(DEFAULT_CONFIG))["book"]
    _, artists = drawn("conditional", load_results(study, OutcomeFiles.under(results / "book")))
    x, t = artists["data"].get_data()
    across, heights = artists["p(t | x₀, w, β)"].get_data()
    x0 = artists["y(x, w)"].get_xdata()[artists["y(x, w)"].get_xdata().size // 2]
    density = stats.norm.pdf(heights, np.polyval(np.polyfit(x, t, 3), x0), 0.1870)
    assert (across - x0) / (across - x0).max() == pytest.approx(density / density.max(), abs=1e-3)
