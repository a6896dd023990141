"""Turn columns of cells into float64, with NaN for a missing cell and infinity for a bad one."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array
from polysweep.data.reading import spelling
from polysweep.data.reading.records import Table
from polysweep.data.reading.spelling import ABSENT, GROUPING, Kind, affixes, kind
from polysweep.errors import InputError
from polysweep.study.read_options import DECIMAL_MARKS, ReadOptions

if TYPE_CHECKING:
    from polysweep.data.reading.dates import Calendar

# Spellings that only one decimal mark explains, and those that either does.
PROOF = {
    mark: rf"^[-+−]?(?:[\d{other}{GROUPING}]*[{mark}](?:\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)"
    rf"|(?:0?|\d{{4,}}|\d+(?:[{other}{GROUPING}]\d{{3}})+)[{mark}]\d{{3}}"
    rf"|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}})(?:$|\s*[^\d.,:/-])"
    for mark, other in (".,", ",.")
}
DOUBTFUL = r"^[-+−]?[1-9]\d{0,2}[%s]\d{3}(?:$|[^\d.,])"
IN_MINUTES = r"(?i)\b(mm?|min):s"  # in the name of a column of times


class Cells:
    """Reads some columns of a table, as the given kinds. One decimal mark holds for them all."""

    def __init__(self, table: Table, kinds: dict[int, Kind], options: ReadOptions) -> None:
        self.table, self.kinds, self.options = table, kinds, options
        self.numeric = [at for at, found in kinds.items() if found not in (Kind.DATE, Kind.TIME)]
        self.affixes = {
            at: Counter(
                affixes(cell) for cell in self.sampled(at) if kind(cell) == found
            ).most_common()[0][0]
            for at, found in kinds.items()
            if found == Kind.QUANTITY
        }
        codes = [value.strip() for value in options.missing if value.lower() != "none"]
        self.missing_text, self.missing_numbers = spelling.MISSING + codes, []
        for value in codes:
            with suppress(ValueError):
                self.missing_numbers.append(float(value.replace(",", ".")))
        self.mark = DECIMAL_MARKS.get(options.decimal or "")
        self.doubtful = "" if self.mark else ","  # the marks that may separate thousands
        texts = [[str(cell) for cell in self.sampled(at)] for at in self.numeric]
        # Semicolons suggest a locale in which 1.500 beside 250 is fifteen hundred.
        mixed = any(0 < sum("." in text for text in column) < len(column) for column in texts)
        if table.separator == ";" and mixed and not self.mark:
            self.doubtful = ",."
        if "." in self.doubtful or any("," in text for text in chain(*texts)):
            self.mark = self.mark or self._proven_mark

    def sampled(self, at: int) -> list[spelling.Cell]:
        return [row[at] for row in self.table.sample if kind(row[at]) not in ABSENT]

    def unit(self, at: int) -> str:
        before, after = self.affixes.get(at, ("", ""))
        return after or before * (len(before) == 1) or "s" * (self.kinds[at] == Kind.TIME)

    def parsed_by(self, at: int) -> str | None:
        """The decimal mark with which a source may parse this column itself."""
        plain = self.kinds[at] == Kind.NUMBER and (self.mark or "." not in self.doubtful)
        return (self.mark or ".") if plain else None

    def convert(self, column: pa.Array, at: int) -> Array:
        """Dates and times come as microseconds."""
        if pa.types.is_dictionary(column.type):
            distinct = np.append(self.convert(column.dictionary, at), np.nan)
            return np.asarray(distinct[column.indices.cast(pa.int64()).fill_null(-1)])
        form, wanted = column.type, self.kinds[at]
        if pa.types.is_struct(form):  # A sheet's column: its own kind of value, or else text.
            values, text = (self.convert(part, at) for part in column.flatten())
            return np.where(np.isnan(values), text, values)
        if column.null_count == len(column):
            return np.full(len(column), np.nan)
        numbers = pa.types.is_floating(form) or pa.types.is_integer(form)
        if numbers and wanted == Kind.DATE:
            values = self._from_text(column.cast(pa.int64(), safe=False).cast(pa.string()), at)
        elif numbers and wanted != Kind.TIME:
            values = _floats(column)
        elif pa.types.is_decimal(form):  # By way of text it is rounded correctly.
            values = _floats(column.cast(pa.string()))
        elif pa.types.is_temporal(form) and wanted in (Kind.DATE, Kind.TIME):
            if getattr(form, "tz", None):
                self.calendar.utc = True
            values = _floats(in_microseconds(column).cast(pa.int64()))
        elif str(form) in ("string", "large_string", "string_view"):
            values = self._from_text(column.cast(pa.string()), at)
        else:
            raise InputError(f"column {self.table.names[at]!r} holds {form}. Choose another.")
        if self.missing_numbers and at in self.numeric:
            with np.errstate(over="ignore"):
                codes = np.array(self.missing_numbers, "f4" if form == pa.float32() else "f8")
            values = np.where(np.isin(values, codes), np.nan, values)
        return values

    def complaint(self, cell: spelling.Cell, at: int) -> tuple[str, str | None]:
        """What is wrong with a bad cell, and the remedy if it is not to correct or drop it."""
        text, wanted = str(cell), self.kinds[at]
        if text == spelling.UNSAVED:
            return "is a formula with no saved value", "Open the file in a spreadsheet and save it."
        if at not in self.numeric:
            order = self.calendar.order if wanted == Kind.DATE else None
            remedy = "Correct it, or --date-order." if order and kind(cell) == wanted else None
            return f"is not a {wanted.name.lower()}" + f" in {order} order" * bool(order), remedy
        if not self.mark and re.match(DOUBTFUL % self.doubtful, text):
            return (
                "may have a decimal mark or a thousands separator",
                "Give --decimal point or comma.",
            )
        if at in self.affixes and spelling.is_value(cell) and affixes(cell) != self.affixes[at]:
            return (
                f"lacks the {''.join(self.affixes[at])!r} of the other cells",
                "Give all one unit.",
            )
        if re.fullmatch(r"(?i)[-+]?(inf(inity)?|[\d.]+e\+?\d+)", text):
            return "is not finite", None
        if kind(cell) == Kind.NUMBER:
            mark = "comma" if self.mark == "," else "point"
            return f"is not a number with a decimal {mark}", "Correct it, or --decimal."
        return "is not a number", None

    @cached_property
    def calendar(self) -> "Calendar":
        from polysweep.data.reading.dates import Calendar

        dated = [at for at, found in self.kinds.items() if found == Kind.DATE][:1]
        name = repr(self.table.names[dated[0]] or "x") if dated else ""
        return Calendar(name, self.options.date_order, lambda: self._texts(dated))

    def _from_text(self, cells: pa.Array, at: int) -> Array:
        import pyarrow.compute as pc

        from polysweep.data.reading.dates import parse_times

        cells = pc.utf8_trim_whitespace(cells)
        absent = pc.is_in(cells, pa.array(self.missing_text))
        if pc.starts_with(cells, "#").true_count or pc.starts_with(cells, "Err:").true_count:
            absent = pc.or_(absent, pc.match_substring_regex(cells, spelling.ERROR_CELL))
        cells = pc.if_else(absent, None, cells)
        if self.kinds[at] == Kind.DATE:
            values = self.calendar.parse(cells)
        elif self.kinds[at] == Kind.TIME:
            dotted = pc.replace_substring_regex(cells, r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3")
            values = parse_times(dotted, bool(re.search(IN_MINUTES, self.table.names[at])))
        else:
            values = self._numbers(cells, at)
        return np.where(np.isnan(values) & np.asarray(cells.is_valid()), np.inf, values)

    def _numbers(self, cells: pa.Array, at: int) -> Array:
        import pyarrow.compute as pc

        if at in self.affixes:
            before, after = (re.sub(r"([$^*])", r"\\\1", affix) for affix in self.affixes[at])
            pattern = rf"^{before}\s*(?P<number>.*?)\s*{after}$"
            cells = pc.utf8_trim_whitespace(pc.extract_regex(cells, pattern).flatten()[0])
        if not self.mark and pc.match_substring(cells, ",").true_count:
            self.mark = self._proven_mark
        if not self.mark and (self.doubtful != "," or "_proven_mark" in vars(self)):
            cells = pc.if_else(
                pc.match_substring_regex(cells, DOUBTFUL % self.doubtful), None, cells
            )
        mark, grouping = (",", ".") if self.mark == "," else (".", ",")
        if mark == "." or not pc.match_substring(cells, ".").true_count:
            with suppress(pa.ArrowInvalid):
                return _floats(pc.replace_substring(cells, mark, "."))
        good = pc.match_substring_regex(cells, f"^{spelling.NUMBER[mark]}$")
        plain = pc.replace_substring_regex(cells, f"[{grouping}{GROUPING}]", "")
        for old, new in ((mark, "."), ("−", "-"), ("D", "e"), ("d", "e")):
            plain = pc.replace_substring(plain, old, new)
        return _floats(pc.if_else(good, plain, None))

    @cached_property
    def _proven_mark(self) -> str | None:
        """What the chosen columns show, or else the others, reading ahead as far as it takes."""
        import pyarrow.compute as pc

        semicolons = self.table.separator == ";"
        samples = [self.numeric, [] if semicolons else range(len(self.table.names))]
        cells = ([row[at] for row in self.table.sample for at in some] for some in samples)
        sampled = (pa.array([c for c in some if isinstance(c, str)], pa.string()) for some in cells)
        commas = False
        for texts in chain(sampled, self._texts(self.numeric)):
            counts = {
                m: pc.match_substring_regex(texts, proof).true_count for m, proof in PROOF.items()
            }
            if any(counts.values()):
                return max(counts, key=counts.__getitem__)
            commas = commas or pc.match_substring_regex(texts, DOUBTFUL % ",").true_count > 0
        return "," if semicolons and commas else None

    def _texts(self, columns: list[int]) -> Iterator[pa.Array]:
        import pyarrow.compute as pc

        for batch in self.table.batches(dict.fromkeys(columns)):
            for column in batch.columns.values():
                column = column.field("text") if pa.types.is_struct(column.type) else column
                if "string" in str(column.type):
                    yield pc.utf8_trim_whitespace(column.cast(pa.string()))

    def lacks_seconds(self, at: int) -> bool:
        """Whether times such as 5:30 are taken for hours and minutes, with nothing to show it."""
        bare = all(re.fullmatch(r"\d+:\d\d", str(cell)) for cell in self.sampled(at))
        return bare and not re.search(f"{IN_MINUTES}|h:m", self.table.names[at])

    def is_clock(self, at: int) -> bool:
        """Whether a column holds times of day, as opposed to elapsed times."""
        clock = r"(?i)([01]?\d|2[0-3])(:\d\d?(:\d\d?([.,]\d+)?)?( ?[ap]m)?|\.[0-5]\d\.[0-5]\d)"
        cells = [cell for cell in self.sampled(at) if kind(cell) != Kind.WORD]
        if re.search(f"{IN_MINUTES}|elapsed|duration", self.table.names[at]) or not cells:
            return False
        return all(
            not isinstance(c, datetime.timedelta) and re.fullmatch(clock, str(c)) for c in cells
        )


def as_text(column: pa.Array) -> pa.Array:
    """Trimmed, and null where that leaves nothing."""
    import pyarrow.compute as pc

    if pa.types.is_struct(column.type):
        return pc.coalesce(*map(as_text, column.flatten()))
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    return pc.if_else(pc.equal(text, ""), None, text)


def in_microseconds(column: pa.Array) -> pa.Array:
    """A temporal column in the one resolution that is kept. Zoned times are in UTC."""
    if pa.types.is_time(column.type):
        return column.cast(pa.time64("us"), safe=False)
    unit = pa.duration if pa.types.is_duration(column.type) else pa.timestamp
    return column.cast(unit("us"), safe=False)


def _floats(column: pa.Array) -> Array:
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    return np.asarray(column.to_numpy(zero_copy_only=False))
