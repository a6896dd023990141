"""What every study does: fit its grid to each data set, and choose a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from polysweep import digits
from polysweep.analysis.concerns import find_concerns
from polysweep.arrays import Array
from polysweep.data.datasets import Datasets
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.choose.selection import Choice
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.results.findings import NO_PENALTY, Findings, Fit, Selection
from polysweep.results.tables import Cells, GridTable, Integers, Vectors
from polysweep.study.settings import ShownLambda, Study

SAME_LN_LAMBDA = 1e-9  # A step of the range this near a named value is that value.


def shown_ln_lambdas(study: Study) -> dict[str, tuple[ShownLambda, ...]]:
    """The penalties whose weights are tabulated, by loss."""
    shown = study.show.ln_lambda, study.show.second_ln_lambda
    return dict(zip(study.grid.loss, shown, strict=False))


@dataclass(frozen=True)
class GridAxes:
    degrees: Integers
    ln_lambdas: Array  # ascending, from NO_PENALTY
    lambdas: Array

    @classmethod
    def of(cls, study: Study) -> Self:
        """They hold λ = 0, the range, and every ln λ that the settings name."""
        named = list(study.grid.extra_ln_lambda)
        if study.choose.ln_lambda is not None:
            named.append(study.choose.ln_lambda)
        if study.generator:
            for shown in shown_ln_lambdas(study).values():
                named += [value for value in shown if value != "best"]
        span = study.grid.ln_lambda
        steps = np.linspace(span.start, span.stop, span.count)
        for value in named:
            steps[np.abs(steps - value) < SAME_LN_LAMBDA] = value
        ln_lambdas = np.unique([NO_PENALTY, *steps, *named]) + 0.0  # Adding 0 turns -0 into 0.
        return cls(np.arange(study.top_degree + 1), ln_lambdas, digits.exp(ln_lambdas))

    def column(self, ln_lambda: float) -> int:
        return int(np.searchsorted(self.ln_lambdas, ln_lambda))

    def cells(self, dataset: str, loss: str) -> Cells:
        degree, ln_lambda = np.meshgrid(self.degrees, self.ln_lambdas, indexing="ij")
        count = degree.size
        return Cells(
            np.full(count, dataset), np.full(count, loss), degree.ravel(), ln_lambda.ravel()
        )


@dataclass(frozen=True)
class Sweep:
    axes: GridAxes
    grids: dict[tuple[str, str], Grid]  # by data set and loss
    main: Grid
    choice: Choice
    model: Model
    table: GridTable
    findings: Findings


def sweep_study(study: Study, datasets: Datasets) -> Sweep:
    axes, settings = GridAxes.of(study), study.grid
    grids: dict[tuple[str, str], Grid] = {
        (dataset.name, loss): sweep_rows(
            dataset.rows,
            axes.degrees,
            axes.lambdas,
            datasets.test.rows if datasets.test else None,
            loss=loss,
            penalty=settings.penalty,
            through_origin=settings.through_origin,
        )
        for dataset in datasets.training
        for loss in settings.loss
    }
    main_key = datasets.main.name, settings.loss[0]
    main, pins = grids[main_key], study.choose
    lam = None if pins.ln_lambda is None else float(axes.lambdas[axes.column(pins.ln_lambda)])
    choice = main.choose(pins.degree, lam, pins.validation)
    model = choice.model.labelled(datasets.main.labels)

    tables = {
        key: _tabulate(axes.cells(*key), grid, choice if grid is main else None)
        for key, grid in grids.items()
    }
    fits = tables[main_key]
    selection = _selection(axes, fits, choice)
    findings = Findings(
        *main_key,
        basis=(main.problem.basis.low, main.problem.basis.high),
        selection=selection,
        least_error=_least(fits, fits.test_rms if study.generator else np.sqrt(fits.score)),
        concerns=find_concerns(study, model, selection, fits),
    )
    return Sweep(axes, grids, main, choice, model, GridTable.stack([*tables.values()]), findings)


def _tabulate(cells: Cells, grid: Grid, choice: Choice | None) -> GridTable:
    def up_to_each_degree(coefficients: Array) -> Vectors:
        """From [degree, lambda, power], which is padded to the highest degree."""
        padded = coefficients.reshape(cells.degree.size, -1)
        vectors = np.empty(len(padded), dtype=object)
        for index, degree in enumerate(cells.degree):
            vectors[index] = padded[index, : degree + 1]
        return vectors

    unscored = np.full(cells.degree.size, np.nan)
    return GridTable(
        cells.dataset,
        cells.loss,
        cells.degree,
        cells.ln_lambda,
        lambda_=np.tile(grid.lambdas, grid.degrees.size),
        train_rms=grid.train_rms.ravel(),
        test_rms=grid.test_rms.ravel(),
        parameters=grid.parameters.ravel(),
        loo=grid.loo.ravel(),
        gcv=grid.gcv.ravel(),
        aic=grid.aic.ravel(),
        bic=grid.bic.ravel(),
        cause=grid.causes.ravel(),
        score=choice.scores.ravel() if choice else unscored,
        score_error=choice.errors.ravel() if choice else unscored,
        weights=up_to_each_degree(grid.weights),
        chebyshev=up_to_each_degree(grid.chebyshev),
    )


def _selection(axes: GridAxes, fits: GridTable, choice: Choice) -> Selection:
    def fit(degree: int, column: int) -> Fit:
        return fits.fit(degree, axes.ln_lambdas[column])

    best_columns = np.nan_to_num(choice.scores, nan=np.inf).argmin(axis=1)
    return Selection(
        chosen=fit(*choice.cell),
        best=fit(*choice.best),
        best_ln_lambdas=tuple(axes.ln_lambdas[best_columns].tolist()),
        method=choice.method,
        highest_degree=int(choice.highest_degree),
        exact=choice.exact,
    )


def _least(fits: GridTable, errors: Array) -> Fit | None:
    """The simplest fit with the least error. An error of 0 ties with the least above 0."""
    positive = errors[np.isfinite(errors) & (errors > 0)]
    if not positive.size:
        return None
    return fits.row(int(np.flatnonzero(errors <= positive.min())[0]))
