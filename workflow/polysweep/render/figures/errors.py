"""Errors against M, λ and N: Figures 1.5, 1.8 and 3.14, the heat map, bias and variance."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from polysweep.data.store import Columns, where
from polysweep.render.figures.style import (
    BLUE,
    GREEN,
    GREY,
    HOLLOW,
    RED,
    TEST,
    TRAINING,
    degree_axis,
    legend,
    log_errors,
    panels,
    plain_log,
)
from polysweep.render.results import NO_PENALTY, Results, ln_text


def _against_degree(axes: Axes, rows: Columns) -> np.ndarray:
    degree_axis(axes)
    return rows["degree"]


def _against_lambda(axes: Axes, rows: Columns) -> np.ndarray:
    axes.set_xlabel("ln λ")
    return np.where(np.isfinite(rows["ln_lambda"]), rows["ln_lambda"], np.nan)


def _train_and_test(axes: Axes, along: np.ndarray, rows: Columns, markers: tuple[str, str]) -> None:
    for name, look, marker in zip(
        ("train_rms", "test_rms"), (TRAINING, TEST), markers, strict=True
    ):
        axes.plot(along, rows[name], marker=marker, **look, **HOLLOW)
    axes.set(ylabel="RMS error", ylim=(0, None))
    if np.nanmax([*rows["test_rms"], 0]) > 5 * np.nanmax([*rows["train_rms"], 0]):
        log_errors(axes, rows["test_rms"], rows["train_rms"])  # or a huge one flattens the rest
    if axes.get_yscale() == "linear":
        axes.lines[0].set_clip_on(False)


def rms_by_degree(results: Results) -> Figure:
    figure, (axes,) = panels()
    rows = results.fits(ln_lambda=NO_PENALTY)
    _train_and_test(axes, _against_degree(axes, rows), rows, ("o", "s"))
    return legend(figure)


def rms_by_lambda(results: Results) -> Figure:
    figure, (axes,) = panels()
    rows, best = results.fits(degree=results.top), results.summary["best_ln_lambda"][results.loss]
    _train_and_test(axes, _against_lambda(axes, rows), rows, ("", ""))
    axes.axvline(
        best, color=GREY, linestyle=":", linewidth=1.2, label=ln_text(best).replace("-", "−")
    )
    return legend(figure)


def evidence(results: Results) -> Figure:
    figure, (axes,) = panels()
    axes.plot(results.summary["bayes"]["log_evidence"], color=BLUE, marker="o", **HOLLOW)
    axes.set_ylabel("ln evidence")
    degree_axis(axes)
    return figure


def heat_map(results: Results) -> Figure:
    """λ = 0 has no place on a logarithmic axis, so it gets a strip of its own."""
    fits, chosen = results.fits(), results.summary["chosen"]
    ln_lambdas, degrees = np.unique(fits["ln_lambda"])[1:], np.unique(fits["degree"])
    errors = fits["test_rms"] if results.generated else np.sqrt(fits["score"])
    errors = errors.reshape(degrees.size, -1)
    known = errors[np.isfinite(errors) & (errors > 0)]
    low = known.min() if known.size else 1.0
    high = max(min(known.max(initial=low), 1.5 * np.nanmax([*errors[0], low])), 1.001 * low)
    look = {
        "norm": PowerNorm(0.5, low, high),
        "cmap": colormaps["viridis_r"].with_extremes(bad="#dddddd"),
    }
    errors = np.maximum(errors, low)

    figure = Figure(figsize=(6.6, 4.2), layout="constrained")
    strip, axes = figure.subplots(1, 2, sharey=True, width_ratios=[1, 14])
    rows = np.arange(degrees.size + 1) - 0.5
    step = np.ptp(ln_lambdas) / max(ln_lambdas.size - 1, 1) or 1.0
    edges = [
        ln_lambdas[0] - step / 2,
        *(ln_lambdas[1:] + ln_lambdas[:-1]) / 2,
        ln_lambdas[-1] + step / 2,
    ]
    strip.pcolormesh([-1, 1], rows, errors[:, :1], rasterized=True, **look)
    mesh = axes.pcolormesh(edges, rows, errors[:, 1:], rasterized=True, **look)
    strip.set(ylabel="degree M", xticks=[0], xticklabels=["−∞"])
    strip.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_xlabel("ln λ")
    label = "test RMS error" if results.generated else f"RMS error by {results.method}"
    figure.colorbar(mesh, label=label, extend="max" if (known > high).any() else "neither")

    marks = [((chosen["ln_lambda"], chosen["degree"]), "*", 15, "chosen from the training data")]
    if known.size:
        row, column = np.unravel_index(np.nanargmin(errors), errors.shape)
        marks.insert(0, (([NO_PENALTY, *ln_lambdas][column], row), "o", 9, "least error"))
    for (ln_lambda, degree), marker, size, name in marks:
        panel, at = (strip, 0) if ln_lambda == NO_PENALTY else (axes, ln_lambda)
        face = RED if marker == "*" else "white"
        panel.plot(
            at, degree, marker, ms=size, mfc=face, mec="black", mew=0.8, label=name, clip_on=False
        )
    return legend(figure)


def _decomposition(
    axes: Axes, results: Results, along: np.ndarray, rows: Columns, marker: str
) -> None:
    series = {
        "bias²": (rows["bias2"], BLUE, (0, (4, 1.5))),
        "variance": (rows["variance"], GREEN, "-."),
        "expected test error": (rows["expected_test_mse"], RED, "-"),
    }
    for label, (values, color, line) in series.items():
        axes.plot(along, values, color=color, linestyle=line, marker=marker, label=label, **HOLLOW)
    noise = results.settings["generator"]["noise"]
    axes.axhline(noise * noise, color=GREY, linestyle=":", linewidth=1.2, label="noise")
    axes.set_ylabel("mean squared error")
    log_errors(axes, *(values for values, *_ in series.values()))


def bias_variance_by_degree(results: Results) -> Figure:
    figure, (axes,) = panels()
    rows = where(results.analysis("bias_variance"), dataset=results.dataset, ln_lambda=NO_PENALTY)
    _decomposition(axes, results, _against_degree(axes, rows), rows, "o")
    return legend(figure)


def bias_variance_by_lambda(results: Results) -> Figure:
    figure, (axes,) = panels()
    rows = where(results.analysis("bias_variance"), dataset=results.dataset, degree=results.top)
    _decomposition(axes, results, _against_lambda(axes, rows), rows, "")
    return legend(figure)


def error_by_size(results: Results) -> Figure:
    figure, (axes,) = panels()
    table, shown = where(results.analysis("bias_variance"), ln_lambda=NO_PENALTY), []
    for index, degree in enumerate(results.degrees):
        rows = where(table, degree=degree)
        sizes = [int(name[1:]) for name in rows["dataset"]]
        shown.append(rows["expected_test_mse"])
        axes.plot(sizes, shown[-1], marker="os^Dv"[index % 5], label=f"M = {degree}", **HOLLOW)
    noise = results.settings["generator"]["noise"]
    axes.axhline(noise * noise, color=GREY, linestyle=":", linewidth=1.2, label="noise")
    axes.set(xscale="log", xlabel="training rows N", ylabel="expected test mean squared error")
    plain_log(axes.xaxis, min(sizes), max(sizes))
    log_errors(axes, *shown, np.array([noise * noise]))
    return legend(figure)
