"""Delimited text: pyarrow parses regular blocks of lines, and `csv` the irregular ones."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import webencodings
from chardetng_py import EncodingDetector

from polysweep.data.reading.layout import HEAD_ROWS, NoTableError, find_layout, row_numbers
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.spelling import MISSING, Kind, is_comment, is_value, kind
from polysweep.errors import InputError
from polysweep.study.formats import signature
from polysweep.study.read_options import ReadOptions
from polysweep.threads import in_parallel

MAX_LINE_BYTES = 2**20
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
STAMP = re.compile(rb"(?m)^(\d\d:\d\d:\d\d[.\d]*) -> ")  # A serial monitor starts each line so.
TextRow = tuple[int, list[str]]


def open_text(path: Path, options: ReadOptions, lines: range) -> Table:
    def head(some: range) -> bytes:
        found = b"".join(islice(_within(_blocks(path), some), 2)).splitlines(keepends=True)
        filled = (n for n, line in enumerate(found) if line.strip(b" \t,;\r\n")[:1] not in b"#%")
        return b"".join(found[: next(islice(filled, HEAD_ROWS, None), None)])

    opening = head(lines)
    dialect = _Dialect(_separator(STAMP.sub(b"", opening), options), bool(STAMP.search(opening)))
    near = max(lines.start - 50, 1)  # The header is at the top, or close above the lines asked for.
    above = [range(1, min(near, HEAD_ROWS)), range(near, lines.start)]
    pieces = [*((head(some), some.start) for some in above if some), (opening, lines.start)]
    rows = [row for text, first in pieces for row in dialect.rows(text, first, strict=False)]
    layout = find_layout(list(rows), options, lines, aligned=dialect.separator == " ")
    named = len(layout.header)
    if dialect.separator == "," and 1 < named < len(layout.shape.kinds) and not layout.names[-1]:  # noqa: SIM102
        if not any("." in str(cell) for row in layout.sample for cell in row):
            raise InputError(
                f"line {layout.first_line} has {layout.shape.width} cells where the header has "
                f"{named}. If they are halves of decimal commas, separate columns with semicolons."
            )

    def batches(columns: dict[int, str | None]) -> Iterator[Batch]:
        parse = partial(dialect.parse, width=layout.shape.width, columns=columns)
        line, counted = layout.first_line, [0]
        blocks = _within(_blocks(path), range(line, lines.stop), counted)
        for block, batch in in_parallel(parse, blocks):
            if batch is None:
                batch = dialect.gather(block, line, list(columns))
            else:
                batch = batch._replace(lines=batch.lines + line, end=line + batch.end - 1)
            line = batch.end + 1
            yield batch._replace(unfinished=block[-1:] not in b"\r\n")
        yield dialect.gather(b"", max(line, counted[0] + 1), list(columns))

    spare = [0] if dialect.stamped else row_numbers(layout)
    table = Table("text", layout.names, layout.kinds, layout.sample, batches, layout, spare)
    return replace(table, separator=dialect.separator)


def _decoded(path: Path) -> Iterator[bytes]:
    """The file as UTF-8, decoded as a web browser in western Europe would decode it."""
    compression = "gzip" if signature(path).startswith(b"\x1f\x8b") else None
    with pa.input_stream(pa.OSFile(bytes(path)), compression) as stream:
        detector = EncodingDetector()
        detector.feed(opening := stream.read(2**16), last=False)
        pieces = chain([opening + stream.read(2**19)], iter(partial(stream.read, 2**20), b""))
        texts, _ = webencodings.iter_decode(pieces, detector.guess(tld=b"de", allow_utf8=True))
        yield from map(str.encode, texts)


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, a megabyte or so at a time."""
    rest = b""
    for more in _decoded(path):
        more = more.replace(b"\0", b"")  # A logger that loses power leaves these behind.
        room = MAX_LINE_BYTES - (len(rest) - max(rest.rfind(b"\n"), rest.rfind(b"\r")) - 1)
        if len(more) > room and not re.compile(b"[\r\n]").search(more, 0, room + 1):
            raise InputError("a line is longer than the limit of 1 MiB. Put each row on a line.")
        end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
        if b'"' in more and (rest.count(b'"') + more.count(b'"', 0, end)) % 2:
            end = _before_open_quote(more, end)
        if end:
            yield rest + memoryview(more)[:end]
        rest = more[end:] if end else rest + more
    if rest:
        yield rest


def _before_open_quote(text: bytes, end: int) -> int:
    """Where to end a block so that a cell with line breaks in it stays whole."""
    start = end
    while (start := text.rfind(b"\n", max(end - 2**14, 0), max(start - 1, 0)) + 1) > 0:
        if text.count(b'"', start, end) % 2:
            return start
    return end


def _within(
    blocks: Iterator[bytes], lines: range, counted: list[int] | None = None
) -> Iterator[bytes]:
    """Only the given lines. `counted` receives how many there are, unless the rest are all given."""  # noqa: E501
    seen = 0
    for block in blocks:
        if seen < lines.start - 1 or lines.stop < 2**62:
            some = block.splitlines(keepends=True)
            block = b"".join(some[max(lines.start - 1 - seen, 0) : max(lines.stop - 1 - seen, 0)])
            seen += len(some)
        if block:
            yield block
        if counted:
            counted[0] = seen
        elif seen >= lines.stop:
            return


