"""xlsx workbooks, through calamine."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from xml.parsers import expat

from python_calamine import CalamineSheet, CalamineWorkbook

from polysweep.data.reading.layout import SAMPLE_ROWS, NoTableError, find_layout, gather
from polysweep.data.reading.records import Batch, Row, Table
from polysweep.data.reading.spelling import is_value
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

MAX_UNPACKED_BYTES = 2**28
MAX_SHEET_CELLS = 10**7


def open_workbook(path: Path, options: ReadOptions) -> Table:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("this archive is not an xlsx workbook. Unpack it, or save it as xlsx.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("the workbook unpacks to over the limit of 256 MiB. Save it as CSV.")
        for name in archive.namelist():
            if name.endswith(".xml"):
                _check_extent(archive, name)
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)

    def table(name: str) -> Table:
        return _table(workbook.get_sheet_by_name(name, load_merged_cells=False), options)

    names = workbook.sheet_names
    if options.sheet is not None:
        found = [name for name in names if name.casefold() == options.sheet.casefold()]
        found = found or [name for n, name in enumerate(names, 1) if str(n) == options.sheet]
        problem = f"there is no sheet {options.sheet!r}"
    else:
        filled = {}
        for name in names:
            with suppress(NoTableError):
                filled[name] = sum(sum(map(is_value, row)) > 1 for row in table(name).sample)
        if not filled:
            raise NoTableError
        # A stray number or date among notes does not make a table.
        found = names = [name for name, rows in filled.items() if rows > 1] or list(filled)
        problem = "more than one sheet holds a table"
    if len(found) != 1:
        raise InputError(f"{problem}. Choose with --sheet from {', '.join(map(repr, names))}.")
    return table(found[0])


def _check_extent(archive: zipfile.ZipFile, member: str) -> None:
    """calamine allocates the whole rectangle around a sheet's values, and aborts if it cannot."""
    row = column = height = width = 0

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, height, width
        tag = tag.rpartition(":")[2]
        if tag == "row":
            row, column = int(attributes.get("r", row + 1)), 0
        elif tag == "c" and "r" in attributes:
            letters = attributes["r"].rstrip("0123456789")
            row, column = int(attributes["r"][len(letters) :] or row), 0
            for letter in letters[:8].upper():
                column = 26 * column + ord(letter) - ord("@")
        elif tag == "c":
            column += 1
        elif tag in ("v", "is"):
            height, width = max(height, row), max(width, column)
            if height * width > MAX_SHEET_CELLS:
                raise InputError(
                    f"a sheet spans {height:,} rows by {width:,} columns, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete far-away cells, or save the table as CSV."
                )

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit
    with archive.open(member) as stream:
        parser.ParseFile(stream)


def _table(sheet: CalamineSheet, options: ReadOptions) -> Table:
    def rows() -> Iterator[Row]:
        # iter_rows starts at the sheet's first row, but at its first filled column.
        left = sheet.start[1] if sheet.start else 0
        for line, values in enumerate(sheet.iter_rows() if sheet.start else [], 1):
            if any(cells := [_text(value) for value in values]):
                yield line, [""] * left + cells

    names, sample, first_line = find_layout(list(islice(rows(), SAMPLE_ROWS)), options)

    def batches(columns: list[int], mark: str | None) -> Iterator[Batch]:
        body = (row for row in rows() if row[0] >= first_line)
        while some := list(islice(body, 2**14)):
            yield gather(some, columns, len(names))

    return Table("xlsx", names, sample, batches, first_line, sheet=sheet.name)


def _text(value: object) -> str:
    text = str(value).strip()
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from passing for a thousand and more.
        return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")
    return text
