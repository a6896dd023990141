"""Read x, t and sigma from delimited text, workbooks or Parquet, in bounded memory.

text, workbook and parquet open a `Table`; layout finds where it starts and extent where it ends;
columns chooses from it and cells converts; stream joins those; rows and passing are the way in.
"""

from polysweep.data.reading.passing import (
    Column,
    Passed,
    Sampled,
    open_column,
    other_columns,
    parse_x,
    read_x,
)
from polysweep.data.reading.records import Chunk, Group, Reading
from polysweep.data.reading.rows import chunks, lines_of, numbered_chunks, scan
from polysweep.study.read_options import ReadOptions

__all__ = [
    "Chunk",
    "Column",
    "Group",
    "Passed",
    "ReadOptions",
    "Reading",
    "Sampled",
    "chunks",
    "lines_of",
    "numbered_chunks",
    "open_column",
    "other_columns",
    "parse_x",
    "read_x",
    "scan",
]
