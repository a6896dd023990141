"""The columns of numbers that a study works out. Each class is one Parquet file."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polysweep.arrays import Array, Mask
from polysweep.data.store import AsRead, Columns
from polysweep.fitting.model.status import Status
from polysweep.results.findings import NO_PENALTY, Fit

Integers = NDArray[np.intp]
Texts = NDArray[np.str_ | np.object_]
Vectors = NDArray[np.object_]  # an array in each row


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    """The columns that say which fit a row is about. ln λ varies fastest, then the degree."""

    dataset: Texts
    loss: Texts
    degree: Integers
    ln_lambda: Array

    def of(self, dataset: str, loss: str) -> Self:
        return self.take((self.dataset == dataset) & (self.loss == loss))

    def at_degree(self, degree: int) -> Self:
        return self.take(self.degree == degree)

    def unpenalised(self) -> Self:
        return self.take(self.ln_lambda == NO_PENALTY)


@dataclass(frozen=True, eq=False)
class GridTable(Cells):
    """A row for each fit. Only the grid that the model was chosen from has a `score`."""

    lambda_: Array
    train_rms: Array
    test_rms: Array
    parameters: Array
    loo: Array
    gcv: Array
    aic: Array
    bic: Array
    cause: Texts
    score: Array
    score_error: Array
    weights: Vectors
    chebyshev: Vectors

    def fit(self, degree: int, ln_lambda: float) -> Fit:
        matches = (self.degree == degree) & (self.ln_lambda == ln_lambda)
        return self.row(int(np.flatnonzero(matches)[0]))

    def row(self, index: int) -> Fit:
        return Fit(
            degree=int(self.degree[index]),
            ln_lambda=float(self.ln_lambda[index]),
            score=float(self.score[index]),
            train_rms=float(self.train_rms[index]),
            test_rms=float(self.test_rms[index]),
            cause=str(self.cause[index]),
            weights=tuple(self.weights[index].tolist()),
        )


@dataclass(frozen=True, eq=False)
class BiasVariance(Cells):
    """Equations 3.45 to 3.47, for each fit to data sets of `size` rows."""

    size: Integers
    bias2: Array
    variance: Array
    expected_test_mse: Array


class Curve(StrEnum):
    TRUTH = "truth"
    FIT = "fit"
    MEAN_FIT = "mean_fit"
    PREDICTIVE_MEAN = "predictive_mean"
    PREDICTIVE_SD = "predictive_sd"
    CONFIDENCE_LOW = "confidence_low"
    CONFIDENCE_HIGH = "confidence_high"
    PREDICTION_LOW = "prediction_low"
    PREDICTION_HIGH = "prediction_high"


@dataclass(frozen=True, eq=False)
class Curves(Columns):
    """A row for each point of each curve. A fit that is not determined has no rows."""

    curve: Texts
    dataset: Texts
    degree: Array  # NaN for the true function
    ln_lambda: Array
    x: Array
    t: Array

    @classmethod
    def one(
        cls,
        curve: Curve,
        x: Array,
        t: Array,
        dataset: str = "",
        degree: float = math.nan,
        ln_lambda: float = math.nan,
    ) -> Self:
        labels = curve.value, dataset, float(degree), ln_lambda
        curves, datasets, degrees, ln_lambdas = (np.full(x.size, label) for label in labels)
        return cls(curves, datasets, degrees, ln_lambdas, x, t)

    def of(self, curve: Curve) -> Self:
        return self.take(self.curve == curve.value)

    def fit(self, dataset: str, degree: int, ln_lambda: float) -> Self:
        fits = self.of(Curve.FIT)
        same_cell = (fits.degree == degree) & (fits.ln_lambda == ln_lambda)
        return fits.take(same_cell & (fits.dataset == dataset))


@dataclass(frozen=True, eq=False)
class Points(AsRead):
    """The rows that are listed and drawn, beside the chosen model, in the user's units."""

    dataset: Texts
    fit: Array
    standardised: Array  # the residual over the standard deviation of the noise at that row
    x_back: Array  # the x that the model gives for this t
    far: Mask  # fitted, but so far from the curve that it does not set a plot's scale

    def of(self, dataset: str) -> Self:
        return self.take(self.dataset == dataset)

    @property
    def residual(self) -> Array:
        return self.t - self.fit

    @property
    def used(self) -> Mask:
        return np.asarray(self.status == Status.USED)


@dataclass(frozen=True, eq=False)
class Levels(Columns):
    """The readings at each x. It has no rows unless some x repeats."""

    x: Array
    rows: Integers
    mean: Array
    sd: Array
    fit: Array
    x_back: Array  # of the mean


@dataclass(frozen=True, eq=False)
class Density(Columns):
    """How many rows fall in each cell of the findings' `Raster`, with x varying slowest."""

    t: Integers
    residual: Integers


@dataclass(frozen=True, eq=False)
class BookComparison(Columns):
    """A row for each printed entry. The last four are how far one pitfall alone moves ours."""

    table: Texts
    degree: Integers
    ln_lambda: Array
    power: Integers
    printed: Array
    ours: Array
    six_decimals: Array
    float64_normal_equations: Array
    equation_1_4: Array
    rounded_lambda: Array