def _separator(text: bytes, options: ReadOptions) -> str:
    """The separator that best splits the lines into values."""
    splits = {}
    for mark in SEPARATORS:
        is_decimal = mark == "," and options.decimal == "comma" and b'"' not in text
        if mark in "\t " or (mark.encode() in text and not is_decimal):
            rows = [cells for _, cells in _Dialect(mark).rows(text, 1, strict=False)]
            rows = [cells for cells in rows if not is_comment(cells[0])] or rows
            splits[mark] = rows[:: len(rows) // 100 + 1]
    whole = [cells[0] for cells in splits["\t"] if not re.search(r" \d+\.\d+$", cells[0])]
    if (
        2
        * sum(
            kind(c) in (Kind.DATE, Kind.TIME, Kind.QUANTITY) and "," not in c[:4] and ":" in c
            for c in whole
        )
        > len(splits["\t"])
        and b"\t" not in text
    ):
        return "\t"  # One column, whose spaces and commas belong to its dates.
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
                return mark
        if shares:
            return max(shares, key=lambda mark: sum(shares[mark]))
    raise NoTableError(options)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    stamped: bool = False

    def _tidied(self, block: bytes) -> bytes:
        """A time stamp becomes a column. Aligned columns get one space between them."""
        if self.stamped:
            block = re.sub(
                STAMP.pattern + rb"(?![^\r\n]*\d)", b"stamp" + self.separator.encode(), block
            )
            block = STAMP.sub(rb"\1" + self.separator.encode(), block)
        if self.separator != " ":
            return block
        codes = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
        codes = codes[np.r_[True, (codes[1:] != 32) | (codes[:-1] > 32)]]
        codes = codes[np.r_[(codes[:-1] != 32) | (codes[1:] > 32), True]]
        block = codes[1:-1].tobytes()
        block = re.sub(rb"(?i) (?<=:\d\d )(?=[ap]m\b)", b"", block) if b":" in block else block
        return (
            re.sub(rb" #(?<=\d #)(?![A-Z/0]+[!?]|N/A)[^\r\n]*", b"", block)
            if b"#" in block
            else block
        )

    def rows(self, block: bytes, first: int, strict: bool = True) -> Iterator[TextRow]:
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
                raise InputError(
                    f"line {line} is malformed ({error}). Check its quotes."
                ) from error

    def gather(self, block: bytes, first: int, columns: list[int]) -> Batch:
        """Rows of any length."""
        count = len(block.splitlines())
        rows = list(self.rows(block, first, strict=count > 1))
        grid = [cells for _, cells in rows]
        arrays = {
            at: pa.array([cells[at] if at < len(cells) else "" for cells in grid], pa.string())
            for at in columns
        }
        lines = np.array([line for line, _ in rows], np.int64)
        widths = np.array([len(cells) for cells in grid], np.int64)
        return Batch(lines, arrays, first + count - 1, grid.__getitem__, widths)

    def parse(
        self, block: bytes, width: int, columns: dict[int, str | None]
    ) -> tuple[bytes, Batch | None]:
        """The block, and its columns if each of its lines is one row of the usual width."""
        text = self._tidied(block)
        if b"#" in text and b'"' not in text:  # Comments that cannot be rows would slow the rest.
            text = (
                re.sub(rb"\n# [^\r\n,;|\t]*(?=[\r\n])", b"\n", text)
                if self.separator != " "
                else text
            )
        names = [str(at) for at in range(max(width, max(columns) + 1))]
        # Arrow's own copy: its threads let go of Python's bytes late, which aborts an exiting process.  # noqa: E501
        copy = pa.allocate_buffer(len(text))
        memoryview(copy).cast("B")[:] = text
        for marks in (columns, dict.fromkeys(columns))[not any(columns.values()) :]:
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    copy,
                    pyarrow.csv.ReadOptions(
                        use_threads=False, block_size=len(text) + 1, column_names=names
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                    pyarrow.csv.ConvertOptions(
                        column_types={
                            str(at): "float64" if marks[at] else "string" for at in marks
                        },
                        include_columns=[str(at) for at in columns],
                        null_values=MISSING,
                        decimal_point=next(filter(None, marks.values()), "."),
                    ),
                )
                spaced = b'"' in text and f'{self.separator} "'.encode() in text
                if spaced or (b'"' in text and len(table) != len(block.splitlines())):
                    break
                arrays = [column.chunk(0) for column in table.combine_chunks().columns]
                return block, self._without_empty_rows(
                    block, dict(zip(columns, arrays, strict=True)), text, len(names)
                )
        return block, None

    def _without_empty_rows(
        self, block: bytes, columns: dict[int, pa.Array], text: bytes, width: int
    ) -> Batch:
        split, first = cache(block.splitlines), next(iter(columns.values()))
        rows = np.arange(len(first))
        if pa.types.is_string(first.type):
            import pyarrow.compute as pc

            empty = pc.equal(pc.utf8_trim_whitespace(first), "")
        else:
            empty = first.is_null() if first.null_count else None
        if empty is not None and empty.true_count:
            lines, filler = text.splitlines(), f' \t\x1a"{self.separator}'.encode()
            gone = [at for at in np.flatnonzero(empty).tolist() if not lines[at].strip(filler)]
            rows = np.delete(rows, gone)
            columns = {at: column.take(rows) for at, column in columns.items()}

        def cells(index: int) -> list[str]:
            return next(self.rows(split()[rows[index]], 0, strict=False), (0, [""]))[1]

        return Batch(rows, columns, len(first), cells, width)
