"""What every study does: fit its grid to each data set, and choose a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from polysweep import digits
from polysweep.analysis.concerns import find_concerns
from polysweep.arrays import Array
from polysweep.data.datasets import Datasets
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.choose.automatic import Chosen, Ranking, choose_model
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Rows
from polysweep.limits import MAX_DEGREE
from polysweep.results.findings import NO_PENALTY, Findings, Fit, Selection
from polysweep.results.tables import Cells, GridTable, Integers, Vectors
from polysweep.study.settings import ShownLambda, Study

SAME_LN_LAMBDA = 1e-9  # A step of the range this near a named value is that value.
DEGREES_ABOVE_THE_CHOICE = 2  # in the grid, if the user has set no highest degree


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
    def of(cls, study: Study, top_degree: int | None = None) -> Self:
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
        degrees = np.arange((top_degree or study.top_degree) + 1)
        return cls(degrees, ln_lambdas, digits.exp(ln_lambdas))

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
    choice: Chosen
    model: Model
    table: GridTable
    findings: Findings

    @property
    def fitted(self) -> Rows:
        """The rows that were not set aside."""
        return self.choice.fitted


def wishes_of(study: Study) -> Wishes:
    axes, pins, grid = GridAxes.of(study), study.choose, study.grid
    return Wishes(
        degree=pins.degree,
        max_degree=grid.max_degree,
        noise=pins.noise,
        outliers=pins.outliers,
        max_error=pins.max_error,
        through_origin=grid.through_origin,
        validation=pins.validation,
        lam=None if pins.ln_lambda is None else axes.lambdas.item(axes.column(pins.ln_lambda)),
        penalty=grid.penalty,
        loss=grid.loss[0],
        lambdas=axes.lambdas.tolist(),
    )


def sweep_study(study: Study, datasets: Datasets) -> Sweep:
    settings, main_set = study.grid, datasets.main
    choice = choose_model(main_set.rows, wishes_of(study))
    model = main_set.stamped(choice.model)
    axes = GridAxes.of(study, _top_degree(study, choice))
    grids: dict[tuple[str, str], Grid] = {
        (dataset.name, loss): sweep_rows(
            # A file's grid holds its model. Generated data's holds the fits of the book.
            choice.solved if study.file else dataset.rows,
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
    main_key = main_set.name, settings.loss[0]
    main = grids[main_key]
    tables = {
        key: _tabulate(axes.cells(*key), grid, choice.ranking if grid is main else None)
        for key, grid in grids.items()
    }
    fits = tables[main_key]
    selection = _selection(study, axes, fits, choice)
    findings = Findings(
        *main_key,
        basis=(main.problem.basis.low, main.problem.basis.high),
        selection=selection,
        least_error=_least(fits, fits.test_rms) if study.generator else selection.best,
        concerns=find_concerns(study, model, selection, fits),
    )
    return Sweep(axes, grids, main, choice, model, GridTable.stack([*tables.values()]), findings)


def _top_degree(study: Study, choice: Chosen) -> int:
    if study.grid.max_degree is not None:
        return study.top_degree
    highest = max(choice.model.degree, choice.ranking.best[0]) + DEGREES_ABOVE_THE_CHOICE
    return max(study.top_degree, min(highest, MAX_DEGREE))


def _tabulate(cells: Cells, grid: Grid, ranking: Ranking | None) -> GridTable:
    def up_to_each_degree(coefficients: Array) -> Vectors:
        """From [degree, lambda, power], which is padded to the highest degree."""
        padded = coefficients.reshape(cells.degree.size, -1)
        vectors = np.empty(len(padded), dtype=object)
        for index, degree in enumerate(cells.degree):
            vectors[index] = padded[index, : degree + 1]
        return vectors

    scores = errors = np.full(cells.degree.size, np.nan)
    if ranking:
        scores, errors = ranking.on(grid.degrees, grid.lambdas)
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
        score=scores.ravel(),
        score_error=errors.ravel(),
        weights=up_to_each_degree(grid.weights),
        chebyshev=up_to_each_degree(grid.chebyshev),
    )


def _selection(study: Study, axes: GridAxes, fits: GridTable, choice: Chosen) -> Selection:
    def fit(degree: int, lam: float) -> Fit:
        return fits.fit(degree, axes.ln_lambdas[axes.lambdas.searchsorted(lam)])

    scores = fits.score.reshape(axes.degrees.size, -1)
    best_columns = np.nan_to_num(scores, nan=np.inf).argmin(axis=1)
    return Selection(
        chosen=fit(choice.model.degree, choice.model.lam),
        best=fit(*choice.ranking.best),
        best_ln_lambdas=tuple(axes.ln_lambdas[best_columns].tolist()),
        method=choice.ranking.method,
        highest_degree=int(choice.highest_degree),
        exact=bool(choice.exact),
        log_x_degree=choice.log_x_degree if study.file else None,
        misfit=bool(choice.misfit),
        within_max_error=choice.within_max_error,
    )


def _least(fits: GridTable, errors: Array) -> Fit | None:
    """The simplest fit with the least error. An error of 0 ties with the least above 0."""
    positive = errors[np.isfinite(errors) & (errors > 0)]
    if not positive.size:
        return None
    return fits.row(int(np.flatnonzero(errors <= positive.min())[0]))
