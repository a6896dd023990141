"""How a user says which rows are fitted, on what scales, and with what weights."""

import re
from dataclasses import dataclass

from polysweep.errors import InputError

TRANSFORM_NAMES = ("log", "log10", "reciprocal")


def weight_law(spelling: str) -> str:
    """1/x, 1/x2, 1/t or 1/t2, from any of the spellings that lab methods use."""
    found = re.fullmatch(r"1/([xty])(\^?2|\*\*2|²)?", str(spelling).replace(" ", "").lower())
    if not found:
        raise InputError(
            f"The weight must be 1/x, 1/x2, 1/t or 1/t2, not {spelling!r:.40}. "
            "For a weight w of each row, give 1/sqrt(w) as sigma."
        )
    return f"1/{'x' if found[1] == 'x' else 't'}{'2' if found[2] else ''}"


@dataclass(frozen=True)
class Preparation:
    """All in the user's units. The defaults fit every row as it is."""

    weight: str | None = None
    x_transform: str | None = None
    t_transform: str | None = None
    x_range: tuple[float | str, float | str] | None = None  # numbers or dates; both ends are kept
    exclude: tuple[int, ...] = ()  # lines of a file, or indices of arrays

    def __post_init__(self) -> None:
        if self.weight is not None:
            object.__setattr__(self, "weight", weight_law(self.weight))
        for axis, name in (("x", self.x_transform), ("t", self.t_transform)):
            if name not in (None, *TRANSFORM_NAMES):
                raise InputError(
                    f"The {axis} transform must be log, log10 or reciprocal, not {name!r}."
                )
        # A config gives lists.
        object.__setattr__(self, "exclude", tuple(self.exclude))
        if self.x_range is not None:
            object.__setattr__(self, "x_range", tuple(self.x_range))


AS_GIVEN = Preparation()
