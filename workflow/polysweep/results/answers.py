"""An answer for each row of a user's file: t from x, or x from t, with a flag if it needs one."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Indices, Mask
from polysweep.digits import quantile
from polysweep.fitting.model.model import Model
from polysweep.scales import Days, Scale

# Replicates may span this many half-widths of the noise's usual interval: about 10 of its sd.
_WIDEST_SPREAD, _USUAL_LEVEL = 5, 0.95


class Flag(IntEnum):
    """Each is written as its name in lower case, with spaces. NONE is written as nothing."""

    NONE = 0
    MISSING = 1
    NOT_A_NUMBER = 2
    NO_CURVE = 3
    OUT_OF_RANGE = 4
    SEVERAL_ROOTS = 5
    EXTRAPOLATED = 6
    UNBOUNDED = 7
    REPLICATE_NOT_A_NUMBER = 8
    REPLICATES_DISAGREE = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ") if self else ""


class Readings(NamedTuple):
    """Rows to answer. Dates are days."""

    values: Array  # NaN where there is none
    counts: Indices  # how many readings each is the mean of
    unreadable: Mask  # a cell held something that is no number
    spreads: Array  # from the least of those readings to the greatest, in the fitted variable
    groups: pa.Array | None = None  # in a lot, the name of each row's curve

    def taken(self, rows: Indices) -> "Readings":
        """Some rows of one group."""
        return Readings(
            self.values[rows], self.counts[rows], self.unreadable[rows], self.spreads[rows]
        )


class Answers(NamedTuple):
    numbers: Array  # [column, row], NaN where there is no answer
    flags: Indices


class Answered(NamedTuple):
    """A block of rows, or of samples."""

    kept: pa.Table  # the file's own columns
    readings: Readings
    answers: Answers
    samples: pa.Array | None  # their ids


@dataclass(frozen=True)
class Predicting:
    """`dates` is the scale that the days are counted on, as each group has its own origin."""

    level: float
    sigma: float | None
    dates: Days | None = None
    columns = ("t", "confidence_low", "confidence_high", "prediction_low", "prediction_high")

    def __call__(self, model: Model, readings: Readings) -> Answers:
        x = readings.values
        if self.dates and self.dates != model.x_scale:
            x = model.x_scale.forward(self.dates.inverse(x))
        defined = np.isfinite(model.x_scale.forward(x))
        found = model.intervals(np.where(defined, x, model.x_range[0]), self.level, self.sigma)
        numbers = np.array([found.t, *found.confidence.T, *found.prediction.T])
        numbers[:, ~defined] = np.nan
        flags = np.select([~defined, found.extrapolated], [Flag.OUT_OF_RANGE, Flag.EXTRAPOLATED])
        return Answers(numbers, flags)


@dataclass(frozen=True)
class Inverting:
    level: float
    sigma: float | None
    extrapolate: bool
    dates: Days | None = None
    columns = ("x", "low", "high")

    def __call__(self, model: Model, readings: Readings) -> Answers:
        t, counts = readings.values, readings.counts
        found = model.back_calculate(
            t, self.level, self.sigma, extrapolate=self.extrapolate, replicates=counts
        )
        numbers = np.array([found.x, found.low, found.high])
        if self.dates:
            numbers += self.dates.forward(model.x_scale.inverse(0.0))
        flags = {
            Flag.OUT_OF_RANGE: found.roots == 0,
            Flag.SEVERAL_ROOTS: found.roots > 1,
            Flag.EXTRAPOLATED: found.extrapolated,
            Flag.REPLICATE_NOT_A_NUMBER: readings.unreadable,  # Without OVER, a mean is too low.
            Flag.REPLICATES_DISAGREE: self._disagree(model, found.x, readings.spreads),
            Flag.UNBOUNDED: np.isinf(found.low) | np.isinf(found.high),
        }
        return Answers(numbers, np.select([*flags.values()], [*flags]))

    def _disagree(self, model: Model, x: Array, spreads: Array) -> Mask:
        """As when one is a code such as -999, or belongs to another sample."""
        far = spreads > 0
        noise = model.noise_sd(model.x_scale.forward(x[far]), self.sigma)
        allowed = _WIDEST_SPREAD * quantile(_USUAL_LEVEL, model.noise.dof) * noise
        far[far] = (spreads[far] > allowed) & (noise > 0)
        return far


Question: TypeAlias = Predicting | Inverting


def answer_rows(
    question: Question, models: Model | Mapping[str, Model], readings: Readings
) -> Answers:
    """Each row by its own group's model. A row that cannot be answered keeps its place."""
    present = ~np.isnan(readings.values)
    numbers = np.full((len(question.columns), present.size), np.nan)
    flags = np.select(
        [present, readings.unreadable], [Flag.NO_CURVE, Flag.NOT_A_NUMBER], Flag.MISSING
    )

    def fill(model: Model, rows: Indices) -> None:
        numbers[:, rows], flags[rows] = question(model, readings.taken(rows))

    if isinstance(models, Model):
        fill(models, np.flatnonzero(present))
    else:
        names, codes = _coded(readings.groups)
        rows = np.flatnonzero(present & (codes >= 0))
        rows = rows[np.argsort(codes[rows], kind="stable")]
        starts = np.searchsorted(codes[rows], np.arange(len(names) + 1))
        for name, start, stop in zip(names.to_pylist(), starts, starts[1:], strict=False):
            if start < stop and name in models:
                model = models[name]
                if not (isinstance(question, Inverting) and model.is_constant):  # a dead sensor
                    fill(model, rows[start:stop])
    return Answers(numbers, flags)


def _coded(ids: pa.Array) -> tuple[pa.Array, Indices]:
    """The distinct ids, and each row's place among them; -1 for a blank."""
    coded = ids.dictionary_encode()
    return coded.dictionary, coded.indices.fill_null(-1).to_numpy().astype(np.int64)


class Samples(NamedTuple):
    """Rows gathered into samples, which are in the order of their first rows."""

    first_rows: Indices
    of_row: Indices

    @classmethod
    def by(cls, ids: pa.Array, groups: pa.Array | None) -> "Samples":
        """A row with no id is a sample of its own. Rows of two groups are never one sample."""
        names, codes = _coded(ids)
        blank = codes < 0
        if groups is not None:
            codes += len(names) * (_coded(groups)[1] + 1)
        codes[blank] = -1 - np.flatnonzero(blank)
        of_row = _coded(pa.array(codes))[1]
        return cls(np.unique(of_row, return_index=True)[1], of_row)

    def means(self, readings: Readings, scale: Scale) -> Readings:
        """Of the fitted variable, as that is the one whose noise is taken to be symmetric."""
        present = ~np.isnan(readings.values)

        def total(values: Array | Indices | Mask) -> Array:
            return np.bincount(self.of_row, np.where(present, values, 0)).astype(np.float64)

        rows, fitted = total(present), scale.forward(readings.values)
        lowest, highest = np.full((2, rows.size), np.nan)
        np.fmin.at(lowest, self.of_row, fitted)
        np.fmax.at(highest, self.of_row, fitted)
        with np.errstate(invalid="ignore"):
            means = scale.number(total(fitted) / rows)
            # One reading stays as it is. So does a mean that the scale has no place for.
            plain = total(readings.values) / rows
        return Readings(
            np.where((rows == 1) | np.isnan(means), plain, means),
            total(readings.counts).astype(np.int64),
            np.bincount(self.of_row, readings.unreadable) > 0,
            np.where(np.isnan(means), np.inf, highest - lowest),
            None if readings.groups is None else readings.groups.take(self.first_rows),
        )
