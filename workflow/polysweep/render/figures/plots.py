"""A fit and its residuals, each drawn onto given axes, in the user's units."""

import textwrap
import unicodedata
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.render.figures.style import BAND, BLUE, FAR, GREY, RED, log_scale, scatter
from polysweep.render.words import STATUS, t_name, value_text, x_name
from polysweep.results.outcome import FitView
from polysweep.results.tables import Integers, Points
from polysweep.scales import Days, Log, Scale

X_LABEL_WIDTH, Y_LABEL_WIDTH, LABEL_LINES = 45, 30, 4  # in lower-case letters
MOST_DATE_TICKS = 6
BOLD_ERROR_BARS = 200  # More are drawn thin and pale.
DECADES = 100  # the ratio of the greatest value to the least, from which an axis may be logarithmic
CROWDED = 0.15  # Half of the values lie in this share of a linear axis.
MOST_BOLD_MARKS = 50
LEFT_OUT: dict[Status, dict[str, Any]] = {
    Status.SET_ASIDE: FAR | {"marker": "X", "mew": 0.7},
    Status.EXCLUDED: FAR | {"marker": "X", "mew": 0.7, "mfc": "white"},
    Status.OUT_OF_RANGE: {"marker": "+", "color": GREY, "alpha": 0.6, "ms": 7, "zorder": 1},
}


def plot_fit(axes: Axes, view: FitView) -> None:
    model, bands, points = view.model, view.bands, view.points
    _name_axes(axes, view, t_name(model))
    t = points.t[points.used & ~points.far] if points.x.size else bands.t
    if isinstance(model.t_scale, Log) or axes.get_xscale() != "linear":
        _log_if_it_suits(axes, "y", model.t_scale, t, view)
    if view.counted:
        raster, density = view.counted
        _shade(axes, view, _edges(model.t_scale, raster.t, raster.up), density.t)
    curves = np.column_stack([bands.t, bands.confidence, bands.prediction])
    _plot(axes, view, points, points.t, points.sigma, curves)


def plot_residuals(axes: Axes, view: FitView) -> None:
    """The bands show here even when they are too thin to see about the curve."""
    model, bands = view.model, view.bands
    points = view.points.take(view.points.status != Status.OUT_OF_RANGE)
    curves = np.column_stack([bands.t, bands.confidence, bands.prediction])
    if view.standardised:
        _name_axes(axes, view, "standardised residual")
        heights, sigma = points.standardised, np.full(points.x.size, np.nan)
        curves = model.t_scale.forward(curves)
        curves /= model.noise_sd(model.x_scale.forward(bands.x))[:, None]
    else:
        _name_axes(axes, view, f"{t_name(model)} − fit")
        heights, sigma = points.residual, points.sigma
    if view.counted:
        raster, density = view.counted
        _shade(axes, view, np.linspace(*raster.residual, raster.up + 1), density.residual)
    _plot(axes, view, points, heights, sigma, curves - curves[:, :1])


def _plot(
    axes: Axes, view: FitView, points: Points, heights: Array, sigma: Array, curves: Array
) -> None:
    """`curves` has a column for the fit, and two for each band."""
    model, x = view.model, _as_drawn(view.model, points.x)
    near = points.used & ~points.far & (view.counted is None)
    if near.any():
        scatter(axes, x[near], heights[near])
        _error_bars(axes, x[near], heights[near], sigma[near])
    has_rows, (low, high) = axes.has_data(), _room_about(axes, "y")

    along, level = _as_drawn(model, view.bands.x), f"{100 * view.level:g}%"
    axes.plot(along, curves[:, 0], color=RED, label=f"fit, degree {model.degree}")
    bands = ("confidence", curves[:, 1:3], 0.35), ("prediction", curves[:, 3:], 0.12)
    for name, band, alpha in bands:
        if np.isfinite(band).any():
            sides = np.where(np.isinf(band) & has_rows, np.clip(band, low, high), band).T
            axes.fill_between(along, *sides, alpha=alpha, label=f"{level} {name}", **BAND)
    if view.counted:  # Shading hides a pale band.
        axes.plot(along, curves[:, 3:], color=RED, linewidth=0.7)
    if not has_rows:
        return

    # The fitted rows fill a good part of the plot, whatever the curve and the other rows do.
    left, right = _room_about(axes, "x")
    across = axes.convert_xunits(x)  # type: ignore[no-untyped-call]
    in_reach = (left <= across) & (across <= right)
    apart = (points.far | ~points.used) & in_reach & np.isfinite(heights)
    within = apart & (low <= heights) & (heights <= high)
    axes.update_datalim(np.column_stack([across[within], heights[within]]))
    axes.autoscale_view()
    bottom, top = axes.get_ylim()
    axes.set(xlim=axes.get_xlim(), ylim=(max(bottom, low), min(top, high)))
    _mark_apart(axes, x[apart], heights[apart], points.status[apart])
    for kind in (Status.SET_ASIDE, Status.EXCLUDED):
        for side, beyond in enumerate((across < left, across > right)):
            if (off := beyond & (points.status == kind)).any():
                farthest = (min, max)[side](points.x[off])
                label = f"{STATUS[kind]}: x to {value_text(farthest, model.x_scale, [], 4)}"
                _mark_beside(axes, side, heights[off], LEFT_OUT[kind] | {"label": label})


