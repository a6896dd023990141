"""Decide which columns are x, t and sigma."""

import re
import unicodedata

from polysweep.data.reading.layout import SAMPLE_ROWS
from polysweep.data.reading.records import Table
from polysweep.data.reading.spelling import MISSING, is_date, is_value, resembles_value
from polysweep.errors import InputError

TOTAL = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")


def choose_columns(table: Table, asked: dict[str, str | None]) -> list[int]:
    """The position of each role in `asked`; those without a name share out what is left."""
    chosen = {role: _find(table, role, name) for role, name in asked.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{_options(list(chosen))} name a column twice. Give each its own.")
    if unnamed := [role for role in asked if role not in chosen]:
        usable = [column for column in range(len(table.names)) if _is_usable(table, column)]
        left = [column for column in usable if column not in chosen.values()]
        if len(left) > len(unnamed):
            raise InputError(
                f"{len(usable)} columns hold numbers or dates: {_listed(table, usable)}. "
                f"Choose with {_options(unnamed)}, by name or position."
            )
        if len(left) < len(unnamed):
            raise InputError(
                f"too few columns hold numbers or dates: {len(usable)} among "
                f"{_listed(table, list(range(len(table.names))))}. "
                f"Add one, or choose with {_options(unnamed)}."
            )
        if len(left) == 2 and (
            [_folded(table.names[column]) for column in left] in (["y", "x"], ["t", "x"])
            or holds_dates(table, left[1]) > holds_dates(table, left[0])
        ):
            left.reverse()
        chosen.update(zip(unnamed, left, strict=True))
    *rows, last = table.sample
    totals = [
        cell for cell in last if TOTAL.fullmatch(cell) and not any(cell in row for row in rows)
    ]
    if totals and all(is_value(last[column]) for column in chosen.values()):
        raise InputError(f"the last row, {totals[0]!r}, sums up the others. Remove or rename it.")
    return [chosen[role] for role in asked]


def holds_dates(table: Table, column: int) -> bool:
    values = [row[column] for row in table.sample[:50] if is_value(row[column])]
    return 2 * sum(map(is_date, values)) > len(values)


def _is_usable(table: Table, column: int) -> bool:
    """Generous, so that bad cells lead to a message and never to another column."""
    name = table.names[column]
    cells = [row[column] for row in table.sample if row[column] not in MISSING]
    if not cells:  # It may be filled further down.
        return bool(name) and 2 * len(table.sample) > SAMPLE_ROWS
    unnamed_first = column == 0 and name in ("", "Unnamed: 0") and any(table.names)
    if re.fullmatch(r"__index_level_\d+__", name) or unnamed_first:
        return not all(map(str.isdigit, cells)) and any(map(is_value, cells))
    return any(map(is_value, cells)) or all(map(resembles_value, cells))


def _find(table: Table, role: str, name: str) -> int:
    columns = list(range(len(table.names)))
    found = (
        [column for column in columns if name and table.names[column] == name]
        or [column for column in columns if name and _folded(table.names[column]) == _folded(name)]
        or [column for column in columns if str(column + 1) == name.strip()]
        or ([column for column in columns if not any(table.names) and name == "xt"[column:][:1]])
    )
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"--{role} {name!r} matches {'more than one' if found else 'none'} of the columns "
        f"{_listed(table, found or columns)}. Give a position from 1, or one of the names."
    )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _listed(table: Table, columns: list[int]) -> str:
    shown = [f"{c + 1} {table.names[c][:60]!r}".removesuffix(" ''") for c in columns[:50]]
    return ", ".join(shown + ["..."] * (len(columns) > 50))


def _options(roles: list[str]) -> str:
    return " and ".join(f"--{role}" for role in roles)
