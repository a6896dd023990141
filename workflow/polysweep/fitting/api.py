"""`fit`, `sweep` and `posterior`: check the arguments, pose the problem, and solve it."""

import math
from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import as_numbers
from polysweep.errors import InputError
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.bayes import Posterior, posterior_of
from polysweep.fitting.noise.textbook import textbook_model
from polysweep.fitting.solve.fits import solve
from polysweep.fitting.solve.problem import pose
from polysweep.fitting.solve.rows import Rows
from polysweep.fitting.solve.sums import Sums
from polysweep.limits import MAX_DEGREE, MAX_LAMBDA, MAX_LAMBDAS


def _axis(name: str, values: Any, most: float, whole: bool) -> np.ndarray:
    if isinstance(values, Sized) and getattr(values, "shape", True) and len(values) > MAX_LAMBDAS:
        raise InputError(f"{name} has {len(values):,} values, and the limit is {MAX_LAMBDAS:,}.")
    axis = np.array(as_numbers(name, values), ndmin=1)
    if axis.ndim != 1 or not axis.size:
        raise InputError(f"{name} must be a number or a list of them, and not empty.")
    good = (axis >= 0) & (axis <= most)
    if whole:
        good &= axis == np.floor(axis)
    if not good.all():
        kind = "whole numbers" if whole else "finite numbers"
        raise InputError(f"{name} takes {kind} from 0 to {most:g}; got {axis[good.argmin()]:g}.")
    return axis.astype(np.int64) if whole else axis


def _one_value(name: str, value: Any, most: float, whole: bool) -> Any:
    if type(value) is (int if whole else float) and 0 <= value <= most:
        return value  # Making an array of it would take as long as a small fit.
    axis = _axis(name, value, most, whole)
    if axis.size > 1:
        raise InputError(f"{name} must be a single number; use sweep for several.")
    return axis.item()


def sweep_rows(
    rows: Rows,
    degrees: ArrayLike,
    lambdas: ArrayLike,
    test: Rows | None = None,
    *,
    through_origin: bool = False,
    penalty: str = "raw",
    loss: str = "sum",
) -> Grid:
    """`sweep`, on rows that may be streamed."""
    all_degrees = _axis("degrees", degrees, MAX_DEGREE, whole=True)
    all_lambdas = _axis("lambdas", lambdas, MAX_LAMBDA, whole=False)
    highest = int(all_degrees.max())
    problem = pose(rows, highest, through_origin=through_origin, penalty=penalty, loss=loss)
    return Grid(solve(problem, all_degrees, all_lambdas), test and Sums(test, problem.basis))


def sweep(
    x: ArrayLike,
    t: ArrayLike,
    degrees: ArrayLike,
    lambdas: ArrayLike = (0.0,),
    *,
    sigma: ArrayLike | None = None,
    through_origin: bool = False,
    penalty: str = "raw",
    loss: str = "sum",
    test: tuple[ArrayLike, ...] | None = None,
) -> Grid:
    """Fit every degree at every λ, from one pass over the rows.

    `test` is (x, t) or (x, t, sigma), for `test_rms`. The other options are those of `fit`.
    """
    rows, test_rows = Rows.of(x, t, sigma), None
    if test is not None:
        if len(test) not in (2, 3):
            raise InputError("test must be (x, t) or (x, t, sigma).")
        test_rows = Rows.of(*test, x_scale=rows.x_scale, label="test ")
        if test_rows.x_scale != rows.x_scale:
            raise InputError("test x holds dates but x does not; give both in the same form.")
    grid = sweep_rows(
        rows, degrees, lambdas, test_rows, through_origin=through_origin, penalty=penalty, loss=loss
    )
    rows.watch()
    if test_rows:
        test_rows.watch()
    return grid


def fit(
    x: ArrayLike,
    t: ArrayLike,
    degree: int,
    lam: float = 0.0,
    *,
    sigma: ArrayLike | None = None,
    through_origin: bool = False,
    penalty: str = "raw",
    loss: str = "sum",
) -> Model:
    """Fit one polynomial by least squares (equation 1.2) or, if `lam` > 0, by ridge (1.4).

    `sigma` is the known standard deviation of each t. `penalty="scaled"` makes λ independent of
    units and offsets, and `loss="mean"` multiplies it by N. Raises ValueError rather than return a
    weight that is not right to 9 digits.
    """
    degree = _one_value("degree", degree, MAX_DEGREE, whole=True)
    lam = _one_value("lam", lam, MAX_LAMBDA, whole=False)
    rows = Rows.of(x, t, sigma)
    problem = pose(rows, degree, through_origin=through_origin, penalty=penalty, loss=loss)
    return textbook_model(problem, degree, lam)


def posterior(x: ArrayLike, t: ArrayLike, degree: int, alpha: float, beta: float) -> Posterior:
    """The Bayesian fit with prior precision `alpha` on each weight and noise precision `beta`."""
    for name, value in (("alpha", alpha), ("beta", beta)):
        if not 0 < value < math.inf:
            raise InputError(f"{name} must be finite and above 0; got {value}.")
    degree = _one_value("degree", degree, MAX_DEGREE, whole=True)
    return posterior_of(pose(Rows.of(x, t), degree), degree, alpha, beta)
