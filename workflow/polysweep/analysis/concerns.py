"""Whether there is reason to doubt a chosen model."""

import math

import numpy as np

from polysweep.digits import quantile
from polysweep.fitting.model.model import Model
from polysweep.limits import MAX_DEGREE
from polysweep.results.findings import Concerns, Fit, Selection
from polysweep.results.tables import GridTable
from polysweep.study.settings import Study

WRONG_SHAPE_R2 = 0.75  # Up to this R², a pattern in the residuals means that the shape is wrong.
PATTERN = 0.2  # the correlation of neighbouring residuals
MANY_TERMS, CONTORTED_R2 = 10, 0.85
POOR_R2 = 0.5
TOLERABLE_CHI2_PER_DOF = 1.5  # however many rows make a smaller excess significant
CHI2_LEVEL = 0.999
NO_DOF = 1e-9


def find_concerns(study: Study, model: Model, selection: Selection, fits: GridTable) -> Concerns:
    found = model.uncertainty
    explained = float(found.r_squared_about_mean)  # also through the origin
    # A wider grid cannot better a match to rounding.
    degree_is_open = study.choose.degree is None and not selection.exact
    penalty_is_open = study.choose.ln_lambda is None and not selection.exact
    by_fits = selection.method != "likelihood"  # which scores a degree without its weights
    allowed = MAX_DEGREE if study.grid.max_degree is None else study.grid.max_degree
    last_degree = min(allowed, selection.highest_degree)
    bound_is_met = selection.method == "max_error" and selection.within_max_error
    return Concerns(
        wrong_shape=bool(found.correlation >= PATTERN) and not explained > WRONG_SHAPE_R2,
        worse_than_constant=model.objective.through_origin and explained < 0,
        contorted=degree_is_open and model.degree >= MANY_TERMS and explained < CONTORTED_R2,
        no_trend=degree_is_open and model.degree == 0,
        explains_little=explained < POOR_R2,
        scatter_exceeds_sigma=_scatter_exceeds_sigma(model),
        interpolates=bool(found.dof < NO_DOF),
        unsolved=_lowest_unsolved(fits, last_degree) if degree_is_open and by_fits else None,
        degree_at_edge=degree_is_open and not bound_is_met and selection.best.degree == last_degree,
        penalty_at_edge=penalty_is_open and _penalty_at_edge(study, selection, fits),
    )


def _scatter_exceeds_sigma(model: Model) -> bool:
    dof = max(model.rows_used - model.degree - 1, 1)
    # χ²/dof has a mean of 1 and a standard deviation of sqrt(2/dof).
    by_chance = 1 + quantile(CHI2_LEVEL, math.inf) * math.sqrt(2 / dof)
    return bool(model.uncertainty.chi2_per_dof > max(TOLERABLE_CHI2_PER_DOF, by_chance))


def _lowest_unsolved(fits: GridTable, last_degree: int) -> Fit | None:
    plain = fits.unpenalised()
    unsolved = np.flatnonzero((plain.cause != "") & (plain.degree <= last_degree))
    return plain.row(int(unsolved[0])) if unsolved.size else None


def _penalty_at_edge(study: Study, selection: Selection, fits: GridTable) -> bool:
    def feels_the_penalty(fit: Fit) -> bool:
        return fit.degree > 0 or study.grid.penalty == "raw"  # A scaled one spares the constant.

    return any(
        feels_the_penalty(fit) and fit.ln_lambda == fits.ln_lambda.max()
        for fit in (selection.chosen, selection.best)
    )
