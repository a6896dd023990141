"""What callers pass as a column of numbers or dates, turned into float64."""

import datetime
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polysweep.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.int64]


def as_numbers(name: str, values: ArrayLike) -> Array:
    """Real numbers of any shape. Masked values become NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None
    # Asking np.ma would import it, which takes longer than a small fit.
    mask = getattr(values, "mask", None) if isinstance(values, np.ndarray) else None
    return array if mask is None else np.where(mask, np.nan, array)


def name_of(values: Any, default: str) -> str:
    """The name of a series of pandas or its kind, if it has one."""
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default


def as_dates(values: Any) -> NDArray[np.datetime64] | None:
    """The values as dates, if that is what they are. Zoned times go to UTC."""
    array = np.asarray(values) if hasattr(values, "dtype") else np.array(values, dtype=object)
    if array.dtype.kind == "M":
        return array
    if array.dtype.kind != "O" or not array.size:
        return None
    if not all(isinstance(value, datetime.date | np.datetime64) for value in array.flat):
        return None
    naive = [_without_zone(value) for value in array.flat]
    return np.array(naive, dtype="datetime64[us]").reshape(array.shape)


def _without_zone(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)


def require_finite(name: str, values: Array) -> None:
    if not np.isfinite(values).all():
        index = int(np.argmin(np.isfinite(values)))
        raise InputError(
            f"{name}[{index}] is {values.flat[index]}; every value of {name} must be finite. "
            "Remove or replace it."
        )
