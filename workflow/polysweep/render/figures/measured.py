"""The figures of a user's file."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polysweep.render.figures.plots import axis_label, plot_fit, plot_residuals
from polysweep.render.figures.style import (
    CHOSEN,
    GREEN,
    GREY,
    GUIDE,
    HOLLOW,
    RED,
    TRAINING,
    degree_axis,
    legend,
    log_errors,
    log_scale,
    panels,
)
from polysweep.render.words import METHODS, error_name, t_name
from polysweep.results.outcome import FitView, Results


def _fit_view(results: Results) -> FitView:
    outcome, findings = results.outcome, results.outcome.findings
    return FitView(
        outcome.model,
        outcome.bands,
        results.study.show.level,
        outcome.points,
        findings.standardised,
        (findings.raster, outcome.density) if findings.raster else None,
        findings.utc,
    )


def fit(results: Results) -> Figure:
    figure, (axes,) = panels()
    plot_fit(axes, _fit_view(results))
    return legend(figure)


def residuals(results: Results) -> Figure:
    figure, (axes,) = panels()
    plot_residuals(axes, _fit_view(results))
    return legend(figure)


def validation(results: Results) -> Figure:
    figure, (axes,) = panels()
    selection = results.outcome.findings.selection
    if selection.method in METHODS:
        _validation_errors(axes, results)
        height = np.sqrt(selection.chosen.score)
    else:
        _degree_scores(axes, results)
        height = selection.chosen.score
    label = "chosen" if results.study.choose.degree is None else "asked for"
    if np.isfinite(height):
        axes.plot(selection.chosen.degree, height, "*", label=label, clip_on=False, **CHOSEN)
    else:
        axes.axvline(selection.chosen.degree, label=label, **GUIDE)
    degree_axis(axes)
    return legend(figure)


def _degree_scores(axes: Axes, results: Results) -> None:
    plain, bound = results.outcome.main_grid.unpenalised(), results.study.choose.max_error
    axes.plot(plain.degree, plain.score, color=RED, marker="o", label="each degree", **HOLLOW)
    if results.outcome.findings.selection.method == "max_error" and bound is not None:
        axes.axhline(bound, label="allowed", **GUIDE)
        axes.set_ylabel(axis_label(f"largest residual of {t_name(results.outcome.model)}"))
        log_errors(axes, np.append(plain.score, bound))
    else:
        axes.set_ylabel("score above the best")
        log_scale(axes, "y", np.append(plain.score[plain.score > 1], [0, 1]))


def _validation_errors(axes: Axes, results: Results) -> None:
    outcome = results.outcome
    fits, best = outcome.main_grid.unpenalised(), outcome.best_of_each_degree
    degrees, plain, ridge = fits.degree, np.sqrt(fits.score), np.sqrt(best.score)
    axes.plot(degrees, fits.train_rms, **TRAINING)
    if np.isfinite(plain).any():  # A pinned λ leaves these unscored.
        axes.plot(degrees, plain, color=RED, marker="o", label="validation, no penalty", **HOLLOW)
    axes.plot(degrees, ridge, color=GREY, linestyle=":", marker=".", label="validation, best λ")
    if results.tested:
        axes.plot(degrees, fits.test_rms, "s-.", color=GREEN, label="test", **HOLLOW)
    axes.vlines(degrees, np.sqrt(np.maximum(best.score - best.score_error, 0)), ridge, GREY, lw=1.2)
    axes.axhline(np.sqrt(outcome.findings.selection.best.score), color=GREY, linewidth=0.6)
    axes.set_ylabel(axis_label(error_name(outcome.model)))
    log_errors(axes, plain, ridge, fits.train_rms, fits.test_rms)


FIGURES = fit, residuals, validation
