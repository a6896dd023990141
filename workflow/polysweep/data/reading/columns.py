"""Decide which columns are x, t, sigma and the ids."""

import re
import unicodedata
from fnmatch import fnmatchcase

from polysweep.data.reading.cells import Cells, as_text
from polysweep.data.reading.layout import SAMPLE_ROWS
from polysweep.data.reading.records import Table
from polysweep.data.reading.spelling import COMPACT_DATE, VALUES, Kind, is_value
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions, is_pattern

DATE_NAME = re.compile(r"(?i)^(date|datum|fecha|(year.?)?month|monat)$|yymm")


def choose_columns(table: Table, asked: dict[str, tuple[str, ...]]) -> dict[str, list[int]]:
    """The positions for each option in `asked`. Those without a name share out what is left."""
    chosen: dict[str, list[int]] = {}
    for role in sorted(asked, key=lambda role: any(map(is_pattern, asked[role]))):
        taken = {at: other for other, some in chosen.items() for at in some}
        found = [at for name in asked[role] for at in find(table, role, name, list(taken))]
        chosen[role] = list(dict.fromkeys(found))
        if twice := [at for at in found if at in taken]:
            raise InputError(
                f"--{taken[twice[0]]} and --{role} name column {_listed(table, twice[:1])} twice. "
                "Give each its own."
            )
    if unnamed := [role for role in asked if not asked[role]]:
        chosen |= _share_out(table, unnamed, [at for some in chosen.values() for at in some])
    return chosen


def _share_out(table: Table, roles: list[str], taken: list[int]) -> dict[str, list[int]]:
    columns = range(len(table.names))
    usable = _usable(table)
    left = [at for at in usable if at not in taken]
    if len(left) > len(roles):  # A date and its time of day are one column.
        pairs = [pair for at in usable if (pair := date_and_time(table, at))]
        left = [at for at in left if not any(at == t or (at == d and t in taken) for d, t in pairs)]
    if len(columns) - len(table.spare) - len(taken) < len(roles):
        left = sorted({*left, *table.spare} - {*taken})
    options = " and ".join(f"--{role}" for role in roles)
    if len(left) > len(roles):
        raise InputError(
            f"{len(usable)} columns hold numbers or dates: {_listed(table, usable)}. "
            f"Choose with {options}, by name or position."
        )
    if len(left) < len(roles):
        raise InputError(
            f"too few columns hold numbers or dates: {len(usable)} among "
            f"{_listed(table, list(columns))}. Add one, or choose with {options}."
        )
    if [_folded(table.names[at]) for at in left] in (["y", "x"], ["t", "x"]):
        left.reverse()
    elif [_folded(table.names[at]) for at in left] not in (["x", "y"], ["x", "t"]):
        left.sort(key=lambda at: (x_kind(table, at) != Kind.DATE, at not in table.index))
    return {role: [at] for role, at in zip(roles, left, strict=True)}


def x_kind(table: Table, at: int) -> Kind:
    """As x, a column of numbers such as 20240131 holds dates. So does 202401, if named so."""
    texts = [str(row[at]).removesuffix(".0") for row in table.sample if is_value(row[at])]
    pattern = COMPACT_DATE + (r"|\d{6}$" if DATE_NAME.search(table.names[at]) else "")
    compact = texts and all(re.match(pattern, text) for text in texts)
    return Kind.DATE if compact else table.kinds[at]


def date_and_time(table: Table, at: int) -> tuple[int, int] | None:
    """The column of bare dates and the column of times of day beside it, if `at` is either."""
    cells = Cells(table, {}, ReadOptions())
    for date, time in [(at, at + 1), (at - 1, at), (at, at - 1), (at + 1, at)]:
        if {date, time} <= {*range(len(table.names))} and table.kinds[time] in (
            Kind.DATE,
            Kind.TIME,
        ):
            days = [str(cell) for cell in cells.sampled(date) if is_value(cell)]
            timed = any(re.search(r":(?!00\b)|[1-9]\d?:|^\d{9,}", day) for day in days)
            like_times = table.kinds[time] == Kind.DATE and all(len(day) < 9 for day in days)
            if (
                x_kind(table, date) == Kind.DATE
                and cells.is_clock(time)
                and not (timed or like_times)
            ):
                return date, time
    return None


def _usable(table: Table) -> list[int]:
    """The columns that hold values, if only further down than the sample reaches."""
    usable, empty = [], []
    for at, (name, found) in enumerate(zip(table.names, table.kinds, strict=True)):
        if at in table.spare or (table.layout and not name and at not in table.layout.shape.kinds):
            continue
        if found in VALUES:
            usable.append(at)
        elif found == Kind.EMPTY and (not table.layout or at < table.layout.shape.width):
            empty.append(at)
    for batch in table.batches(dict.fromkeys(empty)) if empty else ():
        for at in {*empty} - {*usable}:
            if any(map(is_value, as_text(batch.columns[at]).unique()[:SAMPLE_ROWS].to_pylist())):
                usable.append(at)
        if {*empty} <= {*usable}:
            break
    return sorted(usable)


def find(table: Table, role: str, name: str, taken: list[int]) -> list[int]:
    names, wanted = table.names, _folded(name)
    columns = list(range(len(names)))
    literal = wanted.replace("[*]", "*")
    found = (
        [at for at in columns if name and names[at] == name]
        or [at for at in columns if name and _folded(names[at]) == literal]
        or [at for at in columns if str(at + 1) == wanted]
        or [at for at in columns if not any(names) and name == "xt"[at:][:1]]
        or [at for at in columns if name and _folded(re.split(r" ?[(\[]", names[at])[0]) == wanted]
    )
    if len(found) == 1:
        return found
    if role == "t" and is_pattern(name):
        pattern = re.sub(r"\[(?!\*\])|\?", lambda sign: f"[{sign[0]}]", wanted)
        matches = [at for at in columns if names[at] and fnmatchcase(_folded(names[at]), pattern)]
        if matches := [at for at in matches if at not in taken]:
            return matches
    raise InputError(
        f"--{role} {name!r} matches {'more than one' if found else 'none'} of the columns "
        f"{_listed(table, found or columns)}. Give a position from 1, or one of the names."
    )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _listed(table: Table, columns: list[int]) -> str:
    shown = [f"{at + 1} {table.names[at][:60]!r}".removesuffix(" ''") for at in columns[:50]]
    return ", ".join(shown + ["..."] * (len(columns) > 50))
