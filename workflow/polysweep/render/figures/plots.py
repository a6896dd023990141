"""The fit, its residuals and the scores that chose it, each drawn onto given axes."""

import textwrap
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model, Prediction
from polysweep.render.figures.style import (
    BAND,
    BLUE,
    CHOSEN,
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

LABEL_WIDTH, LABEL_LINES = 44, 2
MOST_ERROR_BARS = 200


@dataclass(frozen=True)
class FitView:
    """What the plots of a fit and of its residuals show. There need be no rows."""

    model: Model
    bands: Prediction
    level: float
    points: Points | None = None
    counted: tuple[Raster, Density] | None = None  # for rows too many to draw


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
    model, bands = view.model, view.bands
    _name_axes(axes, model, t_name(model))
    if view.counted:
        raster, density = view.counted
        _shade(axes, model, raster, raster.t, density.t)
    elif view.points:
        _mark(axes, model, view.points, view.points.t)
    has_rows, (low, high) = axes.has_data(), axes.get_ylim()
    x = _as_drawn(model, bands.x)
    axes.plot(x, bands.t, color=RED, label=f"fit, degree {model.degree}")
    for name, band, alpha in (
        ("confidence", bands.confidence, 0.35),
        ("prediction", bands.prediction, 0.12),
    ):
        if np.isfinite(band).any():
            label = f"{100 * view.level:g}% {name}"
            axes.fill_between(x, band[:, 0], band[:, 1], alpha=alpha, label=label, **BAND)
    if has_rows:  # They stay visible, however wildly the curve swings.
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, 2 * low - high), min(top, 2 * high - low))


def plot_residuals(axes: Axes, view: FitView) -> None:
    model = view.model
    _name_axes(axes, model, f"{t_name(model)} − fit")
    if view.counted:
        raster, density = view.counted
        _shade(axes, model, raster, raster.residual, density.residual)
    elif view.points:
        _mark(axes, model, view.points, view.points.residual)
    axes.axhline(0, color=RED)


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
    axes.set_ylabel(_label(f"RMS error of {view.t_name}"), parse_math=False)
    degree_axis(axes)
    log_errors(axes, plain, ridge, view.train_rms)


def _label(text: str) -> str:
    return textwrap.fill(text, LABEL_WIDTH, max_lines=LABEL_LINES, placeholder="…")


def _name_axes(axes: Axes, model: Model, height: str) -> None:
    axes.set_xlabel(_label(x_name(model)), parse_math=False)
    axes.set_ylabel(_label(height), parse_math=False)
    if not isinstance(model.x_scale, Days):
        axes.locator_params(axis="x", nbins=6)


def _as_drawn(model: Model, x: Array) -> np.ndarray:
    """Days go back to being dates."""
    return model.x_scale.inverse(x) if isinstance(model.x_scale, Days) else x


def _mark(axes: Axes, model: Model, points: Points, heights: Array) -> None:
    x = _as_drawn(model, points.x)
    scatter(axes, x, heights)
    if np.isfinite(points.sigma).any() and x.size <= MOST_ERROR_BARS:
        axes.vlines(x, heights - points.sigma, heights + points.sigma, BLUE, lw=1)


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
