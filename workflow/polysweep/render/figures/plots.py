"""The fit, its residuals and the scores that chose it, each drawn onto given axes."""

import textwrap
import unicodedata
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model, Prediction
from polysweep.render.figures.style import (
    BAND,
    BLUE,
    CHOSEN,
    FAR,
    GREEN,
    GREY,
    HOLLOW,
    RED,
    TRAINING,
    degree_axis,
    log_errors,
    scatter,
)
from polysweep.render.words import t_name, x_name
from polysweep.results.findings import Raster
from polysweep.results.tables import Density, Integers, Points
from polysweep.scales import Days

X_LABEL_WIDTH, Y_LABEL_WIDTH, LABEL_LINES = 50, 32, 4  # in lower-case letters
MOST_DATE_TICKS = 6
MOST_ERROR_BARS = 200


@dataclass(frozen=True)
class FitView:
    """What the plots of a fit and of its residuals show. There need be no rows."""

    model: Model
    bands: Prediction
    level: float
    points: Points | None = None
    counted: tuple[Raster, Density] | None = None  # for rows too many to draw
    utc: bool = False


@dataclass(frozen=True)
class ScoreView:
    """Scores are mean squared errors in validation. Each array has a value for each degree."""

    degrees: Integers
    train_rms: Array
    test_rms: Array | None
    unpenalised: Array
    at_best_lambda: Array
    standard_errors: Array  # of those at the best λ
    best: float
    chosen: tuple[int, float]  # its degree and score
    t_name: str = "t"


def plot_fit(axes: Axes, view: FitView) -> None:
    _name_axes(axes, view, t_name(view.model))
    if view.counted:
        raster, density = view.counted
        _shade(axes, view.model, raster, raster.t, density.t)
    _plot_about(axes, view, residuals=False)


def plot_residuals(axes: Axes, view: FitView) -> None:
    """The bands show here even when they are too thin to see about the curve."""
    _name_axes(axes, view, f"{t_name(view.model)} − fit")
    if view.counted:
        raster, density = view.counted
        _shade(axes, view.model, raster, raster.residual, density.residual)
    _plot_about(axes, view, residuals=True)


def _plot_about(axes: Axes, view: FitView, residuals: bool) -> None:
    """The points, the curve and its bands; for `residuals`, each less the curve."""
    model, bands, points = view.model, view.bands, view.points
    if points:
        heights = points.residual if residuals else points.t
        _mark(axes, model, points.take(~points.far), heights[~points.far])
    has_rows, (low, high) = axes.has_data(), axes.get_ylim()

    x, level = _as_drawn(model, bands.x), f"{100 * view.level:g}%"
    baseline = bands.t if residuals else np.zeros_like(bands.t)
    axes.plot(x, bands.t - baseline, color=RED, label=f"fit, degree {model.degree}")
    for name, band, alpha in (
        ("confidence", bands.confidence, 0.35),
        ("prediction", bands.prediction, 0.12),
    ):
        if np.isfinite(band).any():
            sides = band[:, 0] - baseline, band[:, 1] - baseline
            axes.fill_between(x, *sides, alpha=alpha, label=f"{level} {name}", **BAND)

    if points and points.far.any():
        axes.set_ylim(low, high)
        _mark_far(axes, _as_drawn(model, points.x[points.far]), heights[points.far])
    elif has_rows:  # They stay visible, however wildly the curve swings.
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, 2 * low - high), min(top, 2 * high - low))


def plot_scores(axes: Axes, view: ScoreView) -> None:
    degrees, plain, ridge = view.degrees, np.sqrt(view.unpenalised), np.sqrt(view.at_best_lambda)
    axes.plot(degrees, view.train_rms, **TRAINING)
    axes.plot(degrees, plain, color=RED, marker="o", label="validation, no penalty", **HOLLOW)
    axes.plot(degrees, ridge, color=GREY, linestyle=":", marker=".", label="validation, best λ")
    if view.test_rms is not None:
        axes.plot(degrees, view.test_rms, "s-.", color=GREEN, label="test", **HOLLOW)
    reach = np.sqrt(np.maximum(view.at_best_lambda - view.standard_errors, 0))
    axes.vlines(degrees, reach, ridge, GREY, lw=1.2)
    axes.axhline(np.sqrt(view.best), color=GREY, linewidth=0.6)
    degree, score = view.chosen
    axes.plot(degree, np.sqrt(score), "*", label="chosen", **CHOSEN)
    axes.set_ylabel(_label(f"RMS error of {view.t_name}", Y_LABEL_WIDTH), parse_math=False)
    degree_axis(axes)
    log_errors(axes, plain, ridge, view.train_rms)


def _label(text: str, room: int) -> str:
    """Wrapped to fit along an axis."""

    def width(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 2.2
        return 1.3 if letter.isupper() else 1.0

    letters = int(room * len(text) / max(sum(map(width, text)), 1))
    return textwrap.fill(text, max(letters, 2), max_lines=LABEL_LINES, placeholder="…")


def _name_axes(axes: Axes, view: FitView, height: str) -> None:
    along = f"{x_name(view.model)} (UTC)" if view.utc else x_name(view.model)
    axes.set_xlabel(_label(along, X_LABEL_WIDTH), parse_math=False)
    axes.set_ylabel(_label(height, Y_LABEL_WIDTH), parse_math=False)
    if isinstance(view.model.x_scale, Days):
        locator = AutoDateLocator(minticks=2, maxticks=MOST_DATE_TICKS)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.locator_params(axis="x", nbins=6)


def _as_drawn(model: Model, x: Array) -> np.ndarray:
    """Days go back to being dates."""
    return model.x_scale.inverse(x) if isinstance(model.x_scale, Days) else x


def _mark(axes: Axes, model: Model, points: Points, heights: Array) -> None:
    if not heights.size:
        return
    x = _as_drawn(model, points.x)
    scatter(axes, x, heights)
    if np.isfinite(points.sigma).any() and x.size <= MOST_ERROR_BARS:
        axes.vlines(x, heights - points.sigma, heights + points.sigma, BLUE, lw=1)


def _mark_far(axes: Axes, x: np.ndarray, heights: Array) -> None:
    """A row that is off the scale is an arrowhead on the edge. The legend says how far they go."""
    low, high = axes.get_ylim()
    above, below = heights > high, heights < low
    axes.plot(x[~above & ~below], heights[~above & ~below], "D", **FAR)
    for off, edge, marker, farthest in ((above, high, "^", max), (below, low, "v", min)):
        if off.any():
            label = f"off the scale, to {farthest(heights[off]):.6g}"
            axes.plot(x[off], np.full(off.sum(), edge), marker, label=label, **FAR)


def _shade(
    axes: Axes, model: Model, raster: Raster, span: tuple[float, float], counts: Integers
) -> None:
    mesh = axes.pcolormesh(
        _as_drawn(model, np.linspace(*raster.x, raster.across + 1)),
        np.linspace(*span, raster.up + 1),
        np.ma.masked_equal(counts.reshape(raster.across, raster.up).T, 0),
        cmap=ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 64))),
        norm=PowerNorm(0.5),
        rasterized=True,
        zorder=0,
    )
    axes.figure.colorbar(mesh, ax=axes, label="rows in a cell")
