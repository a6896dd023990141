"""The error of every (M, λ) in one picture."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from polysweep.arrays import Array
from polysweep.render.figures.style import CHOSEN, LEAST, ONE_PANEL, legend, whole_ticks
from polysweep.render.words import METHODS
from polysweep.results.findings import NO_PENALTY, Fit
from polysweep.results.outcome import Results

HOPELESS = 1.5  # times a constant's error; all worse fits get one colour
NARROWEST = 1.001  # ratio of the colour scale's ends
UNSCORED = "#dddddd"


def heat_map(results: Results) -> Figure:
    """λ = 0 has no place on a logarithmic axis, so it gets a strip of its own."""
    fits, findings = results.outcome.main_grid, results.outcome.findings
    pins, method = results.study.choose, findings.selection.method
    validated = method in METHODS and pins.degree is None and pins.ln_lambda is None
    if findings.lesson:
        errors, label = fits.test_rms, "test RMS error"
    elif validated:
        errors, label = np.sqrt(fits.score), f"RMS error by {METHODS[method]}"
    else:
        errors, label = np.sqrt(fits.loo), f"RMS error by {METHODS['loo']}"
    errors = errors.reshape(fits.degree.max() + 1, -1)
    known = errors[np.isfinite(errors) & (errors > 0)]
    low = known.min() if known.size else 1.0
    hopeless = HOPELESS * np.nanmax([*errors[0], low])
    high = max(min(known.max(initial=low), hopeless), NARROWEST * low)
    errors = np.maximum(errors, low)

    figure = Figure(figsize=ONE_PANEL, layout="constrained")
    strip, axes = figure.subplots(1, 2, sharey=True, width_ratios=[1, 14])
    look = {
        "norm": PowerNorm(0.5, low, high),
        "cmap": colormaps["viridis_r"].with_extremes(bad=UNSCORED),
        "rasterized": True,
    }
    rows = np.arange(len(errors) + 1) - 0.5
    strip.pcolormesh([-1, 1], rows, errors[:, :1], **look)
    mesh = axes.pcolormesh(_edges(np.unique(fits.ln_lambda)[1:]), rows, errors[:, 1:], **look)
    strip.set(ylabel="degree M", xticks=[0], xticklabels=["−∞"])
    whole_ticks(strip.yaxis)
    axes.set_xlabel("ln λ")
    figure.colorbar(
        mesh, label=label, ticks=MaxNLocator(6), extend="max" if (known > high).any() else "neither"
    )

    def place(fit: Fit) -> tuple[Axes, float]:
        return (strip, 0) if fit.ln_lambda == NO_PENALTY else (axes, fit.ln_lambda)

    if (least := findings.least_error) and (findings.lesson or validated):
        panel, across = place(least)
        panel.plot(across, least.degree, "o", label="least error", clip_on=False, **LEAST)
    chosen = findings.selection.chosen
    label = "chosen from the training data" if pins.degree is None else "the model"
    panel, across = place(chosen)
    panel.plot(across, chosen.degree, "*", label=label, clip_on=False, **CHOSEN)
    return legend(figure)


def _edges(centres: Array) -> list[float]:
    step = np.ptp(centres) / max(centres.size - 1, 1) or 1.0
    return [centres[0] - step / 2, *(centres[1:] + centres[:-1]) / 2, centres[-1] + step / 2]
