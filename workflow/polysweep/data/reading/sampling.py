"""Some rows of a single curve, with the other columns that could sort them into groups."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array
from polysweep.data.reading.curves import Curves
from polysweep.data.reading.groups import Groups
from polysweep.data.reading.records import Codes, Reading
from polysweep.data.reading.stream import blaming

SEARCHED_CELLS, SEARCHED_COLUMNS, SAMPLED_ROWS = 2_000_000, 30, 20_000


class Sampled(NamedTuple):
    x: Array
    t: Array
    columns: dict[str, Codes]


def other_columns(path: Path, reading: Reading) -> Sampled:
    """From the start of the file. A column's values must repeat four times, on average."""
    parts, cells, random = [], 0, np.random.default_rng(0)
    with blaming(path):
        stream = Curves(path, reading.options, reading.start).stream
        names, taken = stream.table.names, [*stream.cells.kinds, *stream.table.spare]
        found = {at: Groups() for at in range(len(names))[:SEARCHED_COLUMNS] if at not in taken}
        midnight = stream.midnight()
        for block in stream.blocks(list(found)) if found else ():
            x, t = block.values[:2]
            x = midnight.unwrapped(x) if midnight else x
            rows = np.sort(random.permutation(np.flatnonzero(np.isfinite(x + t)))[:SAMPLED_ROWS])
            found = {at: found[at] for at in found if _names_groups(block.columns[at].type)}
            codes = [found[at].codes(block.columns[at].take(rows)) for at in found]
            parts.append(np.array([x[rows], t[rows], *codes]))
            if (cells := cells + len(x) * len(names)) > SEARCHED_CELLS:
                break
    table = np.hstack(parts or [np.empty((2, 0))])
    x, t, *coded = table[:, np.sort(random.permutation(table.shape[1])[:SAMPLED_ROWS])]
    columns = {
        names[at] or str(at + 1): column.astype(np.int32)
        for at, column in zip(found, coded, strict=True)
        if 2 <= len(found[at].names) <= table.shape[1] / 4
    }
    return Sampled(reading.scaled(x), t, columns)


def _names_groups(form: pa.DataType) -> bool:
    of_a_sheet = pa.types.is_struct(form) and form.get_field_index("text") == 1
    return of_a_sheet or not (pa.types.is_nested(form) or "binary" in str(form))
