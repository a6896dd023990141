"""The records that pass from analysis to rendering."""

from dataclasses import dataclass, field

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.model.model import Model, Prediction
from polysweep.results.findings import Findings, Lesson, Raster
from polysweep.results.tables import (
    BiasVariance,
    BookComparison,
    Curve,
    Curves,
    Density,
    GridTable,
    Levels,
    Points,
)
from polysweep.study.settings import Study


@dataclass(frozen=True)
class FitView:
    """What the plots of a fit and of its residuals show. There need be no rows."""

    model: Model
    bands: Prediction
    level: float
    points: Points
    standardised: bool
    counted: tuple[Raster, Density] | None = None  # for rows too many to draw
    utc: bool = False


@dataclass(frozen=True)
class Outcome:
    """All that comes of fitting a study's grid."""

    model: Model
    grid: GridTable
    findings: Findings
    curves: Curves
    points: Points
    density: Density = field(default_factory=lambda: Density.stack([]))
    levels: Levels = field(default_factory=lambda: Levels.stack([]))

    @property
    def main_grid(self) -> GridTable:
        """The fits that the model was chosen from."""
        return self.grid.of(self.findings.dataset, self.findings.loss)

    @property
    def best_of_each_degree(self) -> GridTable:
        grid, best = self.main_grid, np.array(self.findings.selection.best_ln_lambdas)
        return grid.take(grid.ln_lambda == best[grid.degree])

    @property
    def bands(self) -> Prediction:
        """The fit to a user's file across its rows, as `model.intervals` gave it."""

        def band(low: Curve, high: Curve) -> Array:
            return np.column_stack([self.curves.of(low).t, self.curves.of(high).t])

        fit = self.curves.of(Curve.FIT)
        confidence = band(Curve.CONFIDENCE_LOW, Curve.CONFIDENCE_HIGH)
        prediction = band(Curve.PREDICTION_LOW, Curve.PREDICTION_HIGH)
        return Prediction(fit.x, fit.t, confidence, prediction, np.zeros(fit.x.size, bool))


@dataclass(frozen=True)
class Replication:
    """All that comes of fitting the grid to many data sets."""

    bias_variance: BiasVariance
    spread: Curves


@dataclass(frozen=True)
class Results:
    """Everything that a study's tables, figures and report show."""

    study: Study
    outcome: Outcome
    replicated: Replication | None = None
    compared: BookComparison | None = None

    # The catalogue asks for an exhibit only if the study has the part that it shows.

    @property
    def lesson(self) -> Lesson:
        assert self.outcome.findings.lesson is not None
        return self.outcome.findings.lesson

    @property
    def replication(self) -> Replication:
        assert self.replicated is not None
        return self.replicated

    @property
    def comparison(self) -> BookComparison:
        assert self.compared is not None
        return self.compared

    @property
    def main_bias_variance(self) -> BiasVariance:
        """On as many rows as the main data set has."""
        table = self.replication.bias_variance
        return table.take(table.size == self.lesson.sizes[0])

    @property
    def top_degree(self) -> int:
        """The highest that is shown: the one to which more rows and a penalty are applied."""
        return self.study.show.degrees[-1]

    @property
    def tested(self) -> bool:
        """Whether there is a test set."""
        return "test" in self.study.datasets
