"""Delimited text: pyarrow parses regular blocks of lines, and `csv` the irregular ones."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from polysweep.data.formats import signature
from polysweep.data.reading.layout import COMMENT, SAMPLE_ROWS, NoTableError, find_layout, gather
from polysweep.data.reading.records import Batch, ReadOptions, Row, Table
from polysweep.data.reading.spelling import MISSING, is_date, is_value
from polysweep.errors import InputError

MAX_LINE_BYTES = 2**20
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def open_text(path: Path, options: ReadOptions) -> Table:
    compression = "gzip" if signature(path).startswith(b"\x1f\x8b") else None
    with pa.input_stream(path.open("rb"), compression) as stream:
        opening = stream.read(2**16)
    while len(opening) > 2**15 and opening[-1] > 127:  # Do not end inside a character.
        opening = opening[:-4]
    match = charset_normalizer.from_bytes(opening, threshold=1, cp_isolation=ENCODINGS).best()
    if match is None:
        raise NoTableError

    def blocks() -> Iterator[bytes]:
        with pa.input_stream(path.open("rb"), compression) as stream:
            yield from _blocks(pa.transcoding_input_stream(stream, match.encoding, "utf-8"))

    lines = b"".join(islice(blocks(), 2)).splitlines()
    is_comment = re.compile(COMMENT.encode()).match
    filled = (n for n, line in enumerate(lines) if line.strip(b" \t,;") and not is_comment(line))
    lines = lines[: next(islice(filled, SAMPLE_ROWS, None), None)]
    separator = _separator([line for line in lines if not is_comment(line)])
    rows = list(_rows(_tidied(b"\n".join(lines), separator), separator, 1, strict=False))
    names, sample, first_line = find_layout(rows, options, separator)

    def batches(columns: list[int], floats: bool) -> Iterator[Batch]:
        parse = partial(_parse, separator=separator, width=len(names), columns=columns)
        pending: deque[Future[tuple[bytes, Batch | None]]] = deque()
        line = first_line
        with ThreadPoolExecutor(workers := min(pa.cpu_count(), 8)) as pool:
            for block in chain(_from_line(blocks(), first_line), [b""]):
                if block:
                    pending.append(pool.submit(parse, block, floats=floats))
                while len(pending) > (2 * workers if block else 0):
                    text, batch = pending.popleft().result()
                    if batch is None:
                        rows = _rows(text, separator, line)
                        yield gather(rows, columns, len(names), separator == " ")
                        line += len(text.splitlines())
                    else:
                        yield _without_empty_rows(batch, text, separator, line)
                        line += len(batch.lines)

    return Table("text", names, sample, batches, first_line, SEPARATORS[separator])


def _blocks(stream: pa.NativeFile) -> Iterator[bytes]:
    """Whole lines, a megabyte or so at a time."""
    rest = stream.read(3).removeprefix(b"\xef\xbb\xbf")
    while more := stream.read(MAX_LINE_BYTES):
        block = rest + more
        if len(block) > MAX_LINE_BYTES and not re.compile(b"[\r\n]").search(
            block, 0, MAX_LINE_BYTES + 1
        ):
            raise InputError("a line is longer than the limit of 1 MiB. Put each row on a line.")
        end = block.rfind(b"\n") + 1
        end = block.rfind(b"\r", end, -1) + 1 or end
        if len(more) < MAX_LINE_BYTES:
            end = 0 if len(block) <= MAX_LINE_BYTES else end
        if b'"' in block and block.count(b'"', 0, end) % 2:  # Keep a quoted line break whole.
            start = end
            for _ in range(100):
                start = block.rfind(b"\n", 0, max(start - 1, 0)) + 1
                if start and end - start < 2**16 and block.count(b'"', start, end) % 2:
                    end = start
                    break
        rest = block[end:]
        if end:
            yield block[:end]
    if rest:
        yield rest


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
    lines = [line for line in lines if line.strip(b" \t,;")][-60:]
    if lines and all(is_date(line.decode(errors="replace").strip()) for line in lines[1:] or lines):
        return "\t"  # One column, whose spaces and commas belong to its dates.
    text = b"\n".join(lines)
    splits = {
        mark: [cells for _, cells in _rows(_tidied(text, mark), mark, 1, strict=False)]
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
            if mark in shares and 2 * len(shares[mark]) >= max(map(len, shares.values())):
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
    is_comment = re.compile(COMMENT).match
    lines = io.StringIO(block.decode(errors="replace"), newline=None)
    reader = csv.reader(
        (line.replace('"', "") if is_comment(line) else line for line in lines),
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
    block: bytes, separator: str, width: int, columns: list[int], floats: bool
) -> tuple[bytes, Batch | None]:
    """The tidied block, and its columns if each of its lines is one row of the usual width."""
    block = _tidied(block, separator)
    if any(mark in block for mark in b"#%/"):
        block = re.sub(f"\n{COMMENT}[^\r\n]*".encode(), b"\n", b"\n" + block)[1:]
        if b"\r" in block and re.search(f"\r{COMMENT}".encode(), block):
            return block, None
    names = [str(column) for column in range(width)]
    wanted = [names[column] for column in columns]
    for kind in [pa.float64()] * floats + [pa.string()]:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, kind),
                    include_columns=wanted,
                    null_values=MISSING,
                    strings_can_be_null=True,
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
