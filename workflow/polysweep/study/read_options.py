"""How a user says that a data file is to be read."""

import re
import sys
from dataclasses import dataclass

from polysweep.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = {"point": ".", "comma": ","}


def is_pattern(name: str) -> bool:
    """A name such as L* or m*s, which holds a star of its own, is given as L[*] or by position."""
    return "*" in name.replace("[*]", "")


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices. A column is a name in any letter case, or a position from 1."""

    x: str | None = None
    t: str | tuple[str, ...] | None = None  # Several, or a pattern such as SN*, are a curve each.
    sigma: str | None = None
    sheet: str | None = None
    date_order: str | None = None  # One of DATE_ORDERS.
    missing: tuple[str, ...] = ()
    decimal: str | None = None  # One of DECIMAL_MARKS.
    rows: str | None = None  # "FIRST:LAST", lines of the file. Either end may be left out.
    by: str | None = None  # The column that says which curve a row belongs to.
    pool: bool | None = None  # The columns of `t` are replicates of one curve.

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order must be dmy, mdy or ymd, not {self.date_order!r}.")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"--decimal must be point or comma, not {self.decimal!r}.")
        if not self.lines():
            raise InputError(
                f"--rows takes the first and the last line to read, as in 5:40, not {self.rows!r}."
            )

    @property
    def t_names(self) -> tuple[str, ...]:
        return (self.t,) if isinstance(self.t, str) else tuple(self.t or ())

    @property
    def many_curves(self) -> bool:
        """Known without the file, so that a workflow can be planned. Only * makes a pattern."""
        several = len(self.t_names) > 1 or any(map(is_pattern, self.t_names))
        return self.by is not None or (several and not self.pool)

    def lines(self) -> range:
        """The lines that `rows` allows, counted from 1."""
        ends = re.fullmatch(r"([0-9]{0,15}):([0-9]{0,15})", ":" if self.rows is None else self.rows)
        if not ends:
            return range(0)
        first, last = ends.groups()
        return range(max(int(first or 1), 1), int(last) + 1 if last else sys.maxsize)
