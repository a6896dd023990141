"""What a user has fixed about a model. The rest is for us to choose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

from polysweep import digits
from polysweep.errors import InputError
from polysweep.fitting.solve.objective import require_one_of
from polysweep.limits import MAX_DEGREE, MAX_FOLDS

FEWEST_ROWS = 4  # from which a degree can be chosen
USUAL_LAMBDAS = (0.0, *digits.exp(range(-20, 5)).tolist())
_VALIDATIONS = ("auto", "loo", "blocks", "forward")


@dataclass(frozen=True)
class Wishes:
    degree: int | None = None
    max_degree: int | None = None
    noise: str = "auto"
    outliers: str = "auto"
    max_error: float | None = None  # in the units of t
    through_origin: bool = False
    validation: str | int = "auto"
    lam: float | None = None
    penalty: str = "scaled"
    loss: str = "sum"
    # What is on offer, where nothing is pinned:
    degrees: Sequence[int] = range(MAX_DEGREE + 1)
    lambdas: Sequence[float] = USUAL_LAMBDAS

    def __post_init__(self) -> None:
        require_one_of("noise", self.noise, ("auto", "even"))
        require_one_of("outliers", self.outliers, ("auto", "keep"))
        method = self.validation
        if not (
            2 <= method <= MAX_FOLDS if isinstance(method, Integral) else method in _VALIDATIONS
        ):
            raise InputError(
                f"validation must be one of {', '.join(_VALIDATIONS)}, or a number of folds from "
                f"2 to {MAX_FOLDS}; got {method!r}."
            )
        if self.max_error is None:
            return
        if not 0 < self.max_error < math.inf:
            raise InputError(f"max_error must be finite and above 0; got {self.max_error}.")
        if method != "auto" or self.lam:
            raise InputError(
                "max_error chooses the degree of a plain fit. Leave out either it, or the "
                "validation and the λ."
            )

    @property
    def unpinned(self) -> Self:
        return self if self.degree is None else replace(self, degree=None)

    @property
    def any_degree(self) -> Self:
        return replace(self, degree=None, max_degree=None, degrees=Wishes.degrees)

    @property
    def allowed_degrees(self) -> list[int]:
        """Ascending, and never empty. Through the origin, degree 0 would be t = 0."""
        if self.degree is not None:
            return [self.degree]
        highest = MAX_DEGREE if self.max_degree is None else self.max_degree
        allowed = sorted({degree for degree in self.degrees if degree <= highest})
        return [degree for degree in allowed if degree or not self.through_origin] or allowed