def _mark_beside(axes: Axes, side: int, heights: Array, look: dict[str, Any]) -> None:
    """Rows off the left (0) or the right (1) of the plot."""
    look = look | {"marker": "<>"[side], "linestyle": "", "transform": axes.get_yaxis_transform()}
    axes.plot(np.full(heights.size, side), np.clip(heights, *axes.get_ylim()), **look)


def _room_about(axes: Axes, name: str) -> tuple[float, float]:
    """The present limits of an axis, with as much more room as the rows can spare."""
    axis = axes.xaxis if name == "x" else axes.yaxis
    scale = axis.get_transform()
    low, high = scale.transform(np.array(axes.get_xlim() if name == "x" else axes.get_ylim()))
    room = (high - low) / (2 if axis.get_scale() == "linear" else 4)
    low, high = scale.inverted().transform(np.array([low - room, high + room]))
    return low, high


def _error_bars(axes: Axes, x: np.ndarray, heights: Array, sigma: Array) -> None:
    if np.isfinite(sigma).any():
        many = x.size > BOLD_ERROR_BARS
        look: dict[str, Any] = {"lw": 0.6, "alpha": 0.4, "rasterized": True} if many else {"lw": 1}
        axes.vlines(x, heights - sigma, heights + sigma, BLUE, label="± σ", zorder=1.4, **look)


def _mark_apart(axes: Axes, x: np.ndarray, heights: Array, status: np.ndarray) -> None:
    """One that is off the scale is an arrowhead on the edge. The legend says how far they go."""
    low, high = axes.get_ylim()
    above, below = heights > high, heights < low
    for kind, look in ({Status.USED: FAR | {"marker": "D"}} | LEFT_OUT).items():
        name, rows = "far, but fitted" if kind == Status.USED else STATUS[kind], status == kind
        if rows.sum() > MOST_BOLD_MARKS:
            look = look | {"ms": 4, "mew": 0.4, "rasterized": True}
        if (on := rows & ~above & ~below).any():
            axes.plot(x[on], heights[on], linestyle="", label=name, **look)
        for off, edge, marker, farthest in ((above, high, "^", max), (below, low, "v", min)):
            if (off := off & rows).any() and kind != Status.OUT_OF_RANGE:
                label = f"{name}: to {farthest(heights[off]):.4g}".replace("-", "−")
                arrow: dict[str, Any] = look | {"marker": marker, "linestyle": "", "label": label}
                axes.plot(x[off], np.full(off.sum(), edge), **arrow)


def letters_in(room: int, text: str) -> int:
    """How many letters like those of the text fill the room of so many lower-case ones."""

    def width(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 2.2
        return 1.3 if letter.isupper() else 1.0

    return max(int(room * len(text) / max(sum(map(width, text)), 1)), 2)


def axis_label(text: str, room: int = Y_LABEL_WIDTH) -> str:
    """Wrapped to fit along an axis."""
    return textwrap.fill(text, letters_in(room, text), max_lines=LABEL_LINES, placeholder="…")


def _name_axes(axes: Axes, view: FitView, height: str) -> None:
    model, points = view.model, view.points
    along = f"{x_name(model)} (UTC)" if view.utc else x_name(model)
    axes.set_xlabel(axis_label(along, X_LABEL_WIDTH), parse_math=False)
    axes.set_ylabel(axis_label(height), parse_math=False)
    if isinstance(model.x_scale, Days):
        axes.xaxis_date()
        locator = AutoDateLocator(minticks=2, maxticks=MOST_DATE_TICKS)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axes.locator_params(axis="x", nbins=6)
        x = np.union1d(points.x[points.used], model.x_range)
        _log_if_it_suits(axes, "x", model.x_scale, x, view)


def _log_if_it_suits(axes: Axes, name: str, scale: Scale, values: Array, view: FitView) -> None:
    """For a fit in logarithms, or for standards that a linear axis would crowd into its corner."""
    positive, top = values[values > 0], values.max()
    if isinstance(scale, Log):
        log_scale(axes, name, values)
    elif positive.size and not view.counted:
        crowded = np.median(values) < CROWDED * top and values.min() > -top / DECADES
        if crowded and top >= DECADES * positive.min():
            log_scale(axes, name, values)


def _as_drawn(model: Model, x: Array) -> np.ndarray:
    """Days go back to being dates."""
    return model.x_scale.inverse(x) if isinstance(model.x_scale, Days) else x


def _edges(scale: Scale, span: tuple[float, float], cells: int) -> Array:
    edges = np.linspace(*span, cells + 1)
    return scale.number(edges) if isinstance(scale, Log) else edges


def _shade(axes: Axes, view: FitView, heights: Array, counts: Integers) -> None:
    assert view.counted
    raster, model = view.counted[0], view.model
    mesh = axes.pcolormesh(
        _as_drawn(model, _edges(model.x_scale, raster.x, raster.across)),
        heights,
        np.ma.masked_equal(counts.reshape(raster.across, raster.up).T, 0),
        cmap=ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 64))),
        norm=PowerNorm(0.5),
        rasterized=True,
        zorder=0,
    )
    axes.figure.colorbar(mesh, ax=axes, label="rows in a cell")
