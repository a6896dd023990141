"""What callers pass as a column of numbers or dates, turned into float64."""

import datetime
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polysweep.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def as_numbers(name: str, values: ArrayLike) -> Array:
    """Real numbers of any shape. Masked values become NaN."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None
    mask = getattr(values, "_mask", None) if isinstance(values, np.ndarray) else None
    return array if mask is None else np.where(mask, np.nan, array)


def as_dates(values: Any) -> NDArray[np.datetime64] | None:
    """The values as dates, if that is what they are. Zoned times go to UTC."""
    array = np.asarray(values) if hasattr(values, "dtype") else np.array(values, dtype=object)
    if array.dtype.kind == "M":
        return array
    if array.dtype.kind != "O" or not array.size:
        return None
    if not all(isinstance(value, datetime.date | np.datetime64) for value in array.flat):
        return None
    naive = [
        value.astimezone(datetime.UTC).replace(tzinfo=None)
        if getattr(value, "tzinfo", 0)
        else value
        for value in array.flat
    ]
    return np.array(naive, dtype="datetime64[us]").reshape(array.shape)


def days_from(origin: str, dates: NDArray[np.datetime64]) -> Array:
    dates = dates.astype(np.promote_types(dates.dtype, "datetime64[D]"))  # Months vary in length.
    return np.asarray((dates - np.datetime64(origin)) / np.timedelta64(1, "D"), dtype=np.float64)


def date_text(origin: str, days: float) -> str:
    """The reverse of `days_from`, to the millisecond."""
    moment = np.datetime64(origin) + np.timedelta64(round(days * 86_400_000), "ms")
    return str(np.datetime_as_string(moment, unit="auto"))


def require_finite(name: str, values: Array) -> None:
    if not np.isfinite(values).all():
        index = int(np.argmin(np.isfinite(values)))
        raise InputError(
            f"{name}[{index}] is {values.flat[index]}; every value of {name} must be finite. "
            "Remove or replace it."
        )
