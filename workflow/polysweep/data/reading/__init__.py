"""Read x, t and sigma from delimited text, xlsx or Parquet, in bounded memory."""

from contextlib import suppress

import pyarrow as pa

from polysweep.data.reading.records import Reading, ReadOptions
from polysweep.data.reading.rows import chunks, parse_x, read_x, scan

__all__ = ["ReadOptions", "Reading", "chunks", "parse_x", "read_x", "scan"]

# pyarrow looks for pandas once, and that look fails when sys.modules["pandas"] is None.
with suppress(AttributeError):
    pa.array([])
