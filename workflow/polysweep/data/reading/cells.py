"""Turn columns of cells into float64, with NaN for a missing cell and an error for a bad one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array
from polysweep.data.reading.columns import holds_dates
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.spelling import GROUPING, MISSING, NOT_FINITE, NUMBER, is_number
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

ROLES = ("x", "t", "sigma")
DOUBTFUL = (
    "may have a decimal mark or a thousands separator. Save the file comma-separated, "
    "with decimal points and no thousands separators."
)
# Spellings that only one convention explains.
ORDER_PROOF = {
    "dmy": r"^(?:1[3-9]|2\d|3[01])[-/.](?:0?\d|1[0-2])[-/.]\d",
    "mdy": r"^(?:0?\d|1[0-2])[-/.](?:1[3-9]|2\d|3[01])[-/.]\d",
}
MARK_PROOF = {
    mark: rf"^[-+−]?(?:[\d{other}{GROUPING}]*[{mark}](?:\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)"
    rf"|(?:0?|\d{{4,}}|\d+(?:[{other}{GROUPING}]\d{{3}})+)[{mark}]\d{{3}}"
    rf"|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}})$"
    for mark, other in (".,", ",.")
}


class Cells:
    """The chosen columns of a table. Decimal mark and date order hold for the whole table."""

    def __init__(
        self, table: Table, columns: list[int], options: ReadOptions, mark: str | None = None
    ) -> None:
        if options.date_order not in (None, *ORDER_PROOF):
            raise InputError(f"--date-order must be dmy or mdy, not {options.date_order!r}.")
        self.table, self.columns = table, columns
        self.may_drop = len(columns) > 1  # Each x that is to be predicted needs its answer.
        self.dated = holds_dates(table, columns[0])
        self.date_order, self.mark = options.date_order, mark
        dropped = [value.strip() for value in options.missing if value.lower() != "none"]
        self.missing_text = MISSING + dropped
        self.missing_numbers = []
        for value in dropped:
            with suppress(ValueError):
                self.missing_numbers.append(float(value.replace(",", ".")))

    def __iter__(self) -> Iterator[tuple[Batch, list[Array]]]:
        if any("," in cell and is_number(cell) for row in self.table.sample for cell in row):
            self.mark = self.mark or self._settle_mark()
        elif self.table.separator == "semicolon":
            self._refuse_doubtful_points()
        for batch in self.table.batches(self.columns, None if self.dated else self.mark or "."):
            if len(batch.lines):
                yield batch, [self._convert(batch, index) for index in range(len(self.columns))]

    def fault(self, batch: Batch, index: int, bad: object, problem: str) -> InputError:
        """The error for the first cell that the mask `bad` marks."""
        row, column = int(np.argmax(np.asarray(bad))), self.columns[index]
        place = f"{'line' if self.table.format == 'text' else 'row'} {batch.lines[row]}"
        name = repr(self.table.names[column][:60]) if self.table.names[column] else column + 1
        cell = batch.columns[index][row].as_py()
        shown = "the cell" if cell in (None, "") else repr(str(cell)[:60])
        place = "" if self.table.format == "arguments" else f"{place}, column {name}: "
        return InputError(f"{place}{shown} {problem}")

    def bad_cell(self, batch: Batch, index: int, bad: object, expected: str) -> InputError:
        otherwise = ", or drop such rows by giving that value to --missing" * self.may_drop
        return self.fault(batch, index, bad, f"is not {expected}. Correct it{otherwise}.")

    def _convert(self, batch: Batch, index: int) -> Array:
        column, dated = batch.columns[index], self.dated and index == 0
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        kind = column.type
        if pa.types.is_decimal(kind):  # By way of text it is rounded correctly.
            values = _floats(column.cast(pa.string()))
        elif str(kind) in ("string", "large_string", "string_view"):
            values = self._from_text(batch, index, column.cast(pa.string()), dated)
        elif dated and (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
            from polysweep.data.reading.dates import microseconds

            values = microseconds(column)
        elif not dated and (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
            values = _floats(column)
        else:
            name = self.table.names[self.columns[index]]
            raise InputError(f"column {name!r} holds {kind}. Choose another with --{ROLES[index]}.")
        if self.missing_numbers and not dated:
            with np.errstate(over="ignore"):
                dropped = np.array(self.missing_numbers, "f4" if kind == pa.float32() else "f8")
            values = np.where(np.isin(values, dropped), np.nan, values)
        if (infinite := np.isinf(values)).any():
            raise self.bad_cell(batch, index, infinite, "finite")
        return values

    def _from_text(self, batch: Batch, index: int, cells: pa.Array, dated: bool) -> Array:
        import pyarrow.compute as pc

        from polysweep.data.reading.dates import parse_dates

        def matching(pattern: str) -> pa.Array:
            return pc.match_substring_regex(cells, pattern).fill_null(False)

        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(self.missing_text)), None, cells)
        if dated:

            def order() -> str:
                self.date_order = self.date_order or self._proven(ORDER_PROOF, self.columns[:1])
                if self.date_order:
                    return self.date_order
                problem = "may have its day or its month first. Give --date-order dmy or mdy."
                raise self.fault(batch, index, matching(r"^\d\d?[-/.]\d"), problem)

            values = parse_dates(cells, order)
            bad = np.isnan(values) & np.asarray(cells.is_valid())
            expected = f"a date in {self.date_order} order" if self.date_order else "a date"
        else:
            has_comma = pc.match_substring(cells, ",").true_count
            if has_comma and not (mark := self.mark or self._settle_mark()):
                if (doubtful := matching(r"^[-+−]?[1-9]\d{0,2},\d{3}$")).true_count:
                    raise self.fault(batch, index, doubtful, DOUBTFUL)
            elif has_comma:
                self.mark = mark
            mark, grouping = (",", ".") if self.mark == "," else (".", ",")
            if mark == "." or not pc.match_substring(cells, ".").true_count:
                with suppress(pa.ArrowInvalid):
                    return _floats(pc.replace_substring(cells, mark, "."))
            good = pc.or_(matching(NUMBER[mark]), matching(NOT_FINITE))
            plain = pc.replace_substring_regex(cells, f"[{grouping}{GROUPING}]", "")
            for old, new in ((mark, "."), ("−", "-"), ("D", "e"), ("d", "e")):
                plain = pc.replace_substring(plain, old, new)
            values = _floats(pc.if_else(good, plain, None))
            bad = np.asarray(pc.and_not(cells.is_valid(), good))
            expected = "a number with a decimal comma" if mark == "," else "a number"
        if bad.any():
            raise self.bad_cell(batch, index, bad, expected)
        return values

    def _refuse_doubtful_points(self) -> None:
        """Semicolons suggest a locale in which 1.500 beside 250 is fifteen hundred."""
        for column in self.columns:
            cells = [row[column] for row in self.table.sample if is_number(row[column])]
            pointed = [cell for cell in cells if "." in cell]
            if 0 < len(pointed) < len(cells):
                self.mark = self.mark or self._settle_mark()
                if not self.mark:
                    raise InputError(f"{pointed[0]!r} {DOUBTFUL}")

    def _settle_mark(self) -> str | None:
        every = list(range(len(self.table.names)))
        return self._proven(MARK_PROOF, self.columns[self.dated :], every)

    def _proven(
        self, proofs: dict[str, str], columns: list[int], witnesses: list[int] | None = None
    ) -> str | None:
        """The convention that `columns` prove, reading ahead as far as it takes."""
        import pyarrow.compute as pc

        def sampled(some: list[int]) -> list[pa.Array]:
            return [pa.array([row[c] for row in self.table.sample for c in some], pa.string())]

        ahead = (batch.columns for batch in self.table.batches(columns, None) if columns)
        for arrays in chain([sampled(columns), sampled(witnesses or [])], ahead):
            texts = [
                pc.utf8_trim_whitespace(array.cast(pa.string()))
                for array in arrays
                if "string" in str(array.type)
            ]
            counts = {
                key: sum(pc.match_substring_regex(text, proof).true_count for text in texts)
                for key, proof in proofs.items()
            }
            if any(counts.values()):
                return max(counts, key=counts.__getitem__)
        return None


def _floats(column: pa.Array) -> Array:
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    return np.asarray(column.to_numpy(zero_copy_only=False))
