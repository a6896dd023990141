"""Errors against M, λ and N: Figures 1.5, 1.8 and 3.14, and bias and variance."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polysweep.render.figures.style import (
    BLUE,
    DASHED,
    GREEN,
    GUIDE,
    HOLLOW,
    RED,
    TEST,
    TRAINING,
    degree_axis,
    legend,
    ln_label,
    log_errors,
    panels,
    plain_log,
)
from polysweep.results.outcome import Results
from polysweep.results.tables import BiasVariance, Cells, GridTable

FLATTENING_RATIO = 5  # A test error this far above every training error would flatten the rest.


def _against_degree(axes: Axes, cells: Cells) -> np.ndarray:
    degree_axis(axes)
    return cells.degree


def _against_lambda(axes: Axes, cells: Cells) -> np.ndarray:
    axes.set_xlabel("ln λ")
    return np.where(np.isfinite(cells.ln_lambda), cells.ln_lambda, np.nan)


def _train_and_test(axes: Axes, along: np.ndarray, fits: GridTable, marked: bool) -> None:
    (training,) = axes.plot(
        along, fits.train_rms, marker="o" if marked else "", **TRAINING, **HOLLOW
    )
    axes.plot(along, fits.test_rms, marker="s" if marked else "", **TEST, **HOLLOW)
    axes.set(ylabel="RMS error", ylim=(0, None))
    if np.nanmax([*fits.test_rms, 0]) > FLATTENING_RATIO * np.nanmax([*fits.train_rms, 0]):
        log_errors(axes, fits.test_rms, fits.train_rms)
    if axes.get_yscale() == "linear":
        training.set_clip_on(False)  # An error of 0 lies on the frame.


def rms_by_degree(results: Results) -> Figure:
    figure, (axes,) = panels()
    fits = results.outcome.main_grid.unpenalised()
    _train_and_test(axes, _against_degree(axes, fits), fits, marked=True)
    return legend(figure)


def rms_by_lambda(results: Results) -> Figure:
    figure, (axes,) = panels()
    fits = results.outcome.main_grid.at_degree(results.top_degree)
    _train_and_test(axes, _against_lambda(axes, fits), fits, marked=False)
    best = results.lesson.penalties[0].best
    axes.axvline(best, label=ln_label(best), **GUIDE)
    return legend(figure)


def evidence(results: Results) -> Figure:
    assert results.lesson.bayes is not None
    figure, (axes,) = panels()
    axes.plot(results.lesson.bayes.log_evidence, color=BLUE, marker="o", **HOLLOW)
    axes.set_ylabel("ln evidence")
    degree_axis(axes)
    return figure


def _noise_floor(axes: Axes, results: Results) -> float:
    variance = results.lesson.noise * results.lesson.noise
    axes.axhline(variance, label="noise", **GUIDE)
    return variance


def _decomposition(
    axes: Axes, results: Results, along: np.ndarray, errors: BiasVariance, marker: str
) -> None:
    for label, values, color, line in (
        ("bias²", errors.bias2, BLUE, DASHED),
        ("variance", errors.variance, GREEN, "-."),
        ("expected test error", errors.expected_test_mse, RED, "-"),
    ):
        axes.plot(along, values, color=color, linestyle=line, marker=marker, label=label, **HOLLOW)
    _noise_floor(axes, results)
    axes.set_ylabel("mean squared error")
    log_errors(axes, errors.bias2, errors.variance, errors.expected_test_mse)


def bias_variance_by_degree(results: Results) -> Figure:
    figure, (axes,) = panels()
    errors = results.main_bias_variance.unpenalised()
    _decomposition(axes, results, _against_degree(axes, errors), errors, marker="o")
    return legend(figure)


def bias_variance_by_lambda(results: Results) -> Figure:
    figure, (axes,) = panels()
    errors = results.main_bias_variance.at_degree(results.top_degree)
    _decomposition(axes, results, _against_lambda(axes, errors), errors, marker="")
    return legend(figure)


def error_by_size(results: Results) -> Figure:
    figure, (axes,) = panels()
    table, shown = results.replication.bias_variance.unpenalised(), []
    for degree, marker in zip(results.study.show.degrees, cycle("os^Dv")):
        errors = table.at_degree(degree)
        shown.append(errors.expected_test_mse)
        axes.plot(errors.size, shown[-1], marker=marker, label=f"M = {degree}", **HOLLOW)
    floor = _noise_floor(axes, results)
    axes.set(xscale="log", xlabel="training rows N", ylabel="expected test mean squared error")
    plain_log(axes.xaxis, table.size.min(), table.size.max())
    log_errors(axes, *shown, np.array([floor]))
    return legend(figure)


FIGURES = (
    rms_by_degree,
    rms_by_lambda,
    evidence,
    bias_variance_by_degree,
    bias_variance_by_lambda,
    error_by_size,
)
