"""The decision, detection and quantification limits of a calibration, from its prediction band."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array, Mask
from polysweep.digits import quantile
from polysweep.errors import InputError
from polysweep.fitting.model.inversion import LADDER
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise
from polysweep.fitting.model.roots import Function, bisect
from polysweep.scales import IDENTITY, Days, Scale

_QUANTIFIABLE = 3  # An x is so many half-widths of its own interval, as in DIN 32645.
_TRIALS = np.union1d(LADDER, np.arange(1025) / 1024)  # fractions of the way to the highest x


class Calibration(NamedTuple):
    """What the limits need of a model."""

    curve: Nested
    new_reading_sd: Function
    noise: Noise
    x_scale: Scale
    x_range: tuple[float, float]


@dataclass(frozen=True)
class Limits:
    """In the units of x. A limit that does not exist is NaN, and one of `notes` says why."""

    decision: float
    detection: float
    quantification: float
    notes: tuple[str, ...] = ()


def _least(holds: Callable[[Array], Mask], low: float, high: float) -> float:
    trials = low + (high - low) * _TRIALS
    with np.errstate(all="ignore"):
        met = np.flatnonzero(holds(trials))
        if not met.size:
            return math.nan
        if met[0] == 0:
            return low
        return float(bisect(holds, trials[met[:1]], trials[met[:1] - 1])[0][0])


def _blank_limits(model: Calibration, level: float) -> tuple[float, float]:
    """The x whose curve, and the x whose near bound, reaches the far bound of a blank."""
    q, high = quantile(2 * level - 1, model.noise.dof), model.x_range[1]  # one-sided
    blank, top = model.curve(np.array([0.0, high]))
    critical = q * model.new_reading_sd(np.zeros(1))

    def signal(x: Array) -> Array:
        return np.asarray(math.copysign(1.0, top - blank) * (model.curve(x) - blank))

    return (
        _least(lambda x: signal(x) >= critical, 0.0, high),
        _least(lambda x: signal(x) - q * model.new_reading_sd(x) >= critical, 0.0, high),
    )


def _quantification_limit(model: Calibration, level: float, lowest: float) -> float:
    q = quantile(level, model.noise.dof)

    def precise(x: Array) -> Mask:
        u = model.x_scale.forward(x)
        slope = np.abs(model.curve.slope(u) * model.x_scale.gain(x))
        return x * slope >= _QUANTIFIABLE * q * model.new_reading_sd(u)

    return _least(precise, lowest, model.x_range[1])


def limits_of(model: Calibration, level: float) -> Limits:
    low, high = model.x_range
    if not 0.5 < level < 1:
        raise InputError(f"level must lie between 0.5 and 1, such as 0.95; got {level}.")
    if isinstance(model.x_scale, Days) or high <= 0:
        raise InputError(
            "Limits are amounts above a blank at x = 0, but this model's x are dates or are not "
            "above 0. Fit the response against the amount."
        )
    if not model.noise.dof > 0:
        note = "No limit exists: the rows are too few to show the noise. Add some, or give σ."
        return Limits(math.nan, math.nan, math.nan, (note,))

    notes = []
    if model.x_scale == IDENTITY:
        decision, detection = _blank_limits(model, level)
        quantification = _quantification_limit(model, level, lowest=0.0)
        sought = {"decision": decision, "detection": detection, "quantification": quantification}
        if model.noise.law and decision < low:
            notes.append(
                f"Weights of {model.noise.law.name} take the noise to keep falling below the "
                f"lowest standard, {low:.15g}, so a limit below that may be too low. To check, "
                "fit with a blank and without --weight."
            )
    else:
        decision = detection = math.nan
        notes.append(
            f"No decision or detection limit exists: {model.x_scale.describe('x')} has no value "
            "for a blank. Fit without a transform of x to find them."
        )
        quantification = _quantification_limit(model, level, lowest=low)
        sought = {"quantification": quantification}
        if quantification == low:
            notes.append("The quantification limit is the lowest standard, as none lower was run.")
    for name, limit in sought.items():
        if math.isnan(limit):
            notes.append(
                f"No {name} limit exists: the noise is too large at every x up to the highest "
                f"standard, {high:.15g}."
            )
    return Limits(decision, detection, quantification, tuple(notes))
