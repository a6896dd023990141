"""Predictions and roots as lines for a terminal."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from polysweep.cli import common

if TYPE_CHECKING:
    from polysweep.fitting.model.model import Model, Prediction, Root


def _number(value: float, spell: Callable[[float], str] = "{:.15g}".format) -> str:
    return "unknown" if math.isnan(value) else spell(value)


def _interval(ends: Sequence[float], spell: Callable[[float], str] = "{:.10g}".format) -> str:
    return "unknown" if math.isnan(ends[0]) else f"[{spell(ends[0])}, {spell(ends[1])}]"


def _flag(extrapolated: bool) -> str:
    return "extrapolated" if extrapolated else ""


def predictions(model: "Model", level: float, found: "Prediction") -> list[str]:
    labels, percent = model.labels, f"{100 * level:g}%"
    table = [(labels.x_name, labels.t_name, f"{percent} confidence", f"{percent} prediction", "")]
    for x, t, curve, new, beyond in zip(*(each.tolist() for each in found), strict=True):
        at = _number(x, model.x_scale.text)
        table.append((at, _number(t), _interval(curve), _interval(new), _flag(beyond)))
    return common.aligned(table)


def roots(model: "Model", level: float, found: list["Root"]) -> list[str]:
    spell = model.x_scale.text
    table = [(model.labels.t_name, model.labels.x_name, f"{100 * level:g}% interval", "")]
    for root in found:
        interval = _interval(root.interval, spell)
        table.append((_number(root.t), spell(root.x), interval, _flag(root.extrapolated)))
    return common.aligned(table)
