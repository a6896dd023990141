"""Read x, t and sigma from delimited text, xlsx or Parquet, in bounded memory."""

from polysweep.data.reading.records import Reading
from polysweep.data.reading.rows import chunks, parse_x, read_x, scan
from polysweep.study.read_options import ReadOptions

__all__ = ["ReadOptions", "Reading", "chunks", "parse_x", "read_x", "scan"]
