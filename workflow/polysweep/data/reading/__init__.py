"""Read x, t and sigma from delimited text, xlsx or Parquet, in bounded memory."""

from polysweep.data.reading.records import Chunk, Reading
from polysweep.data.reading.rows import chunks, lines_of, numbered_chunks, parse_x, read_x, scan
from polysweep.study.read_options import ReadOptions

__all__ = [
    "Chunk",
    "ReadOptions",
    "Reading",
    "chunks",
    "lines_of",
    "numbered_chunks",
    "parse_x",
    "read_x",
    "scan",
]
