"""Find the table among the first rows of a text file or sheet: its shape, start and header."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby, takewhile

from polysweep.data.reading.records import Row
from polysweep.data.reading.spelling import (
    VALUES,
    Cell,
    Kind,
    affixes,
    is_comment,
    is_value,
    kind,
    resembles_number,
)
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

HEAD_ROWS = 2_000  # The table is looked for among these,
SAMPLE_ROWS = 500  # and these of its rows show what its columns hold.
UNIT = re.compile(
    r"[(\[].*[)\]]|[^\s(\[]{0,5}[/°%^²³][^\s(\[]{0,7}|[-=_#]+|TS|RN"
    r"|[kMmµμuncph]?(m|s|g|V|A|W|K|N|J|L|l|Pa|Hz|Ω|[Oo]hms?|mol|bar)|[mµμun]?[MCF]"
    r"|(?i:units?|sec(onds?)?|min(utes)?|h|hours|days|years|yr|deg ?[CF]?|pp[mb]|volts?|met(er|re)s"
    r"|amp(ere)?s?|grams?|kelvin|celsius|percent|counts|psi|rpm|dB|ft|lb[sf]?|a\.?u\.?|avg|smp)"
)
NO_READING = re.compile(r"(?i)n\.?d\.?|bdl|<? ?lo[dq]|err(or)?|over(flow|load)?|ovl|fail(ed)?")
SETTING = re.compile(r"(?i).*[:=]|(operator|user|title|instrument|model|serial|file|mode)( \w+)?")

# A slip is a row of the table with a bad or missing cell. Words are any other line.
Role = Enum("Role", "DATA SLIP NAMES WORDS")


class NoTableError(InputError):
    def __init__(self, options: ReadOptions) -> None:
        where = f"within --rows {options.rows}" if options.rows else f"in the first {HEAD_ROWS:,}"
        super().__init__(
            f"no rows of numbers or dates {where}. Give a table as delimited text (gzip too), "
            "a workbook or Parquet, or give its lines with --rows."
        )


@dataclass
class Run:
    """Rows of one shape that belong together."""

    first: int
    last: int
    rows: int
    heading: int = 0  # the line of its header, if it has one


@dataclass(frozen=True)
class Shape:
    """How many cells the table's rows have, and which of them hold values of what kind."""

    width: int
    kinds: dict[int, Kind]
    aligned: bool  # by spaces, so that the cells of a short row may have slid to the left

    @property
    def needed(self) -> int:
        return max(self.kinds) + 1

    def own(self, cells: Sequence[Cell]) -> list[Cell]:
        return [cells[column] if column < len(cells) else "" for column in self.kinds]

    def overflows(self, cells: Sequence[Cell]) -> bool:
        """Words beyond the last column are a remark, but a value there is of another shape."""
        return len(cells) > self.width and is_value(next(filter(None, cells[self.width :]), ""))

    def role(self, cells: Sequence[Cell]) -> Role:
        own = self.own(cells)
        found = [kind(cell) for cell in own]
        right = [one == other for one, other in zip(found, self.kinds.values(), strict=True)]
        enough = min(2, len(own))
        if right[0] and sum(right) >= enough and not self.overflows(cells):
            return Role.DATA
        if self.aligned and len(cells) != self.width:
            return Role.SLIP if all(map(resembles_number, cells)) else Role.WORDS
        if right[0] or found[0] == Kind.MISSING or (found[0] == Kind.EMPTY and any(right)):
            return Role.SLIP
        figures = (
            re.fullmatch(r"[^A-Za-z]*", str(own[0])) or sum(map(resembles_number, own)) >= enough
        )
        if resembles_number(own[0]) and figures:
            return Role.SLIP
        words = [str(cell) for cell in own if cell != ""]
        if any(right) or len(words) < enough - (0 in self.kinds and own[0] == "" and len(own) > 1):
            return Role.WORDS
        return Role.WORDS if any(map(NO_READING.fullmatch, words)) else Role.NAMES


@dataclass(frozen=True)
class Layout:
    shape: Shape
    names: list[str]
    sample: list[list[Cell]]
    first_line: int
    header_line: int
    header: tuple[str, ...]  # as `spelt`, and so are the rows above the table
    above: set[tuple[str, ...]]
    rivals: list[Run]  # other tables above this one

    @property
    def kinds(self) -> list[Kind]:
        return [column_kind(column) for column in zip(*self.sample, strict=True)]


