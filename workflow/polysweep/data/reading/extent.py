"""Follow the table down the file: which rows are its own, where it ends, and if it has a rival.

A row whose chosen cells are all values or missing is plain, and is handled in bulk. The odd rows
between two plain ones are a gap, which is judged as a whole once it is known what follows it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Mask
from polysweep.data.reading.layout import Role, Run, outline, spelt
from polysweep.data.reading.records import Batch, Lines, Table
from polysweep.data.reading.spelling import (
    COMMENT,
    VALUES,
    Cell,
    Kind,
    is_comment,
    is_value,
    kind,
)
from polysweep.errors import InputError

LONGEST_GAP = 10_000  # rows; the table has ended if it does not go on within these
_AFTER = r"(?: ?\(.*\)| values?)?[ .:=%]*$"
SUMMARY = rf"(?i)^(?:(?:grand |sub-?|overall )?(?:totals?|mean|average)|avg|sum|summe|gesamt|mittelwert|moyenne|promedio|合計|平均){_AFTER}"  # noqa: E501
# These are names too, so they sum up only at the foot, or after one of those above.
STATISTIC = rf"(?i)^%? ?(?:s\.?d|st(?:an)?d(?:ard)?[. ]*(?:dev|err)\w*|st[. ]*dev\w*|std|rsd|cv|sem|median|min(?:imum)?|max(?:imum)?|variance|slope|intercept|r\^?[2²]){_AFTER}"  # noqa: E501
FURTHER = rf"(?i)^(?:n|se|count|range|var){_AFTER}"


class Parsed(NamedTuple):
    batch: Batch
    values: list[Array]  # x first. A missing cell is NaN, and a bad one infinite.
    keep: Mask | None = None  # the rows that are the table's, if not all are


class TwoTablesError(InputError):
    """`longer` is where the later table starts, if it is so much the longer that it is meant."""

    longer: int | None = None


@dataclass
class _Odd:
    keep: Mask
    index: int
    line: int
    cells: Sequence[Cell]
    role: Role
    label: str  # a word that makes it a summary row, perhaps
    valued: bool  # whether a chosen cell holds a value


def _heading(gap: list[_Odd], line: int) -> int:
    return line - 1 if gap and gap[-1].line == line - 1 else 0


class Extent:
    """With `every`, a row that may be the table's is kept, since each is owed an answer."""

    def __init__(
        self, table: Table, chosen: list[int], ids: list[int], *, one_table: bool, every: bool
    ) -> None:
        assert table.layout
        self.table, self.layout, self.shape = table, table.layout, table.layout.shape
        self.chosen, self.one_table, self.every = chosen, one_table, every
        self.grouped = bool(ids)
        words = [at for at, found in enumerate(table.kinds) if found not in VALUES or at == 0]
        self.labels = [at for at in words[:3] if at == 0 or at not in ids]
        self.labels = [at for at in self.labels if at not in chosen and at < self.shape.width]
        firsts = [row[0] for row in table.sample if not is_comment(row[0])]
        self.id_forms = {re.sub(r"\d+", "0", str(cell)) for cell in firsts}
        # A summary neither comes first nor follows itself.
        pairs = pairwise([table.sample[0], *table.sample])
        self.categories = {str(a[at]) for a, b in pairs for at in self.labels if a[at] == b[at]}
        self.naming = [at for at in self.labels if at not in ids]
        first = self.layout.first_line
        self.run = self.current = Run(first, first - 1, 0, self.layout.header_line)
        self.rivals = list(self.layout.rivals)
        self.gap: list[_Odd] = []
        self.dropped: dict[str, Lines] = {}
        self.x = (np.nan, np.nan)  # the first and last of the current run
        self.trends = {-1.0, 1.0}  # the directions that x has kept to
        self.ragged = self.ended = False
        self.doubt, self.other = "", None  # type: tuple[str, object]

    def follow(self, parts: Iterator[Parsed]) -> Iterator[Parsed]:
        waiting = []
        for part, following in pairwise(chain(parts, [None])):
            assert part
            size, start = len(part.batch.lines), 0
            waiting.append(part := part._replace(keep=np.zeros(size, bool)))
            odd = self._odd(part)
            last = size - 1 if following is None else -1
            odd[last:] |= following is None
            for index in [*np.flatnonzero(odd).tolist(), size]:
                if start < index:
                    self._extend(part, start, index)
                if index < size:
                    self._weigh(part, index, index == last)
                start = index + 1
            if len(self.gap) > LONGEST_GAP:
                self.gap, self.ended = self.gap[-1:], True
                self._decide(finished=False)
            if self.ended or not self.gap or following is None:
                yield from waiting
                waiting = []
        self._decide(finished=True)

    def _odd(self, part: Parsed) -> Mask:
        odd: Mask = reduce(np.logical_or, map(np.isinf, part.values))
        odd |= reduce(np.logical_and, map(np.isnan, part.values))
        odd |= (part.batch.widths > self.shape.width) | (part.batch.widths < self.shape.needed)
        for at in self.labels:
            import pyarrow.compute as pc

            text = part.batch.columns[at]
            text = text.field("text") if pa.types.is_struct(text.type) else text
            patterns = [COMMENT, SUMMARY, STATISTIC, FURTHER]
            pattern = (
                r"^\s*[^-+.\d\s]" if at in self.shape.kinds else f"(?:{')|(?:'.join(patterns)})"
            )
            found = pc.match_substring_regex(pc.utf8_trim_whitespace(text), pattern)
            odd |= found.fill_null(False).to_numpy(zero_copy_only=False)
        return odd

    def _weigh(self, part: Parsed, index: int, is_last: bool) -> None:
        """Take one odd row into the table, pass it over, or add it to the gap."""
        line, cells = int(part.batch.lines[index]), part.batch.cells(index)
        values = [float(column[index]) for column in part.values]
        valued, good = any(map(np.isfinite, values)), not any(map(np.isinf, values))
        adjoins = not self.gap and (line == self.current.last + 1 or not self.current.rows)
        role, label = self.shape.role(cells), self._label(cells)
        if is_comment(cells[0]) and not self._is_id(str(cells[0]), valued):
            if valued and good and 0 not in self.chosen:
                self._drop("as commented out", line)
            self.current.last += adjoins
            return
        if is_last and adjoins and role != Role.NAMES and self._is_cut(cells, part.batch):  # noqa: SIM102
            if (not self.every and kind(cells[0]) != Kind.WORD) or (valued and not self.every):
                return self._drop("as cut short", line)
        too_long = self.shape.overflows(cells) and len(cells) > len(self.table.names)
        too_short = self.shape.aligned and len(cells) < self.shape.needed
        if adjoins and (too_long or too_short) and role in (Role.DATA, Role.SLIP):
            raise InputError(
                f"line {line} has {len(cells)} cells where the table has {self.shape.width}. Write "
                "NA for a missing cell, quote a cell that holds the separator, start the line "
                "with #, or end the table above it with --rows."
            )
        fits = not (too_long or too_short or label or spelt(cells) in self.layout.above)
        full = len(cells) >= self.shape.needed
        if fits and valued and good and (full or adjoins):
            self.ragged |= not full
            return self._extend(part, index, index + 1)
        if fits and adjoins and (role in (Role.DATA, Role.SLIP) or (full and (good or self.every))):
            return self._extend(part, index, index + 1)
        assert part.keep is not None
        self.gap.append(_Odd(part.keep, index, line, cells, role, label, valued and not too_short))
        form = outline(cells)
        if form and form[-1] and not label:
            if form != self.other:
                self.rivals.append(Run(line, line, 0, _heading(self.gap[-2:-1], line)))
            self.rivals[-1].last = line
            self.rivals[-1].rows += 1
        self.other = form if not label else None

    def _label(self, cells: Sequence[Cell]) -> str:
        earlier = [odd.label for odd in self.gap[-20:] if odd.label]
        for at in sorted({*self.naming, self.chosen[0]}) if not self.every else ():
            if at < len(cells) and kind(text := str(cells[at])) == Kind.WORD:
                patterns = [SUMMARY, STATISTIC, *[FURTHER][: len(earlier)]]
                sums_up = any(re.match(pattern, text) for pattern in patterns)
                if text in earlier and at not in self.chosen:
                    self.categories.add(text)
                stray = at in self.shape.kinds and at not in self.chosen and not is_comment(text)
                if (sums_up or stray) and text not in self.categories:
                    return text
        return ""

    def _is_id(self, text: str, valued: bool) -> bool:
        """#4 is an id, but #S4 among S3 and S5 has been commented out."""
        form = re.sub(r"\d+", "0", text[1:])
        id_like = re.fullmatch(r"#\S*\d\S*", text) and form not in self.id_forms
        return bool(id_like) and 0 not in self.shape.kinds and (valued or self.every)

    def _is_cut(self, cells: Sequence[Cell], batch: Batch) -> bool:
        at = len(cells) - 1
        if at > max(self.chosen) or self.ragged or self.table.format != "text":
            return False
        if len(cells) < (self.shape.width if batch.unfinished else self.shape.needed):
            return True
        # A writer that always gives two decimals was interrupted if it gave fewer.
        column = [row[at] for row in self.table.sample[:-1]] + [cells[at]]
        *usual, last = (len(re.sub(r"^[^.,]*", "", str(cell))) for cell in column)
        fixed = len(usual) >= 8 and len(set(usual)) == 1
        return batch.unfinished and fixed and last < usual[0] and is_value(cells[at])

    def _extend(self, part: Parsed, start: int, stop: int) -> None:
        x, lines = part.values[0][start:stop], part.batch.lines
        x = x if np.isfinite(x).all() else x[np.isfinite(x)]
        if self.gap or self.ended:
            self._cross_gap(int(lines[start]), x[0] if len(x) else np.nan)
        if len(x):
            if self.trends:
                steps = np.diff(x, prepend=self.x[1])
                self.trends = {trend for trend in self.trends if not (trend * steps < 0).any()}
            self.x = (x[0] if np.isnan(self.x[0]) else self.x[0], x[-1])
        self.current.last = int(lines[stop - 1])
        self.current.rows += stop - start
        assert part.keep is not None
        part.keep[start:stop] = self.current is self.run

    def _cross_gap(self, line: int, x: float) -> None:
        """Rows go on after a gap: as more of this table, or as another?"""
        gap, self.gap, self.other = self.gap, [], None
        words = [odd for odd in gap if not odd.label and odd.role not in (Role.DATA, Role.SLIP)]
        words = [odd for odd in words if spelt(odd.cells[: self.shape.needed])]
        if self.ended or (self.current.rows and words and self._parts(gap, words, line, x)):
            self.rivals.append(run := Run(line, line, 0, _heading(gap, line)))
            self.current, self.x, self.trends = run, (np.nan, np.nan), {-1.0, 1.0}
            self.ended = False
            return
        self.rivals = [run for run in self.rivals if run.first <= self.current.last]
        repeats = any(spelt(odd.cells) == self.layout.header for odd in gap)
        sums_up = any(re.match(SUMMARY, odd.label) for odd in gap)
        for odd in gap if self.current is self.run else ():
            if (repeats and odd.role != Role.SLIP) or spelt(odd.cells) in self.layout.above:
                continue
            if odd.label and (sums_up or (odd.role == Role.WORDS and not self._chosen_fit(odd))):
                self._drop("as a summary", odd.line)
            elif (
                self.every
                or (odd.role in (Role.DATA, Role.SLIP) and odd.valued)
                or odd.label
                or (odd.valued and self.run.rows)
            ):
                odd.keep[odd.index] = True
                self.categories.add(odd.label)
                self.run.rows += 1
            else:
                self._drop("for holding no readings", odd.line)

    def _chosen_fit(self, odd: _Odd) -> bool:
        return all(at < len(odd.cells) and is_value(odd.cells[at]) for at in self.chosen)

    def _parts(self, gap: list[_Odd], words: list[_Odd], line: int, x: float) -> bool:
        step = x - self.x[1]
        goes_on = any(trend * step >= 0 for trend in self.trends)
        spaced = line - self.current.last - 1 > len(gap)
        if any(spelt(odd.cells) == self.layout.header for odd in gap):
            only_repeats = all(spelt(odd.cells) in self.layout.above for odd in words)
            return not (goes_on or self.one_table or self.grouped or (only_repeats and not spaced))
        if any(odd.role == Role.NAMES for odd in words):
            if goes_on and not spaced and len(gap) == 1 and self.current.rows > 2:
                self.doubt = f" The words on {self.table.place} {gap[0].line} may be a header."
            return True
        if self.one_table or (
            goes_on and self.table.kinds[self.chosen[0]] in (Kind.DATE, Kind.TIME)
        ):
            return False
        return spaced or (not goes_on and (bool(self.trends) or x == self.x[0]))

    def _drop(self, reason: str, line: int) -> None:
        if self.current is self.run:
            self.dropped.setdefault(reason, Lines(f"dropped {reason}")).add([line])

    def _decide(self, finished: bool) -> None:
        """Stop if another run of rows may be the table that is meant."""
        rival = max(self.rivals, key=lambda run: run.rows, default=None)
        if rival is None:
            return
        few, many = sorted([rival.rows, self.run.rows])
        comparable = many < few * (2 if few < 3 else 3 if few < 10 else 5) or bool(
            self.doubt and few > 2
        )
        overtaken = rival.rows > self.run.rows and not comparable and rival.first > self.run.first
        if overtaken or (comparable and finished):
            a, b = sorted([self.run, rival], key=lambda run: run.first)
            error = TwoTablesError(
                f"there are two tables, on {self.table.place}s {a.first} to {a.last} and "
                f"{b.first} to {b.last}.{self.doubt} Choose with --rows {a.heading or a.first}:{a.last} "  # noqa: E501
                f"or --rows {b.heading or b.first}:{b.last}."
            )
            error.longer = rival.first if overtaken else None
            raise error
