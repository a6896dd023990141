"""xlsx, xls and ods workbooks, through calamine."""

import datetime
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from xml.parsers import expat

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from polysweep.data.reading.layout import HEAD_ROWS, NoTableError, find_layout
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.shape import Row
from polysweep.data.reading.spelling import UNSAVED, Cell, Kind, is_value, kind
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions

MAX_UNPACKED_BYTES = 2**28
MAX_SHEET_CELLS = 10**7
TYPES = {Kind.NUMBER: pa.float64(), Kind.DATE: pa.timestamp("us"), Kind.TIME: pa.duration("us")}


class _Marks:
    """What calamine does not tell of a sheet. Rows and columns count from 1."""

    def __init__(self) -> None:
        self.hidden: list[range] = []
        self.formulas: list[tuple[int, int]] = []
        self.merged: list[tuple[range, int]] = []
        self.row = self.column = self.height = self.width = 0

    def holds_value(self) -> None:
        """calamine allocates the whole rectangle around the values, and aborts if it cannot."""
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        if self.height * self.width > MAX_SHEET_CELLS:
            raise InputError(
                f"a sheet spans {self.height:,} rows by {self.width:,} columns, over the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Delete far-away cells, or save the table as CSV."
            )


class _Survey:
    """One pass over the XML of an xlsx or ods archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.marks: dict[str, _Marks] = defaultdict(_Marks)  # by member, or by an ods sheet's name
        self.links: dict[str, str] = {}  # from an xlsx sheet's name to its id, and on to its member
        self.sheet, self.saves_text = _Marks(), False
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("the workbook unpacks to over the limit of 256 MiB. Save it as CSV.")
        for name in archive.namelist():
            if name.endswith((".xml", "workbook.xml.rels")):
                self.sheet = self.marks[f"/{PurePosixPath(name).name}"] = _Marks()
                parser = expat.ParserCreate()
                parser.StartElementHandler = self._ods if name == "content.xml" else self._xlsx
                with archive.open(name) as stream:
                    parser.ParseFile(stream)

    def of(self, name: str) -> _Marks:
        return self.marks[self.links.get(self.links.get(name, ""), name)]

    def _xlsx(self, tag: str, given: dict[str, str]) -> None:
        sheet, tag = self.sheet, tag.rpartition(":")[2]
        if tag == "c":
            letters = (name := given.get("r", "")).rstrip("0123456789")
            sheet.row = int(name[len(letters) :] or sheet.row)
            sheet.column = 0 if letters else sheet.column + 1
            for letter in letters[:8].upper():
                sheet.column = 26 * sheet.column + ord(letter) - ord("@")
            self.saves_text = given.get("t") in ("str", "e")
        elif tag in ("v", "is", "f"):
            sheet.holds_value()
            if tag == "f" and not self.saves_text and sheet.row:
                sheet.formulas.append((sheet.row, sheet.column))
        elif tag == "row":
            sheet.row, sheet.column = int(given.get("r", sheet.row + 1)), 0
            if given.get("hidden") in ("1", "true"):
                sheet.hidden.append(range(sheet.row, sheet.row + 1))
        elif tag == "sheet" and "name" in given:
            self.links[given["name"]] = "/" + given.get("r:id", "")
        elif tag == "Relationship":
            self.links["/" + given["Id"]] = "/" + PurePosixPath(given["Target"]).name

    def _ods(self, tag: str, given: dict[str, str]) -> None:
        sheet, first = self.sheet, self.sheet.row + 1
        if tag == "table:table":
            self.sheet = self.marks[given["table:name"]]
        elif tag == "table:table-row":
            sheet.row, sheet.column = sheet.row + int(given.get("table:number-rows-repeated", 1)), 0
            if given.get("table:visibility", "visible") != "visible":
                sheet.hidden.append(range(first, sheet.row + 1))
        elif tag.endswith("table-cell"):
            sheet.column += int(given.get("table:number-columns-repeated", 1))
            if "office:value-type" in given:
                sheet.holds_value()
            if spanned := given.get("table:number-rows-spanned"):
                sheet.merged.append((range(sheet.row, sheet.row + int(spanned)), sheet.column))


def open_workbook(path: Path, options: ReadOptions, lines: range) -> Table:
    form, survey = "xls", None
    if zipfile.is_zipfile(path) or path.read_bytes()[:2] == b"PK":
        with zipfile.ZipFile(path) as archive:
            form = "xlsx" if "xl/workbook.xml" in archive.namelist() else "ods"
            if form == "ods" and "content.xml" not in archive.namelist():
                raise InputError("this archive is not a workbook. Unpack it, or save it as xlsx.")
            survey = _Survey(archive)
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)

    def table(name: str) -> Table:
        marks = survey.of(name) if survey else _Marks()
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=form != "ods")
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if form != "ods" else []:
            marks.merged.append((range(top + 1, bottom + 2), left + 1))
        grid = sheet.to_python(skip_empty_area=False) if sheet.start else []
        return replace(_table(list(grid), marks, options, lines), format=form, sheet=name)

    names = workbook.sheet_names
    if options.sheet is not None:
        found = [name for name in names if name.casefold() == options.sheet.casefold()]
        found = found or [name for n, name in enumerate(names, 1) if str(n) == options.sheet]
        if len(found) == 1:
            return table(found[0])
        problem = f"there is no sheet {options.sheet!r}"
    else:
        tables, ranks = {}, {}
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                with suppress(NoTableError):
                    tables = {sheet.name: (latest := table(sheet.name))}
                    # A stray number or date among notes does not make a table.
                    is_table = sum(sum(map(is_value, row)) > 1 for row in latest.sample) > 1
                    ranks[sheet.name] = (is_table, sheet.visible == SheetVisibleEnum.Visible)
        if not ranks:
            raise NoTableError(options)
        names = [name for name in ranks if ranks[name] == max(ranks.values())]
        if len(names) == 1:
            return tables.get(names[0]) or table(names[0])
        problem = "more than one sheet holds a table"
    raise InputError(f"{problem}. Choose with --sheet from {', '.join(map(repr, names))}.")


def _table(grid: list[list[Any]], marks: _Marks, options: ReadOptions, lines: range) -> Table:
    if marks.formulas:  # calamine leaves out those that have no value.
        width = max(marks.width, *map(len, grid[:1]), 0)
        grid += [[] for _ in range(marks.height - len(grid))]
        for cells in grid:
            cells += [""] * (width - len(cells))
    for row, column in marks.formulas:
        if grid[row - 1][column - 1] == "":
            grid[row - 1][column - 1] = UNSAVED
    filled = []
    for span, column in marks.merged:
        for row in range(span.start + 1, min(span.stop, len(grid) + 1)):
            if column <= len(grid[0]) and any(cell != "" for cell in grid[row - 1]):
                grid[row - 1][column - 1] = grid[span.start - 1][column - 1]
                filled.append(row)
    rows: list[Row] = []
    for line, cells in enumerate(grid, 1):
        cells[:] = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
        if cells.count("") < len(cells) and line < lines.stop:
            rows.append((line, cells))
    above = [row for row in rows if row[0] < lines.start]
    layout = find_layout(rows[: len(above) + HEAD_ROWS], options, lines, aligned=False)
    body = [row for row in rows if row[0] >= layout.first_line]

    def batches(columns: dict[int, str | None]) -> Iterator[Batch]:
        arrays = {at: _column([cells[at] for _, cells in body], table.kinds[at]) for at in columns}
        numbers = np.array([line for line, _ in body])
        yield Batch(numbers, arrays, len(grid), lambda index: body[index][1], layout.shape.width)

    hidden = [
        row for span in marks.hidden for row in range(span.start, min(span.stop, len(grid) + 1))
    ]
    notable = {
        "hidden in the sheet": np.array(hidden),
        "filled from a merged cell": np.array(filled),
    }
    table = Table.laid_out("", layout, batches, notable=notable)
    return table


def _column(cells: Sequence[Cell], wanted: Kind) -> pa.Array:
    """For each cell, its `value` if it is of the column's kind, and else its `text`."""
    values, texts = [], []
    for cell in cells:
        typed = not isinstance(cell, str) and kind(cell) == wanted and wanted in TYPES
        if typed and type(cell) is datetime.date:
            cell = datetime.datetime.combine(cell, datetime.time())
        elif typed and isinstance(cell, datetime.time):
            cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
        values.append(cell if typed else None)
        text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
        texts.append(None if typed else text or None)
    parts = [pa.array(values, TYPES.get(wanted, pa.float64())), pa.array(texts, pa.string())]
    return pa.StructArray.from_arrays(parts, ["value", "text"])
