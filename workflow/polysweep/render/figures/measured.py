"""The figures of a user's file: the fit, its residuals, and the errors that chose it."""

import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.figure import Figure

from polysweep.render.figures.style import (
    BAND,
    BLUE,
    GREEN,
    GREY,
    HOLLOW,
    RED,
    TRAINING,
    degree_axis,
    legend,
    log_errors,
    panels,
    scatter,
)
from polysweep.render.results import NO_PENALTY, Results


def _label(text: str) -> str:
    return textwrap.fill(text, 44, max_lines=2, placeholder="…")


def _as_drawn(results: Results, x: np.ndarray) -> np.ndarray:
    """Days go back to being dates."""
    origin = results.model.labels.x_origin
    return np.datetime64(origin) + np.round(x * 86400e6).astype("timedelta64[us]") if origin else x


def _rows(results: Results, height: str, label: str) -> tuple[Figure, Axes]:
    """t or the residuals against x: as points, or as a density where they are too many."""
    figure, (axes,) = panels()
    points = results.analysis("points")
    axes.set(xlabel=_label(results.names[0]), ylabel=_label(label))
    if not results.model.labels.x_origin:
        axes.locator_params(axis="x", nbins=6)
    if density := results.summary.get("density"):
        across, up = density["bins"]
        x = _as_drawn(results, np.linspace(density["x"][0], density["x"][1], across + 1))
        counts = np.ma.masked_equal(points[height].reshape(across, up).T, 0)
        blues = ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 64)))
        heights = np.linspace(density[height][0], density[height][1], up + 1)
        mesh = axes.pcolormesh(
            x, heights, counts, cmap=blues, norm=PowerNorm(0.5), rasterized=True, zorder=0
        )
        figure.colorbar(mesh, label="rows in a cell")
        return figure, axes
    x = _as_drawn(results, points["x"])
    scatter(axes, x, points[height])
    if "sigma" in points and x.size <= 200:
        axes.vlines(
            x, points[height] - points["sigma"], points[height] + points["sigma"], BLUE, lw=1
        )
    return figure, axes


def fit(results: Results) -> Figure:
    figure, axes = _rows(results, "t", results.names[1])
    curves, level = results.curves, 100 * results.settings["show"]["level"]
    x, (low, high) = _as_drawn(results, curves["x"]), axes.get_ylim()
    axes.plot(x, curves["t"], color=RED, label=f"fit, degree {results.model.degree}")
    for band, alpha in (("confidence", 0.35), ("prediction", 0.12)):
        if np.isfinite(curves[f"{band}_low"]).any():
            sides = curves[f"{band}_low"], curves[f"{band}_high"]
            axes.fill_between(x, *sides, alpha=alpha, label=f"{level:g}% {band}", **BAND)
    bottom, top = axes.get_ylim()  # The data stay visible, however wildly the curve swings.
    axes.set_ylim(max(bottom, 2 * low - high), min(top, 2 * high - low))
    return legend(figure)


def residuals(results: Results) -> Figure:
    figure, axes = _rows(results, "residual", f"{results.names[1]} − fit")
    axes.axhline(0, color=RED)
    return figure


def validation(results: Results) -> Figure:
    figure, (axes,) = panels()
    plain, ridge = results.fits(ln_lambda=NO_PENALTY), results.best_of_each_degree()
    degrees, chosen = plain["degree"], results.summary["chosen"]
    scores = np.sqrt(plain["score"]), np.sqrt(ridge["score"])
    axes.plot(degrees, plain["train_rms"], **TRAINING)
    axes.plot(degrees, scores[0], color=RED, marker="o", label="validation, no penalty", **HOLLOW)
    axes.plot(degrees, scores[1], color=GREY, linestyle=":", marker=".", label="validation, best λ")
    if results.settings["file"]["test"]:
        axes.plot(
            degrees,
            plain["test_rms"],
            color=GREEN,
            linestyle="-.",
            marker="s",
            label="test",
            **HOLLOW,
        )
    reach = np.sqrt(np.maximum(ridge["score"] - ridge["score_error"], 0))
    axes.vlines(degrees, reach, scores[1], GREY, lw=1.2)
    axes.axhline(np.sqrt(results.summary["best"]["score"]), color=GREY, linewidth=0.6)
    at = chosen["degree"], np.sqrt(chosen["score"])
    axes.plot(*at, "*", ms=15, mfc=RED, mec="black", mew=0.8, label="chosen")
    axes.set_ylabel(_label(f"RMS error of {results.names[1]}"))
    degree_axis(axes)
    log_errors(axes, *scores, plain["train_rms"])
    return legend(figure)
