"""`model.plot()` and `grid.plot()`."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from polysweep import digits
from polysweep.analysis.measured import fit_view
from polysweep.arrays import as_numbers
from polysweep.errors import InputError
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Piece
from polysweep.render.figures.plots import plot_fit
from polysweep.render.figures.style import GREY, HOLLOW, TEST, TRAINING, degree_axis, log_errors


def _or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def plot_model(
    model: Model,
    x: ArrayLike | None = None,
    t: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
) -> Axes:
    """The curve and its bands, and the rows if they are given."""
    along = model.x_scale.read("x", [] if x is None else x).ravel()
    heights = as_numbers("t", [] if t is None else t).ravel()
    if along.size != heights.size:
        raise InputError(f"x has {along.size} values and t has {heights.size}; give both, alike.")
    rows = Piece(along, heights, np.empty(0)).take(np.isfinite(along) & np.isfinite(heights))
    view, axes = fit_view(model, rows, level), _or_new(ax)
    plot_fit(axes, view)
    axes.legend(frameon=False)
    return axes


def plot_grid(grid: Grid, *, ax: Axes | None = None) -> Axes:
    """Errors against the degree at the least λ, as in Figure 1.5; against ln λ for one degree."""
    axes = _or_new(ax)
    along: np.ndarray
    cells: tuple[int | np.ndarray, int | np.ndarray]
    if grid.degrees.size == 1 and (grid.lambdas > 0).sum() > 1:
        order = grid.lambdas.argsort()[np.count_nonzero(grid.lambdas == 0) :]
        cells, along, marker = (0, order), digits.ln(grid.lambdas[order]), ""
        axes.set_xlabel("ln λ")
    else:
        order = grid.degrees.argsort()
        cells, along, marker = (order, int(grid.lambdas.argmin())), grid.degrees[order], "o"
        degree_axis(axes)
    shown = [
        (grid.train_rms[cells], TRAINING),
        (np.sqrt(grid.loo[cells]), {"color": GREY, "linestyle": "-.", "label": "leave-one-out"}),
        (grid.test_rms[cells], TEST),
    ]
    if grid.degrees.size > 1 and grid.lambdas.size > 1:
        best = np.sqrt(np.fmin.reduce(grid.loo, axis=1))[order]
        shown.append((best, {"color": GREY, "linestyle": ":", "label": "leave-one-out, best λ"}))
    for errors, look in shown:
        if np.isfinite(errors).any():
            axes.plot(along, errors, marker=marker, **look, **HOLLOW)
    axes.set_ylabel("RMS error")
    log_errors(axes, *(errors for errors, _ in shown))
    axes.legend(frameon=False)
    return axes
