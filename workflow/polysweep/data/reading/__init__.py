"""Read x, t and sigma from delimited text, workbooks or Parquet, in bounded memory.

text, workbook, parquet       open a file as a `Table`
shape, layout, extent         find where the table starts, and where it ends
columns, cells, dates         choose columns, and turn their cells into numbers
stream, curves, checking      join those, and account for every row
rows, passing, sampling       are the ways in
"""

from polysweep.data.reading.passing import Column, Passed, open_column, parse_x
from polysweep.data.reading.records import Chunk, Group, Reading
from polysweep.data.reading.rows import chunks, numbered_chunks, scan
from polysweep.data.reading.sampling import Sampled, other_columns
from polysweep.study.read_options import ReadOptions

__all__ = ["Chunk", "Column", "Group", "Passed", "ReadOptions", "Reading", "Sampled"]
__all__ += ["chunks", "numbered_chunks", "open_column", "other_columns", "parse_x", "scan"]
