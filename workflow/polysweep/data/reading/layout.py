"""Find where the table starts among the first rows of a text file or sheet, and its header."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, dropwhile, islice, takewhile

from polysweep.data.reading.shape import (
    NO_READING,
    Cells,
    Role,
    Row,
    Run,
    Shape,
    runs,
    spelt,
    usual_shape,
)
from polysweep.data.reading.spelling import Cell, Kind, is_comment, is_value
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

HEAD_ROWS, HEAD_CELLS = 2_000, 20_000  # The table is looked for among these,
SAMPLE_ROWS = 500  # and these of its rows show what its columns hold.
UNIT = re.compile(
    r"[(\[].*[)\]]|[^\s(\[]{0,5}[/°%^²³][^\s(\[]{0,7}|[-=_#]*|TS|RN"
    r"|[kMmµμuncph]?(m|s|g|V|A|W|K|N|J|L|l|Pa|Hz|Ω|[Oo]hms?|mol|bar)|[mµμun]?[MCF]"
    r"|(?i:units?|sec(onds?)?|min(utes)?|h|hours|days|years|yr|deg ?[CF]?|pp[mb]|volts?|met(er|re)s"
    r"|amp(ere)?s?|grams?|kelvin|celsius|percent|counts|psi|rpm|dB|ft|lb[sf]?|a\.?u\.?|avg|smp)"
)
SETTING = re.compile(r"(?i).*[:=]|(operator|user|title|instrument|model|serial|file|mode)( \w+)?")
Header = tuple[int, list[str]]  # its line, or 0 if there is none, and its names


class NoTableError(InputError):
    def __init__(self, options: ReadOptions) -> None:
        where = f"within --rows {options.rows}" if options.rows else "near its start"
        super().__init__(
            f"no rows of numbers or dates {where}. Give a table as delimited text (gzip too), "
            "a workbook or Parquet, or give its lines with --rows."
        )


@dataclass(frozen=True)
class Layout:
    shape: Shape
    names: list[str]
    sample: list[list[Cell]]
    header_line: int
    first_line: int
    above: dict[tuple[str, ...], int]  # the words above the table, each with its last line
    rivals: list[Run]  # other tables above this one


def find_layout(head: list[Row], options: ReadOptions, lines: range, aligned: bool) -> Layout:
    """`head` may also hold rows above `lines`, among which only a header is looked for."""
    rows = [(line, cells) for line, cells in head if line in lines and not is_comment(cells[0])]
    filled = accumulate(len(spelt(cells)) for _, cells in rows)
    rows = rows[: 50 + sum(1 for _ in takewhile(lambda count: count < HEAD_CELLS, filled))]
    if not (shape := usual_shape((cells for _, cells in rows), aligned)):
        raise NoTableError(options)
    asked = {name.casefold() for name in (options.x, *options.t_names) if name}
    asked = {name for name in asked if not is_value(name) and "*" not in name}
    top = head[0][1]
    if len(top) > 2 and list(top) == ["", *map(str, range(len(top) - 1))]:
        asked = {"", "0", "1"}  # pandas heads unnamed columns so.
        rows = [row for row in rows if row[1] is not top]

    under: dict[tuple[str, ...], list[Row]] = defaultdict(list)  # the data under each header
    heading: tuple[str, ...] = ()
    for line, cells in rows:
        role = shape.role(cells)
        if role == Role.NAMES or ("" not in asked and _holds(cells, asked)):
            heading = spelt(cells)
        elif role == Role.DATA:
            under[heading].append((line, cells))
    if not (body := max(under.values(), key=len, default=None)):
        raise NoTableError(options)

    above = [row for row in head if row[0] < body[0][0]][::-1]
    numbered = all(str(cells[0]) == str(n) for n, (_, cells) in enumerate(body, 1))
    header_line, names = _header(above, shape, asked, numbered)
    start = body[0][0]
    for line, cells in above:  # Doubtful rows are taken in, so that they are reported.
        words = spelt(cells)
        if line <= header_line or line not in lines or shape.role(cells) == Role.DATA:
            break
        if (header_line and _lacks_its_reading(cells, shape)) or (
            shape.has(cells) and (header_line or (len(words) > 1 and not shape.misfits(cells)))
        ):
            start = line
        elif not header_line and not is_comment(cells[0]):
            break

    width = max(shape.width, len(names))
    sample = (
        cells for line, cells in rows if start <= line <= body[-1][0] + 1 and shape.has(cells)
    )
    return Layout(
        shape,
        [*names, *[""] * width][:width],
        [[*cells, *[""] * width][:width] for cells in islice(sample, SAMPLE_ROWS)],
        header_line,
        start,
        {
            spelt(c): n
            for n, c in above[::-1]
            if n == header_line or (n < start and not shape.has(c))
        },
        list(runs(row for row in rows if row[0] < start and row[0] != header_line)),
    )


def _lacks_its_reading(cells: Cells, shape: Shape) -> bool:
    """Whether a row under the header is the table's, though it has words or nothing for values."""
    words = spelt(cells)
    if len(words) > 1:
        return any(map(NO_READING.fullmatch, words)) or not _is_units(cells, shape)
    if len(cells) < shape.needed or shape.own(cells)[-1] != "" or is_comment(cells[0]):
        return False
    return not spelt(shape.own(cells)) or not UNIT.fullmatch(words[0])


