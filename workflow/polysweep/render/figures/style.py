"""The book's look. Line style tells curves apart as well as colour does."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

BLUE, RED, GREEN, GREY = "#1f3fd0", "#d62020", "#119933", "#555555"
STYLE: dict[Any, Any] = {
    "font.size": 11,
    "text.parse_math": False,  # A $ in a user's name stays a $.
    "axes.formatter.offset_threshold": 5,  # Timestamps get an offset, and years do not.
    "axes.formatter.limits": (-5, 7),
    "date.converter": "concise",
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.major.pad": 5,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "polysweep",
    "pdf.fonttype": 42,
}
TRUTH: dict[str, Any] = {"color": GREEN, "linestyle": (0, (5, 2)), "label": "true function"}
BAND: dict[str, Any] = {"color": RED, "linewidth": 0}
TRAINING: dict[str, Any] = {"color": BLUE, "linestyle": (0, (4, 1.5)), "label": "training"}
TEST: dict[str, Any] = {"color": RED, "label": "test"}
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 1.5}


def panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    columns = 3 if count in (3, 5, 6) or count > 8 else min(count, 2)
    rows = -(-count // columns)
    size = (6.0, 4.0) if count == 1 else (min(4.2 * columns, 10.2), 2.9 * rows + 0.35)
    figure = Figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def legend(figure: Figure) -> Figure:
    """One legend for all panels, above them, where it hides no data."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    columns = (
        len(entries) if len(entries) < 4 or figure.get_figwidth() > 6 else -(-len(entries) // 2)
    )
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=columns)
    return figure


def scatter(axes: Axes, x: np.ndarray, t: np.ndarray) -> None:
    size = 7 if x.size <= 30 else 5 if x.size <= 200 else 3 if x.size <= 2000 else 1.5
    look: dict[str, Any] = {
        "markersize": size,
        "markeredgewidth": size / 4.6,
        "markerfacecolor": "none",
    }
    axes.plot(x, t, "o", color=BLUE, label="data", rasterized=x.size > 1000, zorder=1.5, **look)


def degree_axis(axes: Axes) -> None:
    axes.set_xlabel("degree M")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def plain_log(axis: Any, low: float, high: float) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    steps = (1, 1.5, 2, 3, 5, 7) if high < 20 * low else (1, 3) if high < 1e3 * low else (1,)
    axis.set_major_locator(MaxNLocator(5) if high < 3 * low else LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def log_errors(axes: Axes, *series: np.ndarray) -> None:
    """Errors that span decades get a logarithmic axis, cut off where they are hopeless."""
    values = np.concatenate(series)
    values = values[np.isfinite(values) & (values > 0)]
    if values.size and values.max() > 8 * values.min():
        middle = np.median(values)
        low, high = max(values.min(), middle / 1e4) / 1.3, min(values.max(), middle * 1e4) * 1.3
        axes.set_yscale("log", nonpositive="clip")
        axes.set_ylim(low, high)
        plain_log(axes.yaxis, low, high)
