"""Write a table of any length, a block at a time, as CSV, Parquet or a workbook."""

import datetime
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polysweep.errors import InputError
from polysweep.threads import in_parallel

_FORMULA = r"^\s*[=+@-]"
_MAY_START_A_FORMULA = np.isin(np.arange(256), list(b"=+@- \t\r\n\f"))  # by a cell's first byte
# A lone sign, or a signed number with its unit: nothing that a spreadsheet would run.
_HARMLESS = r"^\s*[+-]+\s*$|^\s*[+-][\d.,]+([eE][+-]?\d+)?\s?[A-Za-zµμΩ%°]*\s*$"
_ROWS_AT_ONCE = 1 << 13
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 15
_DATE_FORMAT = "yyyy-mm-dd hh:mm:ss"
_FIRST_SHEET_YEAR = 1901  # Before this, spreadsheets lack dates or disagree about them.
_COLUMN_WIDTH = 18  # A date that does not fit is shown as ###.


def as_text(column: pa.Array) -> pa.Array:
    """Numbers keep every digit. An empty cell is an empty string."""
    if pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):  # Fractions of a second are shown only if there are some.
            column = column.cast(pa.timestamp("s", column.type.tz))
    if not pa.types.is_duration(column.type):  # which would become a count of its units
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, records and bytes
            return column.cast(pa.string()).fill_null("")
    return pa.array(("" if cell is None else str(cell) for cell in column.to_pylist()), pa.string())


def write_csv(stream: BinaryIO, blocks: Iterator[pa.Table], decimal_comma: bool = False) -> None:
    """With `decimal_comma`, as a spreadsheet in such a locale saves it: with semicolons."""
    separator = ";" if decimal_comma else ","

    def cells(column: pa.Array) -> pa.Array:
        text = as_text(column)
        if pa.types.is_floating(column.type):
            return pc.replace_substring(text, ".", ",") if decimal_comma else text
        return _quoted(_disarmed(text), separator)

    def lines(batch: pa.RecordBatch) -> pa.Buffer:
        *others, last = map(cells, batch.columns)
        ended = pc.binary_join_element_wise(last, "\n", "")
        return _characters(pc.binary_join_element_wise(*others, ended, separator))

    first = next(blocks)
    header = separator.join(cells(pa.array(first.column_names)).to_pylist())
    stream.write(f"{header}\n".encode())
    batches = (
        batch for block in chain([first], blocks) for batch in block.to_batches(_ROWS_AT_ONCE)
    )
    for text in in_parallel(lines, batches):
        stream.write(text)


def _offsets(text: pa.Array) -> np.ndarray:
    """Where each cell starts, and the last one ends."""
    return np.frombuffer(text.buffers()[1], np.int32)[text.offset :][: len(text) + 1]


def _characters(text: pa.Array) -> pa.Buffer:
    """All the cells, end to end."""
    ends = _offsets(text)
    return text.buffers()[2][ends[0] : ends[-1]]


def _disarmed(text: pa.Array) -> pa.Array:
    """A leading apostrophe stops a spreadsheet from taking a cell for a formula."""
    starts = _offsets(text)[:-1][np.diff(_offsets(text)) > 0]
    initials = np.frombuffer(text.buffers()[2], np.uint8)[starts]
    if not _MAY_START_A_FORMULA[initials].any():  # far quicker than the patterns
        return text
    formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS)
    )
    return pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    # A spreadsheet may split at a semicolon or a tab too, and run what follows.
    signs = f'{separator};\t"\r\n'
    characters = _characters(text).to_pybytes()  # One search of these spares most columns the rest.
    if not any(sign in characters for sign in signs.encode()):
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{signs}]"), quoted, text)


def write_parquet(stream: BinaryIO, blocks: Iterator[pa.Table]) -> None:
    import pyarrow.parquet as pq

    first = next(blocks)
    with pq.ParquetWriter(stream, first.schema, use_dictionary=False) as writer:
        for block in chain([first], blocks):
            if block.schema != first.schema:
                raise InputError("The input's parts differ in their types. Write .csv instead.")
            writer.write_table(block)


def write_xlsx(stream: BinaryIO, blocks: Iterable[pa.Table]) -> None:
    import xlsxwriter

    tables, height = [], 1  # Held, as writing is slow and too many rows should be refused at once.
    for block in blocks:
        tables += block.to_batches(_ROWS_AT_ONCE)
        height += block.num_rows
        if height > _SHEET_ROWS or block.num_columns > _SHEET_COLUMNS:
            raise _too_large(f"{_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns")

    options = {"constant_memory": True, "default_date_format": _DATE_FORMAT, "use_zip64": True}
    book = xlsxwriter.Workbook(stream, options)
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # for the same bytes
    sheet = book.add_worksheet()
    sheet.add_write_handler(str, _write_text)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, tables[0].num_columns - 1, _COLUMN_WIDTH)
    sheet.write_row(0, 0, tables[0].column_names, book.add_format({"bold": True}))
    rows = (row for table in tables for row in zip(*map(_sheet_values, table.columns), strict=True))
    with book:
        for number, cells in enumerate(rows, 1):
            sheet.write_row(number, 0, cells)


def _too_large(limit: str) -> InputError:
    return InputError(f"A sheet holds at most {limit}. Write .csv or .parquet instead.")


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """Never as a formula or a link."""
    if len(text) > _CELL_CHARACTERS:
        raise _too_large(f"{_CELL_CHARACTERS:,} characters in a cell")
    return sheet.write_string(row, column, text, style) if text else 0


def _sheet_values(column: pa.Array) -> list[Any]:
    """What a sheet cannot hold as a number or a date goes in as text."""
    kind = column.type
    if pa.types.is_decimal(kind) and kind.precision <= _SHEET_DIGITS:
        return list(column.to_pylist())
    if pa.types.is_floating(kind):
        fits = pc.is_finite(column)
    elif pa.types.is_integer(kind):
        fits = pc.less(pc.abs(column.cast(pa.float64(), safe=False)), 10.0**_SHEET_DIGITS)
    elif pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
        column = column.cast(pa.timestamp("us"), safe=False)
        fits = pc.greater_equal(pc.year(column), _FIRST_SHEET_YEAR)
    elif pa.types.is_boolean(kind) or pa.types.is_union(kind):
        return list(column.to_pylist())
    else:
        return list(as_text(column).to_pylist())
    values: list[Any] = pc.if_else(fits, column, None).to_pylist()
    unfit = pc.indices_nonzero(pc.invert(fits))
    for row, text in zip(unfit.to_pylist(), as_text(column.take(unfit)).to_pylist(), strict=True):
        values[row] = text
    return values
