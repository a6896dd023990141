"""The textbook model of one fit: the noise is independent, and even or as the rows' σ says.

All that needs the rows is done at once, so that a model does not keep them alive. The rest waits
until it is used.
"""

import math
from collections.abc import Callable

import numpy as np

from polysweep.arrays import Array
from polysweep.errors import InputError
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Labels, Model, Uncertainty
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise, WeightLaw
from polysweep.fitting.noise.forms import About, band_form, even_centres, from_basis, stable_form
from polysweep.fitting.noise.profile import sigma_profile
from polysweep.fitting.noise.uncertainty import estimate, solve_for_statistics
from polysweep.fitting.solve.basis import Basis
from polysweep.fitting.solve.fits import Cell, Fits, solve
from polysweep.fitting.solve.kernels.at_once import fit_at_once
from polysweep.fitting.solve.kernels.columns import has_no_gaps
from polysweep.fitting.solve.objective import Objective
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.single import (
    Polynomials,
    Single,
    Statistics,
    leja_points,
    single,
)

_LEAST_SQUARES = Objective(), Objective(through_origin=True)


def textbook_model(problem: Problem, degree: int, lam: float) -> Model:
    """The fit of one degree, which the problem's basis must reach, at one λ."""
    return model_of(solve(problem, np.array([degree]), np.array([float(lam)])), Cell(0, 0))


def model_of(fits: Fits, cell: Cell, known_sd: float | None = None) -> Model:
    """The fit of one cell. `known_sd` is the σ of every row, for rows that have none."""
    problem, basis, top_t = fits.problem, fits.problem.basis, fits.problem.top_t
    degree, lam = fits.degrees.item(cell.row), fits.lambdas.item(cell.column)
    if cell in fits.refusals:
        raise InputError(f"Degree {degree} at λ = {lam:g} has no answer: {fits.refusals[cell]}.")
    weights = fits.weights[cell.row, cell.column, : degree + 1].copy()
    curve_degree = degree
    while curve_degree and not weights[curve_degree]:
        curve_degree -= 1

    quick = single(fits, cell, curve_degree)
    centres = _centres(problem, degree, quick.condition)
    about: About = quick.curve.nested
    if solution := fits.precise.get(cell):
        coefficients = solution.coefficients[None, curve_degree, : degree + 1]
        about = from_basis(basis, coefficients, solution.digits)

    meaning = problem.rows.meaning
    return Model(
        weights.copy(),
        lam,
        problem.objective,
        problem.survey.x,
        problem.rows.count,
        Lazy(lambda: stable_form(basis, about, weights, top_t, centres())),
        Lazy(_uncertainty(problem, degree, lam, quick, centres, known_sd)),
        meaning.x_scale,
        meaning.t_scale,
        Labels(*meaning.names),
        kept_range=meaning.kept_range,
        excluded_lines=meaning.excluded,
    )


def model_at_once(x: Array, t: Array, degree: int, origin: bool) -> Model | None:
    """A short cut to the `textbook_model` of a few plain rows at λ = 0, where there is one."""
    if not (fitted := fit_at_once(x, t, degree, origin)):
        return None
    weights, span, top_t, of_rows, (_, figures, errors, covariance, curve, band) = fitted
    found, own_weights = Statistics(*figures, errors, covariance), weights.copy()

    def form(pairs: Array) -> tuple[Basis, About, list[float]]:
        basis = Basis(*span, degree + 1, origin, 1.0)
        centres = of_rows.tolist() or even_centres(basis, degree)
        return basis, Polynomials(basis, pairs).nested, centres

    def stable_curve() -> Nested:
        basis, about, centres = form(curve)
        return stable_form(basis, about, own_weights, top_t, centres)

    def uncertainty() -> Uncertainty:
        noise = Noise(found.residual_sd, found.dof)
        return _record(found, math.nan, noise, lambda: band_form(*form(band)[1:]))

    objective = _LEAST_SQUARES[origin]
    return Model(weights, 0.0, objective, span, x.size, Lazy(stable_curve), Lazy(uncertainty))


def _record(
    found: Statistics, chi2_per_dof: float, noise: Noise, band: Callable[[], tuple[Nested, ...]]
) -> Uncertainty:
    return Uncertainty(
        found.standard_errors,
        found.covariance,
        found.residual_sd,
        found.r_squared,
        found.r_squared_about_mean,
        chi2_per_dof,
        noise,
        Lazy(band),
    )


def _centres(problem: Problem, degree: int, condition: float) -> Callable[[], list[float]]:
    basis = problem.basis
    if has_no_gaps(problem.rows.count, condition):
        return lambda: even_centres(basis, degree)
    centres = leja_points(problem.rows, degree, basis.origin)
    return lambda: centres


def _uncertainty(
    problem: Problem,
    degree: int,
    lam: float,
    quick: Single,
    centres: Callable[[], list[float]],
    known_sd: float | None,
) -> Callable[[], Uncertainty]:
    has_sigma, law, unit = problem.known_sd is not None, problem.rows.law, problem.basis.unit
    known_noise = None
    if has_sigma:
        typical = unit * math.sqrt(problem.rows.count / problem.sums.mass)
        known_noise = Noise(typical, math.inf, known=True, profile=sigma_profile(problem.rows))
    elif known_sd is not None:
        known_noise = Noise(known_sd, math.inf, known=True)

    def record(found: Statistics, about: About) -> Uncertainty:
        by_law = WeightLaw(law, math.sqrt(found.variance) / unit) if law else None
        noise = known_noise or Noise(found.residual_sd, found.dof, law=by_law)
        chi2_per_dof = found.variance / (unit * unit) if has_sigma else math.nan
        return _record(found, chi2_per_dof, noise, lambda: band_form(about, centres()))

    statistics = quick.statistics
    if statistics and known_sd is None:
        return lambda: record(statistics, quick.band.nested)
    kept, sd = problem.without_rows(), problem.known_sd or known_sd
    return lambda: record(*estimate(solve_for_statistics(kept, lam, degree), sd))
