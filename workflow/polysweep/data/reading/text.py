"""Delimited text: pyarrow parses regular blocks of lines, and `csv` the irregular ones."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from polysweep.data.reading.layout import COMMENT, SAMPLE_ROWS, NoTableError, find_layout, gather
from polysweep.data.reading.records import Batch, Row, Table
from polysweep.data.reading.spelling import MISSING, is_date, is_value
from polysweep.errors import InputError
from polysweep.study.formats import signature
from polysweep.study.read_options import ReadOptions
from polysweep.threads import in_parallel

MAX_LINE_BYTES = 2**20
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def open_text(path: Path, options: ReadOptions) -> Table:
    compression = "gzip" if signature(path).startswith(b"\x1f\x8b") else None
    with pa.input_stream(pa.OSFile(bytes(path)), compression) as stream:
        opening = stream.read(2**16)
    while len(opening) > 2**15 and opening[-1] > 127:  # Do not end inside a character.
        opening = opening[:-4]
    # Columns of digits mislead the scoring of prose, so it gets just one character to look at.
    match = charset_normalizer.from_bytes(
        opening, steps=1, chunk_size=1, threshold=1, cp_isolation=ENCODINGS
    ).best()
    if match is None:
        raise NoTableError

    def blocks() -> Iterator[bytes]:
        with pa.input_stream(pa.OSFile(bytes(path)), compression) as stream:
            yield from _blocks(pa.transcoding_input_stream(stream, match.encoding, "utf-8"))

    lines = b"".join(islice(blocks(), 2)).splitlines()
    is_comment = re.compile(COMMENT.pattern.encode()).match
    filled = (n for n, line in enumerate(lines) if line.strip(b" \t,;") and not is_comment(line))
    lines = lines[: next(islice(filled, SAMPLE_ROWS, None), None)]
    separator = _separator([line for line in lines if not is_comment(line)])
    rows = list(_rows(_tidied(b"\n".join(lines), separator), separator, 1, strict=False))
    names, sample, first_line = find_layout(rows, options, separator)

    def batches(columns: list[int], mark: str | None) -> Iterator[Batch]:
        parse = partial(_parse, separator=separator, width=len(names), columns=columns, mark=mark)
        line = first_line
        for text, batch in in_parallel(parse, _from_line(blocks(), first_line)):
            if batch is None:
                yield gather(_rows(text, separator, line), columns, len(names), separator == " ")
                line += len(text.splitlines())
            else:
                yield _without_empty_rows(batch, text, separator, line)
                line += len(batch.lines)

    return Table("text", names, sample, batches, first_line, SEPARATORS[separator])


def _blocks(stream: pa.NativeFile) -> Iterator[bytes]:
    """Whole lines, a megabyte or so at a time."""
    rest = stream.read(3).removeprefix(b"\xef\xbb\xbf")
    while more := stream.read(MAX_LINE_BYTES):
        unfinished = len(rest) - max(rest.rfind(b"\n"), rest.rfind(b"\r")) - 1
        room = MAX_LINE_BYTES - unfinished
        if len(more) > room and not re.compile(b"[\r\n]").search(more, 0, room + 1):
            raise InputError("a line is longer than the limit of 1 MiB. Put each row on a line.")
        end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
        end = end or len(more)  # The file's last line.
        if b'"' in more and (rest.count(b'"') + more.count(b'"', 0, end)) % 2:
            end = _before_open_quote(more, end)
        yield rest + memoryview(more)[:end]
        rest = more[end:]
    if rest:
        yield rest


def _before_open_quote(text: bytes, end: int) -> int:
    """Where to end a block so that a cell with line breaks in it stays whole."""
    start = end
    while (start := text.rfind(b"\n", max(end - 2**14, 0), max(start - 1, 0)) + 1) > 0:
        if text.count(b'"', start, end) % 2:
            return start
    return end


def _from_line(blocks: Iterator[bytes], first_line: int) -> Iterator[bytes]:
    skip = first_line - 1
    for block in blocks:
        if skip:
            lines = block.splitlines(keepends=True)
            block, skip = b"".join(lines[skip:]), max(skip - len(lines), 0)
        if block:
            yield block


def _separator(lines: list[bytes]) -> str:
    """The separator that best splits the lines into values."""
    lines = [line for line in lines if line.strip(b" \t,;")]
    if lines and all(is_date(line.decode(errors="replace").strip()) for line in lines[1:] or lines):
        return "\t"  # One column, whose spaces and commas belong to its dates.
    text = b"\n".join(lines)
    splits = {
        mark: [cells for _, cells in _rows(_tidied(text, mark), mark, 1, strict=False)][-60:]
        for mark in SEPARATORS
        if mark == " " or mark.encode() in text
    }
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
    raise NoTableError


def _tidied(block: bytes, separator: str) -> bytes:
    """Aligned columns with one space between them, and no remarks after them."""
    if separator != " ":
        return block
    codes = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
    codes = codes[np.r_[True, (codes[1:] != 32) | (codes[:-1] > 32)]]
    codes = codes[np.r_[(codes[:-1] != 32) | (codes[1:] > 32), True]]
    block = codes[1:-1].tobytes()
    return re.sub(rb" #(?<=\d #)(?!N/A)[^\r\n]*", b"", block) if b"#" in block else block


def _rows(block: bytes, separator: str, first_line: int, strict: bool = True) -> Iterator[Row]:
    """The rows that are not empty. Strictness keeps an open quote from swallowing later rows."""
    lines = io.StringIO(block.decode(errors="replace"), newline=None)
    reader = csv.reader(
        (line.replace('"', "") if COMMENT.match(line) else line for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )
    line = first_line
    try:
        for cells in reader:
            if any(cells := [cell.strip(" \t\n\u00a0\x1a") for cell in cells]):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        if strict:
            raise InputError(f"line {line} is malformed ({error}). Check its quotes.") from error


def _parse(
    block: bytes, separator: str, width: int, columns: list[int], mark: str | None
) -> tuple[bytes, Batch | None]:
    """The tidied block, and its columns if each of its lines is one row of the usual width."""
    block = _tidied(block, separator)
    if any(sign in block for sign in b"#%/"):
        block = re.sub(f"\n{COMMENT.pattern}[^\r\n]*".encode(), b"\n", b"\n" + block)[1:]
        if b"\r" in block and re.search(f"\r{COMMENT.pattern}".encode(), block):
            return block, None
    names = [str(column) for column in range(width)]
    wanted = [names[column] for column in columns]
    # Arrow's own copy: its threads let go of Python's bytes late, which aborts an exiting process.
    copy = pa.allocate_buffer(len(block))
    memoryview(copy).cast("B")[:] = block
    for kind in [pa.float64()] * bool(mark) + [pa.string()]:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                copy,
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, kind),
                    include_columns=wanted,
                    null_values=MISSING,
                    strings_can_be_null=True,
                    decimal_point=mark or ".",
                ),
            )
            if b'"' in block and len(table) != len(block.splitlines()):
                break
            arrays = [column.chunk(0) for column in table.combine_chunks().columns]
            return block, Batch(np.arange(len(table)), arrays)
    return block, None


def _without_empty_rows(batch: Batch, block: bytes, separator: str, first_line: int) -> Batch:
    if all(column.null_count for column in batch.columns):
        lines, filler = block.splitlines(), f' \t"{separator}'.encode()
        keep = ~np.all([column.is_null() for column in batch.columns], axis=0)
        keep[~keep] = [bool(lines[row].strip(filler)) for row in np.flatnonzero(~keep).tolist()]
        batch = Batch(batch.lines[keep], [column.filter(keep) for column in batch.columns])
    return Batch(batch.lines + first_line, batch.columns)
