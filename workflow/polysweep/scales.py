"""Scales: from the user's values to the variable that is fitted, and back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polysweep import elementary
from polysweep.arrays import Array, as_dates, as_numbers
from polysweep.errors import InputError

_DAY = np.timedelta64(1, "D")
_MICROSECONDS_A_DAY = 86_400_000_000
_MILLISECONDS_A_DAY = 86_400_000
_FURTHEST_DATE = 1e6  # days from the origin; beyond that a number says more than a date
_LN_10 = 2.302585092994046


class Scale(ABC):
    kind: ClassVar[str]
    is_transform: ClassVar[bool] = False
    domain: ClassVar[str] = "finite"  # completes "x must be ..."
    formula: ClassVar[str] = "{}"

    @abstractmethod
    def forward(self, values: ArrayLike) -> Array:
        """The fitted variable; NaN outside the domain."""

    @abstractmethod
    def inverse(self, fitted: ArrayLike) -> NDArray[Any]:
        """The user's values."""

    def read(self, name: str, values: ArrayLike) -> Array:
        """A caller's argument as numbers in the user's units, in which dates count as days."""
        return as_numbers(name, values)

    def number(self, fitted: ArrayLike) -> Array:
        """`inverse`, as the numbers that `read` gives."""
        return self.inverse(fitted)

    def gain(self, numbers: Array) -> Array:
        """The derivative of `forward`."""
        return np.ones_like(numbers)

    def reach(self, low: float, high: float) -> tuple[float, float]:
        """How far a range of the fitted variable can grow without a break in `inverse`."""
        return -np.inf, np.inf

    def interval(self, centre: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """The user's numbers for the ends of an interval of the fitted variable, lowest first."""
        return self.number(low), self.number(high)

    def as_typed(self, fitted: float) -> float:
        """The shortest number that `forward` takes to `fitted`: 100, not 100.00000000000004."""
        number = float(self.number(fitted))
        if not self.is_transform:
            return number
        rounded = np.array([float(f"{number:.{places}g}") for places in range(1, 18)])
        exact = rounded[self.forward(rounded) == fitted]
        return float(exact[0]) if exact.size else number

    def text(self, number: float) -> str:
        return f"{number:.15g}"

    def describe(self, name: str) -> str:
        """The fitted variable, given the user's name for the values."""
        return self.formula.format(name)


@dataclass(frozen=True)
class Identity(Scale):
    kind = "identity"

    def forward(self, values: ArrayLike) -> Array:
        return np.asarray(values, dtype=np.float64)

    def inverse(self, fitted: ArrayLike) -> Array:
        return np.asarray(fitted, dtype=np.float64)


@dataclass(frozen=True)
class Days(Scale):
    """Dates as days from `origin`. A number is taken to be days already."""

    origin: str
    kind = "days"

    def forward(self, values: ArrayLike) -> Array:
        return self.read("x", values)

    def inverse(self, fitted: ArrayLike) -> NDArray[np.datetime64]:
        microseconds = np.round(np.asarray(fitted) * float(_MICROSECONDS_A_DAY))
        return np.asarray(np.datetime64(self.origin) + microseconds.astype("timedelta64[us]"))

    def read(self, name: str, values: ArrayLike) -> Array:
        array = np.asarray(values)
        if array.dtype.kind in "OU" and any(isinstance(value, str) for value in array.flat):
            days = [self._read_one(name, value) for value in array.ravel().tolist()]
            return np.reshape(days, array.shape)
        dates = as_dates(values)
        if dates is None:
            return as_numbers(name, values)
        dates = dates.astype(np.promote_types(dates.dtype, "datetime64[D]"))  # Months vary.
        return np.asarray((dates - np.datetime64(self.origin)) / _DAY, dtype=np.float64)

    def _read_one(self, name: str, value: Any) -> float:
        if not isinstance(value, str):
            return float(self.read(name, value))
        try:
            return float(value)  # first, as NumPy would take "100" for a year
        except ValueError:
            pass
        try:
            return float(self.read(name, np.datetime64(value.strip())))
        except ValueError:
            raise InputError(
                f"{name} holds {value!r}, which is neither a number of days nor a date. "
                "Write dates as 2024-01-31 or 2024-01-31T12:00."
            ) from None

    def number(self, fitted: ArrayLike) -> Array:
        return np.asarray(fitted, dtype=np.float64)

    def text(self, number: float) -> str:
        """A date, to the millisecond."""
        if not abs(number) < _FURTHEST_DATE:
            return super().text(number)
        elapsed = np.timedelta64(round(number * _MILLISECONDS_A_DAY), "ms")
        return str(np.datetime_as_string(np.datetime64(self.origin) + elapsed, unit="auto"))

    def describe(self, name: str) -> str:
        return f"{name} in days from {self.origin}"


@dataclass(frozen=True)
class Log(Scale):
    kind = "log"
    is_transform = True
    domain = "above 0"
    formula = "ln({})"
    ln_base: ClassVar[float] = 1.0

    def forward(self, values: ArrayLike) -> Array:
        values = np.asarray(values, dtype=np.float64)
        return np.asarray(elementary.ln(np.where(values > 0, values, np.nan)) / self.ln_base)

    def inverse(self, fitted: ArrayLike) -> Array:
        return np.asarray(elementary.exp(np.asarray(fitted, dtype=np.float64) * self.ln_base))

    def gain(self, numbers: Array) -> Array:
        return 1 / (numbers * self.ln_base)


@dataclass(frozen=True)
class Log10(Log):
    kind = "log10"
    formula = "log10({})"
    ln_base = _LN_10


@dataclass(frozen=True)
class Reciprocal(Scale):
    kind = "reciprocal"
    is_transform = True
    domain = "other than 0"
    formula = "1/{}"

    def forward(self, values: ArrayLike) -> Array:
        values = np.asarray(values, dtype=np.float64)
        return self.inverse(np.where(values != 0, values, np.nan))

    def inverse(self, fitted: ArrayLike) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(1 / np.asarray(fitted, dtype=np.float64))

    def gain(self, numbers: Array) -> Array:
        return -1 / (numbers * numbers)

    def reach(self, low: float, high: float) -> tuple[float, float]:
        return (0.0 if low > 0 else -np.inf), (-0.0 if high < 0 else np.inf)

    def interval(self, centre: Array, low: Array, high: Array) -> tuple[Array, Array]:
        # An end that reaches the pole at zero goes to infinity, on the centre's side.
        low = np.where((low <= 0) & (centre > 0), 0.0, low)
        high = np.where((high >= 0) & (centre < 0), -0.0, high)
        return self.inverse(high), self.inverse(low)

    def describe(self, name: str) -> str:
        return super().describe(name if name.isidentifier() else f"({name})")


IDENTITY = Identity()
TRANSFORMS: dict[str, Scale] = {scale.kind: scale for scale in (Log(), Log10(), Reciprocal())}


def scale_of(x: ArrayLike) -> Scale:
    """Days from the earliest, if x holds dates."""
    dates = as_dates(x)
    if dates is None or not dates.size:
        return IDENTITY
    known = dates[~np.isnat(dates)]
    return Days(str(known.min()) if known.size else "1970")
