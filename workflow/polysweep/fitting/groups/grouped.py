"""Rows put in order of their group, so that each group is a stretch of the same columns."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Indices
from polysweep.fitting.solve.kernels.lanes import kernel
from polysweep.fitting.solve.rows import Piece
from polysweep.threads import in_parallel

ROWS_A_TASK = 1 << 15


@kernel
def order_by(codes: Indices, count: int) -> tuple[Indices, Indices]:
    """The rows of group 0, then of group 1 and so on, each in the order given; and where each
    group starts, and the last one stops. A row whose code is -1 is left out."""
    starts = np.zeros(count + 2, np.int64)
    for code in codes:
        starts[code + 2] += code >= 0
    for code in range(count):
        starts[code + 2] += starts[code + 1]
    order = np.empty(starts[-1], np.int64)
    for row in range(codes.size):
        if codes[row] >= 0:
            order[starts[codes[row] + 1]] = row
            starts[codes[row] + 1] += 1
    return order, starts[:-1]


class Grouped(NamedTuple):
    """Group g has the rows from starts[g] up to starts[g + 1]."""

    rows: Piece
    starts: Indices

    def share_out(self, work: Callable[[slice, Indices], None]) -> None:
        """Call `work` on threads, each time with some of the groups and their starts."""
        marks = np.arange(0, self.starts[-1] + 1, ROWS_A_TASK)
        cuts = np.union1d(self.starts.searchsorted(marks), [self.starts.size - 1]).tolist()
        tasks = ((slice(a, b), self.starts[a : b + 1]) for a, b in pairwise(cuts))
        list(in_parallel(lambda task: work(*task), tasks))
