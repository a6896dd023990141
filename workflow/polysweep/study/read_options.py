"""How a user says that a data file is to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices. A column is a name in any letter case, or a position from 1."""

    x: str | None = None
    t: str | None = None
    sigma: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
