"""The shape of a table's rows, and what any other line is beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

from polysweep.data.reading.spelling import VALUES, Cell, Kind, is_value, kind, resembles_number

Cells = Sequence[Cell]
Row = tuple[int, Cells]  # with its line
NO_READING = re.compile(r"(?i)n\.?d\.?|bdl|<? ?lo[dq]|err(or)?|over(flow|load)?|ovl|fail(ed)?")
FIELD_FORMAT = re.compile(r"\d+[sdn]")  # The RDB format has a row of these under its header.

# A slip is a row of the table with a bad or missing cell. Names could head it. Words are the rest.
Role = Enum("Role", "DATA SLIP NAMES WORDS")


@dataclass(frozen=True)
class Shape:
    width: int
    kinds: dict[int, Kind]  # of the columns that hold values
    aligned: bool  # by spaces, so that the cells of a short row may have slid to the left

    @property
    def needed(self) -> int:
        return max(self.kinds) + 1

    def own(self, cells: Cells) -> list[Cell]:
        return [cells[at] if at < len(cells) else "" for at in self.kinds]

    def misfits(self, cells: Cells) -> bool:
        """Words beyond the last column are a remark, but a value there is of another shape."""
        beyond = next(filter(None, cells[self.width :]), "")
        return is_value(beyond) or (self.aligned and len(cells) < self.needed)

    def role(self, cells: Cells) -> Role:
        if len(cells) > 2 and all(FIELD_FORMAT.fullmatch(str(cell)) for cell in cells):
            return Role.WORDS
        own = self.own(cells)
        right = [
            kind(cell) == wanted for cell, wanted in zip(own, self.kinds.values(), strict=True)
        ]
        enough = min(2, len(own))
        if right[0] and sum(right) >= enough and not self.misfits(cells):
            return Role.DATA
        if self.aligned and len(cells) != self.width:
            return Role.SLIP if all(map(resembles_number, cells)) else Role.WORDS
        garbled = sum(map(resembles_number, own)) >= enough or not re.search(
            "[A-Za-z]", str(own[0])
        )
        absent = kind(own[0]) == Kind.MISSING or (own[0] == "" and any(right))
        if right[0] or absent or (garbled and resembles_number(own[0])):
            return Role.SLIP
        unnamed_index = len(own) > 1 and cells[0] == "" and 0 in self.kinds
        if any(right) or any(map(NO_READING.fullmatch, spelt(own))):
            return Role.WORDS
        return Role.NAMES if len(spelt(own)) + unnamed_index >= enough else Role.WORDS

    def has(self, cells: Cells) -> bool:
        return self.role(cells) in (Role.DATA, Role.SLIP)


def usual_shape(grid: Iterable[Cells], aligned: bool) -> Shape | None:
    """However many they are, settings of one value each do not outweigh rows of several."""
    alike: dict[object, tuple[list[Cells], list[Cells]]] = defaultdict(lambda: ([], []))
    for cells in grid:
        if outline := _outline(cells):
            alike[outline[:-1]][outline[-1]].append(cells)
    if not alike:
        return None
    single, several = max(
        alike.values(), key=lambda r: (len(r[1]) or 1, len(r[0]) + 1.5 * len(r[1]))
    )
    columns = list(zip(*(several or single), strict=True))
    counts = [sum(map(is_value, column)) for column in columns]
    half = max(counts) / 2
    kinds = {at: column_kind(columns[at]) for at, count in enumerate(counts) if count >= half}
    return Shape(len(columns), kinds, aligned)


def column_kind(cells: Cells) -> Kind:
    """Generous, so that bad cells lead to a message and never to another column."""
    if values := [found for found, _ in Counter(map(kind, cells)).most_common() if found in VALUES]:
        return values[0]
    if words := [cell for cell in cells if kind(cell) == Kind.WORD]:
        return Kind.NUMBER if all(map(resembles_number, words)) else Kind.WORD
    return Kind.EMPTY


@dataclass
class Run:
    """Rows of one shape that belong together."""

    top: int  # the line of its header, or else its first
    first: int
    last: int
    rows: int = 0


def runs(rows: Iterable[Row]) -> Iterator[Run]:
    """The tables among some lines. Rows that start with a word are settings unless headed."""
    line, words = 0, 0
    for outline, alike in groupby(rows, lambda row: _outline(row[1])):
        (first, cells), *_ = run = list(alike)
        adjoins = line == first - 1 and words > 0
        headed = adjoins and words == len(spelt(cells))
        if outline and outline[-1] and (headed or is_value(spelt(cells)[0])):
            yield Run(first - adjoins, first, run[-1][0], len(run))
        line, words = run[-1][0], 0 if outline else len(spelt(run[-1][1]))


def spelt(cells: Cells) -> tuple[str, ...]:
    return tuple(str(cell) for cell in cells if cell != "")


def _outline(cells: Cells) -> tuple[int, int, Kind, bool] | None:
    """A row's width, the place and kind of its first value, and whether it has more."""
    values = [at for at, cell in enumerate(cells) if is_value(cell)]
    if not values or (len(values) == 1 and re.match(r"\D+[:=]", str(cells[values[0]]))):
        return None
    return len(cells), values[0], kind(cells[values[0]]), len(values) > 1
