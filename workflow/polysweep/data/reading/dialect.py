"""Split lines into cells: pyarrow does so for regular blocks, and `csv` for irregular ones."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv

from polysweep.data.reading.layout import NoTableError
from polysweep.data.reading.records import Batch
from polysweep.data.reading.shape import Cells, Row
from polysweep.data.reading.spelling import MISSING, Kind, is_comment, is_value, kind
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

STAMP = rb"(?m)^(\d\d:\d\d:\d\d[.\d]*) -> "  # A serial monitor starts each line so.


@dataclass(frozen=True)
class Dialect:
    separator: str
    stamped: bool = False

    def rows(self, block: bytes, first: int, strict: bool = True) -> Iterator[Row]:
        """The rows that are not empty. Strictness keeps an open quote from swallowing others."""

        def lines() -> Iterator[str]:
            for number, text in enumerate(io.StringIO(self._tidied(block).decode(), None), first):
                is_remark = number == line and text[:2] in ("# ", "% ", "//")
                yield text.replace('"', "") if is_remark else text

        reader = csv.reader(lines(), delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = first
        try:
            for cells in reader:
                if any(cells := [cell.strip(" \t\n\u00a0\x1a") for cell in cells]):
                    yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            if strict:
                raise InputError(f"line {line} is malformed: {error}. Check its quotes.") from error

    def gather(self, block: bytes, first: int, columns: list[int]) -> Batch:
        """Rows of any length."""
        count = _count_lines(block)
        rows = list(self.rows(block, first, strict=count > 1))
        grid = [cells for _, cells in rows]
        arrays = {
            at: pa.array([cells[at] if at < len(cells) else "" for cells in grid], pa.string())
            for at in columns
        }
        lines = np.array([line for line, _ in rows], np.int64)
        widths = np.array([len(cells) for cells in grid], np.int64)
        return Batch(lines, arrays, first + count - 1, grid.__getitem__, widths)

    def parse(self, block: bytes, width: int, columns: dict[int, str | None]) -> Batch | None:
        """With lines counted from 0. None unless each line is one row of the usual width."""
        text, quoted = self._tidied(block), b'"' in block
        if quoted and f'{self.separator} "'.encode() in text:
            return None
        if not quoted and any(sign in text for sign in b"#%/"):  # Comments would slow the rest.
            text = re.sub(rb"\n(?:[#%] |//)[^\r\n]*", b"\n", text)
        width = max(width, max(columns) + 1)
        for marks in [columns, dict.fromkeys(columns)][: 1 + any(columns.values())]:
            with suppress(pa.ArrowInvalid):
                table = self._table(text, width, marks)
                if quoted and len(table) != _count_lines(block):
                    return None
                break
        else:
            return None
        arrays = [column.chunk(0) for column in table.combine_chunks().columns]
        rows = np.arange(len(table))
        if len(empty := self._empty_lines(text, arrays[0])):
            rows = np.delete(rows, empty)
            arrays = [array.take(rows) for array in arrays]
        lines = cache(block.splitlines)

        def cells(index: int) -> Cells:
            return next(self.rows(lines()[rows[index]], 0, strict=False), (0, [""]))[1]

        return Batch(rows, dict(zip(columns, arrays, strict=True)), len(table), cells, width)

    def _table(self, text: bytes, width: int, marks: dict[int, str | None]) -> pa.Table:
        # Arrow's own copy: its threads let go of Python's bytes late, which aborts a process.
        copy = pa.allocate_buffer(len(text))
        memoryview(copy).cast("B")[:] = text
        names = [str(at) for at in range(width)]
        kinds = {str(at): "float64" if mark else "string" for at, mark in marks.items()}
        mark = next(filter(None, marks.values()), ".")
        return pyarrow.csv.read_csv(
            copy,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(text) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=kinds,
                include_columns=[*kinds],
                null_values=MISSING,
                decimal_point=mark,
            ),
        )

    def _empty_lines(self, text: bytes, column: pa.Array) -> list[int]:
        if pa.types.is_string(column.type):
            import pyarrow.compute as pc

            suspects = np.flatnonzero(pc.equal(pc.utf8_trim_whitespace(column), ""))
        else:
            suspects = np.flatnonzero(column.is_null() if column.null_count else [])
        lines = text.splitlines() if len(suspects) else []
        filler = f' \t\x1a"{self.separator}'.encode()
        return [at for at in suspects.tolist() if not lines[at].strip(filler)]

    def _tidied(self, block: bytes) -> bytes:
        """A time stamp becomes a column. Aligned columns get one space between them."""
        if self.stamped:
            separator = self.separator.encode()
            block = re.sub(STAMP + rb"(?![^\r\n]*\d)", b"stamp" + separator, block)
            block = re.sub(STAMP, rb"\1" + separator, block)
        if self.separator != " ":
            return block
        codes = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
        codes = codes[np.r_[True, (codes[1:] != 32) | (codes[:-1] > 32)]]
        block = codes[np.r_[(codes[:-1] != 32) | (codes[1:] > 32), True]][1:-1].tobytes()
        if b":" in block:  # 1:30 PM is one cell.
            block = re.sub(rb" (?<=:\d\d )(?=[AaPp][Mm]\b)", b"", block)
        if b"#" in block:
            block = re.sub(rb" #(?<=\d #)(?![A-Z/0]+[!?]|N/A)[^\r\n]*", b"", block)
        return block


def _count_lines(block: bytes) -> int:
    lone_returns = block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
    return block.count(b"\n") + lone_returns + (block[-1:] not in b"\r\n")


def find_dialect(opening: bytes, options: ReadOptions) -> Dialect:
    """By the separator that best splits the lines into values."""
    text, stamps = re.subn(STAMP, b"", opening)
    commas_are_decimal = options.decimal == "comma" and not re.search(rb'"|,\d+\.\d', text)
    splits = {}
    for mark in "\t;|, ":
        if mark in "\t " or (mark.encode() in text and not (mark == "," and commas_are_decimal)):
            rows = [cells for _, cells in Dialect(mark).rows(text, 1, strict=False)]
            rows = [cells for cells in rows if not is_comment(cells[0])]
            splits[mark] = rows[:: len(rows) // 100 + 1]
    if 2 * sum(map(_is_one_date, splits["\t"])) > len(splits["\t"]):
        return Dialect("\t", stamps > 0)  # One column, whose spaces belong to its dates.
    if 2 * sum(map(_spans_a_comma, splits[" "])) > len(splits[" "]):
        splits[" "] = []
    for least in (2, 1):
        shares: dict[str, list[float]] = {}
        for mark, rows in splits.items():
            rows = [cells for cells in rows if sum(map(is_value, cells)) >= least]
            filled = [sum(map(bool, cells)) for cells in rows]
            aligned_by_tabs = mark == "\t" and len(set(map(len, rows))) > len(set(filled)) == 1
            if rows and not aligned_by_tabs:
                shares[mark] = [sum(map(is_value, cells)) / len(cells) for cells in rows]
        for mark in "\t;|":  # Unlike commas and spaces, these never stand inside a value.
            if mark in shares and 2 * len(shares[mark]) > max(map(len, shares.values())):
                return Dialect(mark, stamps > 0)
        if shares:
            return Dialect(max(shares, key=lambda mark: sum(shares[mark])), stamps > 0)
    raise NoTableError(options)


def _spans_a_comma(cells: Cells) -> bool:
    """As in 10:00 EST,1.5, whose spaces lie within a cell."""
    return any(re.search(r"\S,[-+]?\d", str(cell)) and not is_value(cell) for cell in cells)


def _is_one_date(cells: Cells) -> bool:
    ends_in_number = re.search(r"( \d+\.|,)\d+$", str(cells[0]))
    return len(cells) == 1 and kind(cells[0]) in (Kind.DATE, Kind.TIME) and not ends_in_number
