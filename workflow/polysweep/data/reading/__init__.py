"""Read x, t and sigma from delimited text, xlsx or Parquet, in bounded memory."""

from polysweep.data.reading.records import Reading, ReadOptions
from polysweep.data.reading.rows import chunks, parse_x, read_x, scan

__all__ = ["ReadOptions", "Reading", "chunks", "parse_x", "read_x", "scan"]
