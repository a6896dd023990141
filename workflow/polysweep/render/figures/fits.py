"""Curves through generated data: the book's Figures 1.2 to 1.4, 1.6, 1.7 and 1.17."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from polysweep.data.store import curve_name
from polysweep.render.figures.style import BAND, GREEN, RED, TRUTH, legend, panels, scatter
from polysweep.render.results import NO_PENALTY, Results, ln_text

_MOST_DRAWN = 5000


def _frame(axes: Axes, results: Results, label: str = "") -> None:
    axes.set(xlim=(-0.05, 1.05), ylim=results.t_limits, xticks=[0, 0.5, 1])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set_xlabel("x", style="italic")
    axes.set_ylabel("t", style="italic", rotation=0, labelpad=8)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
    axes.text(0.95, 0.93, label, transform=axes.transAxes, ha="right", va="top", bbox=backing)


def _data_panel(axes: Axes, results: Results, label: str = "", dataset: str | None = None) -> None:
    _frame(axes, results, label)
    points = results.points(dataset)
    every = points["x"].size // _MOST_DRAWN + 1
    scatter(axes, points["x"][::every], points["t"][::every])
    axes.plot(results.curves["x"], results.curves["truth"], **TRUTH)


def _curve(axes: Axes, results: Results, name: str, label: str = "fit") -> None:
    if name in results.curves:
        axes.plot(results.curves["x"], results.curves[name], color=RED, label=label)
    else:
        axes.text(0.5, 0.06, "not determined", transform=axes.transAxes, ha="center", color=RED)


def _fit_panels(results: Results, fits: dict[str, tuple[str, int, float]]) -> Figure:
    figure, all_axes = panels(len(fits))
    for axes, (label, fit) in zip(all_axes, fits.items(), strict=True):
        _data_panel(axes, results, label, fit[0])
        _curve(axes, results, curve_name(*fit))
    return legend(figure)


def data(results: Results) -> Figure:
    figure, (axes,) = panels()
    _data_panel(axes, results)
    return legend(figure)


def error_bars(results: Results) -> Figure:
    figure, (axes,) = panels()
    fit = results.summary["error_bars"]
    x, t = (column[:: fit["every"]] for column in results.points().values())
    _frame(axes, results, f"M = {fit['degree']}")
    scatter(axes, x, t)
    _curve(axes, results, "error_bars")
    axes.vlines(x, fit["fitted"], t, color=GREEN, label="residual", zorder=1)
    return legend(figure)


def fits_by_degree(results: Results) -> Figure:
    return _fit_panels(
        results, {f"M = {m}": (results.dataset, m, NO_PENALTY) for m in results.degrees}
    )


def fits_by_size(results: Results) -> Figure:
    return _fit_panels(
        results, {f"N = {n}": (f"n{n}", results.top, NO_PENALTY) for n in results.sizes[1:]}
    )


def fits_by_lambda(results: Results) -> Figure:
    shown = results.summary["shown"][results.loss]
    ridge = [value for value in shown if value != NO_PENALTY] or shown
    return _fit_panels(
        results, {ln_text(v).replace("-", "−"): (results.dataset, results.top, v) for v in ridge}
    )


def predictive(results: Results) -> Figure:
    figure, (axes,) = panels()
    x, mean, sd = (results.curves[name] for name in ("x", "predictive_mean", "predictive_sd"))
    _data_panel(axes, results, f"M = {results.top}")
    _curve(axes, results, "predictive_mean", "predictive mean")
    axes.fill_between(x, mean - sd, mean + sd, alpha=0.16, label="± 1 standard deviation", **BAND)
    return legend(figure)


def spread(results: Results) -> Figure:
    figure, all_axes = panels(len(results.degrees))
    curves = results.curves
    for axes, degree in zip(all_axes, results.degrees, strict=True):
        _frame(axes, results, f"M = {degree}")
        ending = curve_name("", degree, NO_PENALTY)
        each = [
            t
            for name, t in curves.items()
            if name.startswith("replicate") and name.endswith(ending)
        ]
        for t in each:
            axes.plot(
                curves["x"], t, color=RED, alpha=0.3, linewidth=0.7, label="fit to one data set"
            )
        _curve(axes, results, curve_name("mean", degree, NO_PENALTY), "mean of all fits")
        axes.plot(curves["x"], curves["truth"], **TRUTH)
    return legend(figure)
