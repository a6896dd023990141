"""Curves through generated data: the book's Figures 1.2 to 1.4, 1.6, 1.7, 1.16 and 1.17."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from polysweep import elementary
from polysweep.render.figures.style import (
    BAND,
    BLUE,
    DASHED,
    GREEN,
    GUIDE,
    RED,
    TRUTH,
    legend,
    ln_label,
    panels,
    scatter,
)
from polysweep.render.frame import t_limits
from polysweep.results.findings import NO_PENALTY
from polysweep.results.outcome import Results
from polysweep.results.tables import Curve, Curves

BELL_HEIGHT = 0.15  # in x


class Panel(NamedTuple):
    label: str
    dataset: str
    degree: int
    ln_lambda: float = NO_PENALTY


def _frame(axes: Axes, results: Results, label: str) -> None:
    axes.set(xlim=(-0.05, 1.05), ylim=t_limits(results), xticks=[0, 0.5, 1])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set_xlabel("x", style="italic")
    axes.set_ylabel("t", style="italic", rotation=0, labelpad=8)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
    axes.text(0.95, 0.93, label, transform=axes.transAxes, ha="right", va="top", bbox=backing)


def _truth(axes: Axes, results: Results) -> None:
    truth = results.outcome.curves.of(Curve.TRUTH)
    axes.plot(truth.x, truth.t, **TRUTH)


def _data_panel(axes: Axes, results: Results, label: str, dataset: str) -> None:
    _frame(axes, results, label)
    points = results.outcome.points.of(dataset)
    scatter(axes, points.x, points.t)
    _truth(axes, results)


def _curve(axes: Axes, curve: Curves, label: str = "fit") -> None:
    if curve.x.size:
        axes.plot(curve.x, curve.t, color=RED, label=label)
    else:
        axes.text(0.5, 0.06, "not determined", transform=axes.transAxes, ha="center", color=RED)


def _fit_panels(results: Results, wanted: list[Panel]) -> Figure:
    figure, all_axes = panels(len(wanted))
    for axes, panel in zip(all_axes, wanted, strict=True):
        _data_panel(axes, results, panel.label, panel.dataset)
        _curve(axes, results.outcome.curves.fit(panel.dataset, panel.degree, panel.ln_lambda))
    return legend(figure)


def data(results: Results) -> Figure:
    figure, (axes,) = panels()
    _data_panel(axes, results, "", results.outcome.findings.dataset)
    return legend(figure)


def error_bars(results: Results) -> Figure:
    figure, (axes,) = panels()
    bars, outcome = results.lesson.error_bars, results.outcome
    _frame(axes, results, f"M = {bars.degree}")
    scatter(axes, np.array(bars.x), np.array(bars.t))
    _curve(axes, outcome.curves.fit(outcome.findings.dataset, bars.degree, NO_PENALTY))
    axes.vlines(bars.x, bars.fitted, bars.t, color=GREEN, label="residual", zorder=1)
    return legend(figure)


def fits_by_degree(results: Results) -> Figure:
    main, degrees = results.outcome.findings.dataset, results.study.show.degrees
    return _fit_panels(results, [Panel(f"M = {degree}", main, degree) for degree in degrees])


def fits_by_size(results: Results) -> Figure:
    others = zip(results.lesson.sizes[1:], results.study.datasets[1:], strict=False)
    return _fit_panels(
        results, [Panel(f"N = {size}", name, results.top_degree) for size, name in others]
    )


def fits_by_lambda(results: Results) -> Figure:
    main, shown = results.outcome.findings.dataset, results.lesson.penalties[0].shown
    ridge = [value for value in shown if value != NO_PENALTY] or shown
    return _fit_panels(
        results, [Panel(ln_label(value), main, results.top_degree, value) for value in ridge]
    )


def conditional(results: Results) -> Figure:
    """Equation 1.60 at one x. By equation 1.63, its standard deviation is the training error."""
    figure, (axes,) = panels()
    outcome, degree = results.outcome, results.lesson.error_bars.degree
    curve = outcome.curves.fit(outcome.findings.dataset, degree, NO_PENALTY)
    _frame(axes, results, f"M = {degree}")
    points = outcome.points.of(outcome.findings.dataset)
    scatter(axes, points.x, points.t)
    _curve(axes, curve, "y(x, w)")
    x, y = curve.x[curve.x.size // 2], curve.t[curve.x.size // 2]
    sd, z = outcome.main_grid.fit(degree, NO_PENALTY).train_rms, np.linspace(-4, 4, 81)
    bell = x + BELL_HEIGHT * elementary.exp(-z * z / 2)
    axes.axvline(x, **GUIDE)
    axes.fill_betweenx(y + sd * z, x, bell, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(bell, y + sd * z, color=BLUE, linestyle=DASHED, label="p(t | x₀, w, β)")
    axes.errorbar(x, y, sd, color="black", capsize=4, linewidth=1.2)
    axes.annotate("2σ", (x, y), (-6, -8), textcoords="offset points", ha="right", va="top")
    axes.set_xticks([0, x, 1], ["0", "x₀", "1"])
    return legend(figure)


def predictive(results: Results) -> Figure:
    figure, (axes,) = panels()
    curves = results.outcome.curves
    mean, sd = curves.of(Curve.PREDICTIVE_MEAN), curves.of(Curve.PREDICTIVE_SD).t
    _data_panel(axes, results, f"M = {results.top_degree}", results.outcome.findings.dataset)
    _curve(axes, mean, "predictive mean")
    label = "± 1 standard deviation"
    axes.fill_between(mean.x, mean.t - sd, mean.t + sd, alpha=0.16, label=label, **BAND)
    return legend(figure)


def spread(results: Results) -> Figure:
    degrees, curves = results.study.show.degrees, results.replication.spread
    figure, all_axes = panels(len(degrees))
    for axes, degree in zip(all_axes, degrees, strict=True):
        _frame(axes, results, f"M = {degree}")
        at_degree = curves.take(curves.degree == degree)
        for dataset in dict.fromkeys(at_degree.of(Curve.FIT).dataset):
            fit = at_degree.fit(dataset, degree, NO_PENALTY)
            label = "fit to one data set"
            axes.plot(fit.x, fit.t, color=RED, alpha=0.3, linewidth=0.7, label=label)
        _curve(axes, at_degree.of(Curve.MEAN_FIT), "mean of all fits")
        _truth(axes, results)
    return legend(figure)


FIGURES = (
    data,
    error_bars,
    fits_by_degree,
    fits_by_size,
    fits_by_lambda,
    conditional,
    predictive,
    spread,
)