def _header(above: list[Row], shape: Shape, asked: set[str], numbered: bool) -> Header:
    """`above` runs upwards from the first row of data."""
    named = [(line, _names(cells, shape, numbered)) for line, cells in above]
    if holders := [row for row in named if _holds(row[1], asked)]:
        return holders[0]
    comments = {line for line, cells in above if is_comment(cells[0])}
    plain = (row for row in named if row[0] not in comments)
    nearest = list(islice(dropwhile(lambda row: shape.has(row[1]), plain), 8))
    found: Header = (0, [])
    settings = 0
    for line, names in nearest:
        if shape.role(names) != Role.NAMES:
            settings += any(map(is_value, names))
            if found[0] or settings > 1:
                break
        elif (found[0] or settings) and SETTING.fullmatch(names[0]):
            break
        elif len(spelt(shape.own(names))) >= len(spelt(shape.own(found[1]))):
            found = line, names
            if not _is_units(names, shape):
                break
    if found[0] and len(spelt(shape.own(found[1]))) >= len(shape.kinds) - 1:
        return found
    for line, names in [row for row in named if row[0] in comments][:2]:
        plausible = len(names) >= shape.needed and shape.role(names) == Role.NAMES
        if plausible and (_holds(names, {"x"}) or not shape.aligned):
            return line, names
    if not found[0] and nearest and len(shape.kinds) > 2 and all(shape.own(nearest[0][1])):
        return nearest[0]  # Such as "depth, 2019, 2020".
    return found


def _names(cells: Cells, shape: Shape, numbered: bool) -> list[str]:
    """A row's cells as names for the table's columns."""
    names = [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells]
    if is_comment(names[0]) and (shape.aligned or names[0] != "#"):
        names[0] = names[0].lstrip("#%/ ")
        names = names[shape.aligned and not names[0] :]
    if shape.aligned and len(names) != shape.width:  # Perhaps "Data: Time (s) Level (m)".
        names = re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", " ".join(names))
        names = names[1:] if names and names[0].endswith(":") else names
    if len(names) == shape.width - 1 > 1:
        if numbered:
            names.insert(0, "")  # R gives its row numbers no header cell.
        elif shape.aligned and [*shape.kinds.values()][:2] == [Kind.DATE, Kind.TIME]:
            names.insert(1, "")
    if shape.aligned and len(names) == shape.width + 1 and "comment" in names[-1].lower():
        names.pop()
    return names if names and (not shape.aligned or len(names) == shape.width) else [""]


def _is_units(cells: Cells, shape: Shape) -> bool:
    """Whether this is a row of units or symbols, so that the names would stand above it."""
    own = [str(cell) for cell in shape.own(cells)]
    units = sum(bool(UNIT.fullmatch(cell)) for cell in own)
    symbols = max(map(len, own)) == 1 and not _holds(own, {"x", "y"})
    return 2 * units >= len(own) or symbols or 2 * len(set(own)) <= len(own)


def _holds(cells: Cells, names: set[str]) -> bool:
    return bool(names) and names <= {str(cell).casefold() for cell in cells}
