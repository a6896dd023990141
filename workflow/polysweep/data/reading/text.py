"""Open delimited text, and cut it into blocks of whole lines."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import webencodings
from chardetng_py import EncodingDetector

from polysweep.data.reading.dialect import find_dialect
from polysweep.data.reading.layout import HEAD_ROWS, Layout, find_layout
from polysweep.data.reading.records import Batch, Table
from polysweep.data.reading.shape import Cells
from polysweep.errors import InputError
from polysweep.study.formats import signature
from polysweep.study.read_options import ReadOptions
from polysweep.threads import in_parallel

MAX_LINE_BYTES = 2**20
HEADER_LINES = 50  # above the lines that --rows gives, among which their header may stand


def open_text(path: Path, options: ReadOptions, lines: range) -> Table:
    def head(some: range) -> bytes:
        found = b"".join(islice(_Lines(path, some, count=False), 2)).splitlines(keepends=True)
        filled = (n for n, line in enumerate(found) if line.strip(b" \t,;\r\n")[:1] not in b"#%")
        return b"".join(found[: next(islice(filled, HEAD_ROWS, None), None)])

    dialect = find_dialect(opening := head(lines), options)
    near = max(lines.start - HEADER_LINES, 1)
    above = filter(None, [range(1, min(near, HEAD_ROWS)), range(near, lines.start)])
    pieces = [*((head(some), some.start) for some in above), (opening, lines.start)]
    rows = [row for text, first in pieces for row in dialect.rows(text, first, strict=False)]
    layout = find_layout(rows, options, lines, aligned=dialect.separator == " ")

    if dialect.separator == ",":
        _refuse_split_numbers(layout, dict(rows).get(layout.header_line, ()), opening)

    def batches(columns: dict[int, str | None]) -> Iterator[Batch]:
        parse = partial(dialect.parse, width=layout.shape.width, columns=columns)
        line, blocks = layout.first_line, _Lines(path, range(layout.first_line, lines.stop))
        for block, batch in in_parallel(lambda block: (block, parse(block)), blocks):
            if batch:
                batch = batch._replace(lines=batch.lines + line, end=line + batch.end - 1)
            batch = batch or dialect.gather(block, line, list(columns))
            line = batch.end + 1
            yield batch._replace(unfinished=block[-1:] not in b"\r\n")
        yield dialect.gather(b"", max(line, blocks.counted + 1), list(columns))

    stamps = [0] if dialect.stamped else []
    return Table.laid_out("text", layout, batches, spare=stamps, separator=dialect.separator)


def _refuse_split_numbers(layout: Layout, header: Cells, opening: bytes) -> None:
    """Rows are wider than their header if the commas in 2,5 or 1,250.5 were taken to separate."""
    needed = layout.shape.needed
    numbered_by_r = len(header) == needed - 1 and re.search(rb'[\r\n]"1",', opening)
    if not 1 < len(header) < needed or numbered_by_r:
        return
    cells = [str(cell) for row in layout.sample for cell in row]
    beyond = [str(row[needed - 1]) for row in layout.sample]
    thousands = all(re.fullmatch(r"(\d{3}(\.\d+)?)?", cell) for cell in beyond)
    if thousands or not any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in cells):
        line = next(n for n, cell in enumerate([*beyond, "?"], layout.first_line) if cell)
        raise InputError(
            f"line {line} has {layout.shape.width} cells where the header has {len(header)}. If "
            "numbers hold commas, separate the columns with semicolons. Otherwise name each column."
        )


class _Lines:
    """Blocks of the given lines. If those end, it goes on to `count` the file's."""

    def __init__(self, path: Path, lines: range, count: bool = True) -> None:
        self.path, self.skip, self.stop = path, lines.start - 1, lines.stop - 1
        self.count, self.counted = count, 0

    def __iter__(self) -> Iterator[bytes]:
        for block in _blocks(self.path):
            if self.counted < self.skip or self.stop < 2**62:
                seen, lines = self.counted, block.splitlines(keepends=True)
                block = b"".join(lines[max(self.skip - seen, 0) : max(self.stop - seen, 0)])
                self.counted += len(lines)
            if block:
                yield block
            if self.counted >= self.stop and not self.count:
                return


def _decoded(path: Path) -> Iterator[bytes]:
    """The file as UTF-8, decoded as a web browser in western Europe would decode it."""
    compression = "gzip" if signature(path).startswith(b"\x1f\x8b") else None
    with pa.input_stream(pa.OSFile(bytes(path)), compression) as stream:
        pieces = iter(partial(stream.read, MAX_LINE_BYTES), b"")
        opening, detector = next(pieces, b""), EncodingDetector()
        detector.feed(opening[: 2**16], last=False)
        encoding = detector.guess(tld=b"de", allow_utf8=True)
        yield from map(str.encode, webencodings.iter_decode(chain([opening], pieces), encoding)[0])


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, a megabyte or so at a time."""
    rest = b""
    for more in _decoded(path):
        if 0 in more:  # A logger that loses power leaves these behind.
            more = more.replace(b"\0", b"")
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
