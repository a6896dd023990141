"""`fit`, `choose`, `sweep` and `posterior`: check the arguments, pose the problem, and solve it."""

import math
from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import as_numbers
from polysweep.errors import InputError
from polysweep.fitting.choose.automatic import choose_model
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.bayes import Posterior, most_probable, posterior_of
from polysweep.fitting.noise.textbook import model_at_once, textbook_model
from polysweep.fitting.preparation import Prepared, by_index
from polysweep.fitting.solve.fits import solve
from polysweep.fitting.solve.problem import pose
from polysweep.fitting.solve.rows import Rows, few_rows
from polysweep.fitting.solve.sums import Sums
from polysweep.limits import MAGNITUDE, MAX_DEGREE, MAX_LAMBDA, MAX_LAMBDAS
from polysweep.study.preparation import AS_GIVEN, Preparation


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


def one_value(name: str, value: Any, most: float, whole: bool) -> Any:
    if type(value) is (int if whole else float) and 0 <= value <= most:
        return value  # Making an array of it would take as long as a small fit.
    axis = _axis(name, value, most, whole)
    if axis.size > 1:
        raise InputError(f"{name} must be a single number; use sweep for several.")
    return axis.item()


def preparation_of(
    weight: str | None,
    x_transform: str | None,
    t_transform: str | None,
    x_range: ArrayLike | None,
    exclude: ArrayLike | None,
) -> Preparation:
    if weight is x_transform is t_transform is x_range is exclude is None:
        return AS_GIVEN
    indices = np.ravel(() if exclude is None else exclude)
    if indices.size and indices.dtype.kind not in "iu":
        raise InputError(
            f"exclude takes the indices of rows, but its type is {indices.dtype}. "
            "For a mask, pass np.flatnonzero(mask)."
        )
    ends: Any = x_range if x_range is None or np.ndim(x_range) else [x_range]
    return Preparation(weight, x_transform, t_transform, ends, tuple(indices.tolist()))


def prepare(raw: Rows, preparation: Preparation, label: str = "") -> Prepared:
    return Prepared(raw, preparation, by_index(raw, label))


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
    test_sums = Sums(test, problem.basis) if test else None
    return Grid(solve(problem, all_degrees, all_lambdas), test_sums)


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
    weight: str | None = None,
    x_transform: str | None = None,
    t_transform: str | None = None,
    x_range: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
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
    preparation = preparation_of(weight, x_transform, t_transform, x_range, exclude)
    prepared = prepare(rows, preparation)
    grid = sweep_rows(
        prepared.rows,
        degrees,
        lambdas,
        test_rows and prepare(test_rows, replace(preparation, exclude=()), "test ").rows,
        through_origin=through_origin,
        penalty=penalty,
        loss=loss,
    )
    grid.callers_indices = prepared.raw_indices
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
    weight: str | None = None,
    x_transform: str | None = None,
    t_transform: str | None = None,
    x_range: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
) -> Model:
    """Fit one polynomial by least squares (equation 1.2) or, if `lam` > 0, by ridge (1.4).

    `sigma` is the known standard deviation of each t. `penalty="scaled"` makes λ independent of
    units and offsets, and `loss="mean"` multiplies it by N. Raises ValueError rather than return a
    weight that is not right to 9 digits.

    `weight` is "1/x", "1/x2", "1/t" or "1/t2": relative weights, whose scale is estimated. A
    transform is "log", "log10" or "reciprocal"; the model still takes and gives x and t themselves.
    Rows outside `x_range` = (low, high), and those whose index is in `exclude`, are left out.
    """
    degree = one_value("degree", degree, MAX_DEGREE, whole=True)
    lam = one_value("lam", lam, MAX_LAMBDA, whole=False)
    preparation = preparation_of(weight, x_transform, t_transform, x_range, exclude)
    is_plain = not lam and sigma is None and preparation is AS_GIVEN
    if is_plain and (penalty, loss) == ("raw", "sum") and (few := few_rows(x, t)):
        model = model_at_once(*few, degree, bool(through_origin))
        if model:
            return model
    rows = prepare(Rows.of(x, t, sigma), preparation).rows
    problem = pose(rows, degree, through_origin=through_origin, penalty=penalty, loss=loss)
    return textbook_model(problem, degree, lam)


def choose(
    x: ArrayLike,
    t: ArrayLike,
    *,
    degree: int | None = None,
    max_degree: int | None = None,
    noise: str = "auto",
    outliers: str = "auto",
    max_error: float | None = None,
    validation: str | int = "auto",
    lam: float | None = None,
    sigma: ArrayLike | None = None,
    through_origin: bool = False,
    weight: str | None = None,
    x_transform: str | None = None,
    t_transform: str | None = None,
    x_range: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
) -> Model:
    """The model that `polysweep run` would give: its degree and its noise chosen together.

    Gross outliers are left out, and listed by index in `model.set_aside`, unless `outliers` is
    "keep". `noise="even"` gives ordinary least squares. `degree` and `lam` pin what they name.
    `max_error` takes the lowest degree whose largest residual is within it, in the units of t, and
    raises ValueError if there is none. `validation` is "loo", "blocks", "forward" or a number of
    folds. The other options are those of `fit`.
    """

    def checked(name: str, value: Any, most: float, whole: bool) -> Any:
        return None if value is None else one_value(name, value, most, whole)

    wishes = Wishes(
        degree=checked("degree", degree, MAX_DEGREE, whole=True),
        max_degree=checked("max_degree", max_degree, MAX_DEGREE, whole=True),
        noise=noise,
        outliers=outliers,
        max_error=checked("max_error", max_error, MAGNITUDE, whole=False),
        through_origin=bool(through_origin),
        validation=validation,
        lam=checked("lam", lam, MAX_LAMBDA, whole=False),
    )
    preparation = preparation_of(weight, x_transform, t_transform, x_range, exclude)
    prepared = prepare(Rows.of(x, t, sigma), preparation)
    chosen = choose_model(prepared.rows, wishes)
    model = chosen.model
    if chosen.largest and not chosen.within_max_error:
        raise InputError(
            f"No fit is within max_error = {max_error:g}. The nearest, of degree {model.degree}, "
            f"is off by {chosen.largest.size:.3g} at x = {model.x_scale.text(chosen.largest.x)}. "
            "Allow more, narrow x_range, or try a transform."
        )
    return replace(model, set_aside=prepared.raw_indices(model.set_aside))


def posterior(
    x: ArrayLike, t: ArrayLike, degree: int, alpha: float | None = None, beta: float | None = None
) -> Posterior:
    """The Bayesian fit with prior precision `alpha` on each weight and noise precision `beta`.

    One that is left out takes the value that maximises the evidence (section 3.5.2).
    """
    for name, value in (("alpha", alpha), ("beta", beta)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be finite and above 0; got {value}.")
    degree = one_value("degree", degree, MAX_DEGREE, whole=True)
    problem = pose(Rows.of(x, t), degree)
    if alpha is None or beta is None:
        alpha, beta = most_probable(problem, degree, alpha, beta)
    return posterior_of(problem, degree, alpha, beta)