def column_kind(cells: Sequence[Cell]) -> Kind:
    """Generous, so that bad cells lead to a message and never to another column."""
    counts = Counter(map(kind, cells))
    if values := [found for found, _ in counts.most_common() if found in VALUES]:
        return values[0]
    words = [cell for cell in cells if kind(cell) == Kind.WORD]
    return (
        Kind.EMPTY if not words else Kind.NUMBER if all(map(resembles_number, words)) else Kind.WORD
    )


def spelt(cells: Sequence[Cell]) -> tuple[str, ...]:
    return tuple(str(cell) for cell in cells if cell != "")


def outline(cells: Sequence[Cell]) -> tuple[int, int, Kind, bool] | None:
    """Enough to tell the rows of one table from those of another. None if there is no value."""
    values = [column for column, cell in enumerate(cells) if is_value(cell)]
    if not values or (affixes(cells[values[0]])[0].endswith((":", "=")) and len(values) == 1):
        return None
    return len(cells), values[0], kind(cells[values[0]]), len(values) > 1


def find_layout(head: list[Row], options: ReadOptions, lines: range, aligned: bool) -> Layout:
    """`head` may also hold rows above `lines`, among which only a header is looked for."""
    allowed = [row for row in head if row[0] in lines]
    rows = [row for row in allowed if not is_comment(row[1][0])]
    if 4 * len(rows) < len(numbered := [r for r in allowed if re.match(r"#\d+$", str(r[1][0]))]):
        rows = sorted(rows + numbered, key=lambda row: row[0])  # The ids are #1, #2, ...
    shape = _usual_shape([cells for _, cells in rows], aligned, options)
    asked = {name.casefold() for name in (options.x, *options.t_names) if name}
    asked = {name for name in asked if not is_value(name) and "*" not in name}

    sections: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    heading: tuple[str, ...] = ()
    for line, cells in rows:
        role = (
            Role.NAMES
            if _holds(cells, asked) or (line == rows[0][0] and _counts_columns(cells))
            else shape.role(cells)
        )
        if role == Role.NAMES:
            heading = spelt(cells)
        elif role == Role.DATA:
            sections[heading].append((line, cells))
    if not sections:
        raise NoTableError(options)
    body = max(sections.values(), key=len)
    start = body[0][0]

    above = [row for row in head if row[0] < start][::-1]
    numbered = all(str(cells[0]) == str(n) for n, (_, cells) in enumerate(body, 1))
    if numbered and shape.width > 2 and above and len(above[0][1]) == shape.width - 1:  # noqa: SIM102
        if not is_comment(above[0][1][0]):  # R gives its row numbers no header cell.
            above[0] = (above[0][0], ["", *above[0][1]])
    header_line, header, names = _header(above, shape, asked)
    for line, cells in takewhile(lambda row: row[0] > header_line and row[0] in lines, above):
        failed = any(map(NO_READING.fullmatch, spelt(cells)))
        labels = header_line and len(spelt(cells)) > 1 and (failed or not _qualifies(cells, shape))
        if labels or is_comment(cells[0]) or shape.role(cells) == Role.SLIP:
            start = line if len(spelt(cells)) > 1 or header_line else start
        elif not header_line or shape.role(cells) == Role.DATA:
            break

    width = max(shape.width, len(names))
    within = [cells for line, cells in rows if start <= line <= body[-1][0] + 1]
    sample = [cells for cells in within if shape.role(cells) in (Role.DATA, Role.SLIP)]
    return Layout(
        shape,
        [*names, *[""] * width][:width],
        [[*cells, *[""] * width][:width] for cells in sample[:SAMPLE_ROWS]],
        start,
        header_line,
        spelt(header),
        {spelt(cells) for line, cells in above if line < start},
        list(_tables([row for row in rows if row[0] < start and row[0] != header_line])),
    )


def _tables(rows: list[Row]) -> Iterator[Run]:
    """Rows that start with a word are settings, unless they have a header."""
    before: Row = (0, ())
    for key, alike in groupby(rows, lambda row: outline(row[1])):
        (first, cells), *_ = run = list(alike)
        headed = before[0] == first - 1 and len(spelt(before[1])) == len(spelt(cells))
        if key and key[-1] and (headed or is_value(spelt(cells)[0])):
            yield Run(first, run[-1][0], len(run), before[0] * headed)
        before = (0, ()) if key else run[-1]


