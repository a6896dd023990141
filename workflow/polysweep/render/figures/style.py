"""The book's look. Line style tells curves apart as well as colour does."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from polysweep.render.words import ln_text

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
DASHED = (0, (4, 1.5))
TRUTH: dict[str, Any] = {"color": GREEN, "linestyle": (0, (5, 2)), "label": "true function"}
BAND: dict[str, Any] = {"color": RED, "linewidth": 0}
TRAINING: dict[str, Any] = {"color": BLUE, "linestyle": DASHED, "label": "training"}
TEST: dict[str, Any] = {"color": RED, "label": "test"}
HOLLOW: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 1.5}
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.2}
CHOSEN: dict[str, Any] = {"ms": 15, "mfc": RED, "mec": "black", "mew": 0.8}
LEAST: dict[str, Any] = CHOSEN | {"ms": 9, "mfc": "white"}
FAR: dict[str, Any] = {"ms": 9, "mfc": "#ffb000", "mec": "black", "clip_on": False, "zorder": 3}

ONE_PANEL = (5.4, 3.8)  # inches
PANEL_WIDTH, PANEL_HEIGHT, LEGEND_HEIGHT, WIDEST = 4.2, 2.9, 0.35, 10.2
ENTRIES_ACROSS_ONE_PANEL, LETTERS_ACROSS_ONE_PANEL = 3, 41
WIDEST_ON_A_PHONE, STACKED_PANEL_HEIGHT = 7.0, 2.6
ENTRIES_ACROSS_A_PHONE = 2
MARKER_SIZES = ((30, 7), (200, 5), (2000, 3), (math.inf, 1.5))  # up to so many points
MOST_VECTOR_POINTS = 1000
LOG_AXIS_RATIO = 8  # of the greatest error to the least
LOG_AXIS_REACH = 1e4  # each side of the median
LOG_AXIS_MARGIN = 1.3
SYMLOG_REACH = 1e6


def panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    columns = 3 if count in (3, 5, 6) or count > 8 else min(count, 2)  # for the fewest gaps
    rows = math.ceil(count / columns)
    size = min(PANEL_WIDTH * columns, WIDEST), PANEL_HEIGHT * rows + LEGEND_HEIGHT
    figure = Figure(figsize=ONE_PANEL if count == 1 else size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def legend(figure: Figure) -> Figure:
    """One legend for all panels, above them, where it hides no data."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    columns = len(entries)
    if figure.get_figwidth() <= PANEL_WIDTH:
        columns = min(columns, ENTRIES_ACROSS_A_PHONE)
    elif figure.get_figwidth() <= ONE_PANEL[0]:
        longest = sorted(map(len, entries))[-ENTRIES_ACROSS_ONE_PANEL:]
        most = ENTRIES_ACROSS_ONE_PANEL - (sum(longest) > LETTERS_ACROSS_ONE_PANEL)
        columns = math.ceil(columns / math.ceil(columns / most))
    figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=columns)
    return figure


def stack_for_a_phone(figure: Figure) -> None:
    """Put the panels in one column, so that a narrow screen need not shrink their text."""
    figure.legends.clear()
    count = len(figure.axes)
    figure.set_size_inches(PANEL_WIDTH, STACKED_PANEL_HEIGHT * count + 2 * LEGEND_HEIGHT)
    column = figure.add_gridspec(count, 1)
    for row, axes in enumerate(figure.axes):
        axes.set_subplotspec(column[row])
        axes.set_in_layout(True)
    figure.set_layout_engine("constrained")
    legend(figure)


def ln_label(ln_lambda: float) -> str:
    return ln_text(ln_lambda).replace("-", "−")


def scatter(axes: Axes, x: np.ndarray, t: np.ndarray) -> None:
    size = next(size for most, size in MARKER_SIZES if x.size <= most)
    axes.plot(
        x,
        t,
        "o",
        color=BLUE,
        label="data",
        markersize=size,
        markeredgewidth=size / 4.6,
        markerfacecolor="none",
        rasterized=x.size > MOST_VECTOR_POINTS,
        zorder=1.5,
    )


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def degree_axis(axes: Axes) -> None:
    axes.set_xlabel("degree M")
    whole_ticks(axes.xaxis)


def plain_log(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis with ordinary numbers: fewer in a decade, the more it spans."""
    if high < 3 * low:
        axis.set_major_locator(MaxNLocator(5))
    elif high < 20 * low:
        axis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    elif high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 3)))
    else:
        axis.set_major_locator(LogLocator(subs=(1,)))
    axis.set_major_formatter(FuncFormatter(_plain))
    axis.set_minor_formatter(NullFormatter())


def log_scale(axes: Axes, name: str, values: np.ndarray) -> None:
    """If some values are blanks, it is linear about zero, up to the decade of the least other."""
    axis = axes.xaxis if name == "x" else axes.yaxis
    set_scale = axes.set_xscale if name == "x" else axes.set_yscale
    least, most = values[values > 0].min(), values.max()
    if values.min() > 0:
        set_scale("log")
        plain_log(axis, least, most)
        return
    least = max(least, most / SYMLOG_REACH, -values.min())
    set_scale("symlog", linthresh=float(f"1e{f'{least:e}'.partition('e')[2]}"), linscale=0.6)
    axis.set_major_formatter(FuncFormatter(_plain))


def _plain(value: float, _: int) -> str:
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:g}").replace("-", "−")


def log_errors(axes: Axes, *series: np.ndarray) -> None:
    """Errors that span decades get a logarithmic axis, cut off where they are hopeless."""
    values = np.concatenate(series)
    values = values[np.isfinite(values) & (values > 0)]
    if values.size and values.max() > LOG_AXIS_RATIO * values.min():
        middle = np.median(values)
        low = max(values.min(), middle / LOG_AXIS_REACH) / LOG_AXIS_MARGIN
        high = min(values.max(), middle * LOG_AXIS_REACH) * LOG_AXIS_MARGIN
        axes.set_yscale("log", nonpositive="clip")
        axes.set_ylim(low, high)
        plain_log(axes.yaxis, low, high)
