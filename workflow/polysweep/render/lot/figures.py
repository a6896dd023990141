"""All the curves at once, the spread of their weights, and the flagged groups one by one."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from polysweep.arrays import Array, Mask
from polysweep.data.store import StrPath
from polysweep.escaping import printable
from polysweep.fitting.groups.flags import kind_of
from polysweep.render.figures import save_drawings
from polysweep.render.figures.plots import X_LABEL_WIDTH, axis_label, letters_in
from polysweep.render.figures.style import (
    BLUE,
    FAR,
    GREY,
    GUIDE,
    RED,
    legend,
    log_scale,
    panels,
    scatter,
)
from polysweep.render.lot.summary import comparable
from polysweep.results.lot import LotOutcome
from polysweep.scales import Days
from polysweep.study.catalogue import figures_of
from polysweep.study.settings import Study

MOST_VECTOR_CURVES = 200
FEW_CURVES = 8  # each get a colour and a name
CURVES_BEHIND = 12  # a flagged group, for comparison
MOST_WEIGHTS = 11
MOST_BARS = 30
LONGEST_NAME = 22  # in lower-case letters
_EPOCH = "1970-01-01"  # from which matplotlib counts days
ROW_SIZE = 9.0, 2.3  # inches, of a flagged group's two panels


def save_lot_figures(study: Study, outcome: LotOutcome, folder: StrPath) -> None:
    drawings = {draw.__name__: partial(draw, outcome) for draw in (curves, weight_spread, flagged)}
    save_drawings({figure.name: drawings[figure.name] for figure in figures_of(study)}, folder)


def curves(outcome: LotOutcome) -> Figure:
    figure, (axes,) = panels()
    shown = np.unique(outcome.outlines.group)
    if shown.size <= FEW_CURVES:
        for group in shown:
            one = outcome.outlines.take(outcome.outlines.group == group)
            dashes = "--" if outcome.flagged[group] else "-"
            # A label that starts with _ would be left out of the legend.
            axes.plot(_along(outcome, one.x), one.t, dashes, label=f" {_name(outcome, group)}")
    else:
        alpha = max(0.04, min(0.7, 3 / np.sqrt(shown.size)))
        _overlay(axes, outcome, ~outcome.flagged, color=BLUE, lw=0.8, alpha=alpha)
        axes.plot([], color=BLUE, lw=0.8, label="pass")
        if outcome.flagged[shown].any():
            _overlay(axes, outcome, outcome.flagged, color=RED, lw=1.1, ls="--", label="flagged")
    _name_axes(axes, outcome)
    return legend(figure)


def weight_spread(outcome: LotOutcome) -> Figure:
    degree, groups = comparable(outcome)
    names = [*(f"w{power}" for power in range(min(degree + 1, MOST_WEIGHTS))), "residual_sd"]
    others = outcome.flagged & ~groups & (outcome.table["degree"] == degree)
    figure, all_axes = panels(len(names))
    for axes, name in zip(all_axes, names, strict=True):
        values = outcome.table[name][groups]
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
        margin = (high - low) / 10 if high - low > 1e-9 * abs(high) else abs(high) / 100 or 1.0
        bars = min(MOST_BARS, 5 + int(np.sqrt(values.size)))
        edges = np.linspace(low - margin, high + margin, bars + 1)
        axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=BLUE, label="groups")
        if others.any():
            marks = np.clip(outcome.table[name][others][:MOST_VECTOR_CURVES], edges[0], edges[-1])
            height = np.full(marks.size, axes.get_ylim()[1] / 20)
            axes.plot(marks, height, "v", label="flagged", **FAR)
        axes.set_xlabel(name.replace("_", " "))
        axes.locator_params(axis="x", nbins=3)
        axes.locator_params(axis="y", integer=True)
    return legend(figure)


def flagged(outcome: LotOutcome) -> Figure:
    drawn = outcome.findings.drawn
    if not drawn:
        figure = Figure(figsize=(ROW_SIZE[0] / 2, 0.6))
        figure.text(0.5, 0.5, "No group with data is flagged.", ha="center", va="center")
        return figure
    figure = Figure(figsize=(ROW_SIZE[0], ROW_SIZE[1] * len(drawn) + 0.4), layout="constrained")
    passing = np.setdiff1d(outcome.outlines.group, np.flatnonzero(outcome.flagged))
    behind = np.isin(np.arange(outcome.flagged.size), passing[:: passing.size // CURVES_BEHIND + 1])
    for group, (left, right) in zip(
        drawn, figure.subplots(len(drawn), 2, squeeze=False), strict=True
    ):
        name, points = _name(outcome, group), outcome.points.take(outcome.points.group == group)
        x, aside = _along(outcome, points.x), points.set_aside
        _overlay(left, outcome, behind, color=GREY, lw=0.6, alpha=0.4, label="some that pass")
        _overlay(left, outcome, np.arange(behind.size) == group, color=RED, lw=1.8, label="fit")
        right.axhline(0, **GUIDE)
        for axes, heights in ((left, points.t), (right, points.residual)):
            scatter(axes, x[~aside], heights[~aside])
            if aside.any():
                axes.plot(x[aside], heights[aside], "X", label="set aside", **FAR)
        right.sharex(left)
        left.set_title(f"{name}: {kind_of(outcome.table['reason'][group])}", loc="left", size=11)
        right.set_title("its residuals", loc="left", size=11)
        _name_axes(left, outcome)
        _name_axes(right, outcome, residuals=True)
        if not np.isfinite(points.residual).any():
            right.remove()
    return legend(figure)


def _name(outcome: LotOutcome, group: int) -> str:
    name = printable(outcome.table["group"][group])
    half = letters_in(LONGEST_NAME, name) // 2
    return name if len(name) <= 2 * half + 1 else f"{name[:half]}…{name[-half:]}"


def _along(outcome: LotOutcome, x: Array) -> Array:
    origin = outcome.findings.x_origin
    return x + Days(_EPOCH).forward(origin) if origin else x


def _overlay(axes: Axes, outcome: LotOutcome, groups: Mask, **look: Any) -> None:
    some = outcome.outlines.take(groups[outcome.outlines.group])
    if count := np.unique(some.group).size:
        lines = np.column_stack([_along(outcome, some.x), some.t]).reshape(count, -1, 2)
        axes.add_collection(
            LineCollection(list(lines), rasterized=count > MOST_VECTOR_CURVES, **look)
        )
        axes.autoscale_view()


def _name_axes(axes: Axes, outcome: LotOutcome, residuals: bool = False) -> None:
    height = "data − fit" if residuals else outcome.findings.t_name
    if outcome.findings.log_t and not residuals:
        log_scale(axes, "y", outcome.outlines.t)
    axes.set_xlabel(axis_label(printable(outcome.findings.x_name), X_LABEL_WIDTH), parse_math=False)
    axes.set_ylabel(axis_label(printable(height)), parse_math=False)
    if outcome.findings.x_origin:
        axes.xaxis_date()
    elif outcome.findings.log_x:
        log_scale(axes, "x", outcome.outlines.x)
    else:
        axes.locator_params(axis="x", nbins=6)