def _usual_shape(grid: list[Sequence[Cell]], aligned: bool, options: ReadOptions) -> Shape:
    alike, several = defaultdict(list), defaultdict(list)
    for cells in grid:
        if key := outline(cells):
            alike[key[:-1]].append(cells)
            several[key[:-1]] += [cells] if key[-1] else []
    if not alike:
        raise NoTableError(options)
    # However many they are, settings of one value each do not outweigh rows of two.
    usual = max(alike, key=lambda k: (max(len(several[k]), 1), len(alike[k]), len(several[k])))
    columns = list(zip(*(several[usual] or alike[usual])[:SAMPLE_ROWS], strict=True))
    counts = [sum(map(is_value, column)) for column in columns]
    half = max(counts) / 2
    kinds = {at: column_kind(columns[at]) for at, count in enumerate(counts) if count >= half}
    return Shape(len(columns), kinds, aligned)


def _header(
    above: list[Row], shape: Shape, asked: set[str]
) -> tuple[int, Sequence[Cell], list[str]]:
    """The line, cells and names of the header. `above` runs upwards from the first row of data."""
    named = [(line, cells, _names(cells, shape)) for line, cells in above]
    for row in named:
        if _holds(row[2], asked):
            return row
    plain = [row for row in named if not is_comment(row[1][0])]
    while (
        plain
        and not _counts_columns(plain[0][1])
        and shape.role(plain[0][1]) in (Role.DATA, Role.SLIP)
    ):
        plain.pop(0)
    found, settings = None, 0
    for row in plain[:8]:
        line, cells, names = row  # noqa: RUF059
        if _counts_columns(cells) or (names and shape.role(names) == Role.NAMES):
            if found and (
                SETTING.fullmatch(names[0]) or _filled(names, shape) < _filled(found[2], shape)
            ):
                break
            if settings and SETTING.fullmatch(names[0]):
                break
            found = row
            if not _qualifies(names, shape):
                break
        elif found or (settings := settings + any(map(is_value, cells))) > 1:
            break
    if found and _filled(found[2], shape) >= len(shape.kinds) - 1:
        return found
    for row in [row for row in named if is_comment(row[1][0])][:2]:
        sure = _holds(row[2], {"x"}) or not shape.aligned
        if sure and len(row[2]) >= shape.needed and shape.role(row[2]) == Role.NAMES:
            return row
    if not found and plain and len(shape.kinds) > 2 and all(shape.own(plain[0][2])):
        return plain[0]  # Such as "depth, 2019, 2020".
    return found or (0, (), [])


def _names(cells: Sequence[Cell], shape: Shape) -> list[str]:
    """The cells as names for the table's columns, or none if they do not fit them."""
    names = [
        str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells
    ]
    if is_comment(names[0]) and (shape.aligned or names[0] != "#"):
        names[0] = names[0].lstrip("#%/ ")
        names = names[shape.aligned and not names[0] :]
    if shape.aligned and len(names) != shape.width:  # Perhaps "Data: Time (s) Level (m)".
        names = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", " ".join(names))
        names = names[1:] if names and names[0].endswith(":") else names
    if shape.aligned and len(names) == shape.width - 1 > 1:  # noqa: SIM102
        if list(shape.kinds.values())[:2] == [Kind.DATE, Kind.TIME]:
            names.insert(1, "")
    return names if not shape.aligned or shape.needed <= len(names) <= shape.width + 1 else []


def _qualifies(names: Sequence[Cell], shape: Shape) -> bool:
    """Whether this is a row of units or symbols, so that the names would stand above it."""
    own = [str(cell) for cell in shape.own(names)]
    units = sum(not cell or bool(UNIT.fullmatch(cell)) for cell in own)
    symbols = max(map(len, own)) == 1 and not _holds(own, {"x", "y"})
    return 2 * units >= len(own) or symbols or len(set(own)) < len(own) / 1.5


def _filled(names: list[str], shape: Shape) -> int:
    return len(spelt(shape.own(names)))


def _counts_columns(cells: Sequence[Cell]) -> bool:
    """pandas heads unnamed columns so."""
    return (
        len(cells) > 2 and cells[0] == "" and list(cells[1:]) == [*map(str, range(len(cells) - 1))]
    )


def _holds(cells: Sequence[Cell], names: set[str]) -> bool:
    return bool(names) and names <= {str(cell).casefold() for cell in cells}


def row_numbers(layout: Layout) -> list[int]:
    """The first column, if it is the unnamed index that pandas and R write."""
    unnamed = layout.names[0] in ("", "Unnamed: 0") and any(layout.names)
    whole = all(str(row[0]).removesuffix(".0").isdigit() for row in layout.sample)
    return [0] if unnamed and whole else []
