"""`fit_groups`: a curve for each group of rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Indices, as_dates, as_numbers, name_of
from polysweep.errors import InputError
from polysweep.fitting.api import one_value, preparation_of, prepare
from polysweep.fitting.choose.automatic import choose_model
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.groups.choosing import choose_groups
from polysweep.fitting.groups.fits import GroupFits, Method
from polysweep.fitting.groups.grouped import Grouped, order_by
from polysweep.fitting.groups.solving import NOT_FITTED, Plan
from polysweep.fitting.model.model import Labels, Model
from polysweep.fitting.model.status import Status
from polysweep.fitting.noise.textbook import textbook_model
from polysweep.fitting.preparation import Prepared, by_index
from polysweep.fitting.solve.objective import Objective
from polysweep.fitting.solve.problem import pose
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.limits import MAGNITUDE, MAX_DEGREE, MAX_LAMBDA
from polysweep.scales import IDENTITY, Days, Scale
from polysweep.study.preparation import AS_GIVEN, Preparation
from polysweep.threads import in_parallel

_FEW_LABELS = 1024  # Else pandas makes room for a label a row, which takes as long as the fits.


def fit_groups(
    x: ArrayLike,
    t: ArrayLike,
    groups: ArrayLike,
    degree: int | None = None,
    lam: float | None = None,
    *,
    sigma: ArrayLike | None = None,
    max_degree: int | None = None,
    noise: str | None = None,
    outliers: str | None = None,
    max_error: float | None = None,
    validation: str | int = "auto",
    through_origin: bool = False,
    penalty: str | None = None,
    loss: str = "sum",
    weight: str | None = None,
    x_transform: str | None = None,
    t_transform: str | None = None,
    x_range: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
) -> GroupFits:
    """Fit the rows of each label in `groups`. They may come in any order.

    With a `degree` each group gets what `fit` gives its rows, unless `noise` or `outliers` is
    "auto". Without one it gets what `choose` gives. A row with a missing value is dropped, and a
    group that cannot be fitted stops no other: see `to_frame()`.
    """
    textbook = degree is not None and noise in (None, "even") and outliers in (None, "keep")

    def checked(name: str, value: Any, most: float, whole: bool) -> Any:
        return None if value is None else one_value(name, value, most, whole)

    wishes = Wishes(
        degree=checked("degree", degree, MAX_DEGREE, whole=True),
        max_degree=checked("max_degree", max_degree, MAX_DEGREE, whole=True),
        noise=noise or ("auto" if degree is None else "even"),
        outliers=outliers or ("auto" if degree is None else "keep"),
        max_error=checked("max_error", max_error, MAGNITUDE, whole=False),
        through_origin=bool(through_origin),
        validation=validation,
        lam=checked("lam", lam, MAX_LAMBDA, whole=False),
        penalty=penalty or ("raw" if textbook else "scaled"),
        loss=loss,
    )
    Objective(wishes.penalty, loss)  # A mistake here is the caller's, and no group's.
    preparation = preparation_of(weight, x_transform, t_transform, x_range, None)
    excluded = preparation_of(None, None, None, None, exclude).exclude
    names, columns, starts, dropped = _grouped(x, t, sigma, groups, excluded)
    labels = Labels(name_of(x, "x"), name_of(t, "t"))

    def alone(group: int) -> tuple[Model, Prepared]:
        own = (column[starts[group] : starts[group + 1]] for column in columns)
        prepared = prepare(Rows.of(*own), preparation)
        rows = prepared.rows
        model = _textbook(rows, wishes) if textbook else choose_model(rows, wishes).model
        return model.labelled(replace(labels, rows_dropped=int(dropped[group]))), prepared

    grouped, t_scale = _as_fitted(columns, starts, preparation)
    if wishes.lam:
        plan = Plan.of(grouped, NOT_FITTED)
    elif textbook:
        plan = Plan.of(grouped, wishes.allowed_degrees[0])
    else:
        plan = choose_groups(grouped, wishes, relative=weight is not None)
    return GroupFits(names, np.diff(starts), Method(wishes, alone, t_scale), plan)


def _textbook(rows: Rows, wishes: Wishes) -> Model:
    degree, origin = wishes.allowed_degrees[0], wishes.through_origin
    problem = pose(rows, degree, through_origin=origin, penalty=wishes.penalty, loss=wishes.loss)
    return textbook_model(problem, degree, wishes.lam or 0.0)


def _grouped(
    x: ArrayLike,
    t: ArrayLike,
    sigma: ArrayLike | None,
    groups: ArrayLike,
    excluded: tuple[int, ...],
) -> tuple[list[Any], list[np.ndarray], Indices, Indices]:
    """The names, copies of the columns in their order, where each starts, and its dropped rows."""
    dates = as_dates(x)
    columns = {"x": as_numbers("x", x) if dates is None else dates, "t": as_numbers("t", t)}
    if sigma is not None:
        sigma = as_numbers("sigma", sigma)
        columns["sigma"] = sigma if sigma.ndim else np.full(columns["t"].shape, sigma)
    labels: Any = groups if hasattr(groups, "dtype") else np.array(groups, dtype=object)
    for name, column in (columns | {"groups": labels}).items():
        if column.ndim != 1 or not column.shape[0]:
            raise InputError(f"{name} must be one column of rows, but its shape is {column.shape}.")
        if len(column) != len(columns["x"]):
            raise InputError(
                f"{name} has {len(column)} values but x has {len(columns['x'])}; "
                "give one for each row."
            )

    names, run_codes, runs = _runs(labels)
    missing = reduce(np.logical_or, map(np.isnan, columns.values()))
    dropped = np.zeros(len(names), np.int64)
    if np.array_equal(run_codes, np.arange(len(names))) and not missing.any() and not excluded:
        return names, list(in_parallel(np.copy, columns.values())), runs, dropped
    codes = np.repeat(run_codes, np.diff(runs))
    dropped += np.bincount(codes[missing & (codes >= 0)], minlength=len(names))
    if not all(0 <= index < codes.size for index in excluded):
        raise InputError(f"exclude takes indices from 0 to {codes.size - 1}; got {list(excluded)}.")
    codes[missing] = codes[list(excluded)] = -1
    order, starts = order_by(codes, len(names))
    return (
        names,
        list(in_parallel(partial(np.take, indices=order), columns.values())),
        starts,
        dropped,
    )


def _runs(labels: Any) -> tuple[list[Any], Indices, Indices]:
    """The distinct labels; and of each run of equal ones, its place among those and its start."""
    import pandas as pd

    def run_starts(values: np.ndarray) -> Indices:
        return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))

    is_plain = isinstance(labels.dtype, np.dtype) and labels.dtype != object
    runs = run_starts(np.asarray(labels)) if is_plain else None
    heads = labels if runs is None else np.asarray(labels)[runs[:-1]]
    codes, distinct = pd.factorize(heads, size_hint=_FEW_LABELS)
    if not len(distinct):
        raise InputError("Every label in groups is missing. Give each row the name of its group.")
    if runs is None:
        runs = run_starts(codes)
        codes = codes[runs[:-1]]
    return pd.Index(distinct, tupleize_cols=False).tolist(), codes, runs


def _as_fitted(
    columns: list[np.ndarray], starts: Indices, preparation: Preparation
) -> tuple[Grouped, Scale]:
    """Every group's rows, prepared at once. If that fails, none: each is then prepared alone."""
    x, t, *sigma = columns
    dated, sizes = x.dtype.kind == "M", np.diff(starts)
    if preparation is AS_GIVEN:
        if dated:
            origins = np.minimum.reduceat(x, starts[:-1][sizes > 0]) if x.size else x
            x = Days("1970").forward(np.datetime64("1970") + (x - origins.repeat(sizes[sizes > 0])))
        return Grouped(Piece(x, t, *sigma or [np.empty(0)]).frozen(), starts), IDENTITY
    if not dated:
        with suppress(InputError):
            raw = Rows.of(x, t, *sigma)
            whole = Prepared(raw, preparation, by_index(raw))
            used = np.flatnonzero(whole.status(x, 0) == Status.USED)
            return Grouped(whole.rows.whole, used.searchsorted(starts)), whole.rows.t_scale
    return Grouped(Piece(*np.empty((3, 0))).frozen(), np.zeros_like(starts)), IDENTITY
