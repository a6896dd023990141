"""Many curves in one file: each row's group, and what became of each group's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from polysweep.data.reading.cells import as_text
from polysweep.data.reading.records import Chunk, Codes, Group
from polysweep.data.reading.sentinels import is_code

NO_GROUP = -1


class Groups:
    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = pa.array(names, pa.string())
        self.faults: dict[int, str] = {}
        self.counts = np.zeros((2, 0), np.int64)  # of all rows, and of those used
        # For x and for t: the greatest of the values, of their opposites, and of those below 0.
        self.ends = np.zeros((2, 3, 0))

    def codes(self, ids: pa.Array) -> Codes:
        """Groups are numbered as they first appear."""
        import pyarrow.compute as pc

        if not pa.types.is_dictionary(ids.type):  # so that each id is spelt only once
            ids = (as_text(ids) if pa.types.is_struct(ids.type) else ids).dictionary_encode()
        spelt = as_text(ids.dictionary)
        present = spelt.take(ids.indices.unique()).drop_null()
        self.names = pa.concat_arrays([self.names, present]).unique()
        return np.asarray(pc.index_in(spelt, self.names).take(ids.indices).fill_null(NO_GROUP))

    def count(self, rows: Chunk, used: Chunk) -> None:
        assert rows.groups is not None and used.groups is not None
        size, groups = len(self.names), used.groups.astype(np.intp)
        new = size - self.counts.shape[1]
        self.counts = np.pad(self.counts, [(0, 0), (0, new)])
        self.ends = np.pad(self.ends, [(0, 0), (0, 0), (0, new)], constant_values=-np.inf)
        self.counts[0] += np.bincount(rows.groups - NO_GROUP, minlength=size + 1)[1:]
        self.counts[1] += np.bincount(groups, minlength=size)
        for (highest, lowest, negative), values in zip(self.ends, used[:2], strict=True):
            np.maximum.at(highest, groups, values)
            np.maximum.at(lowest, groups, -values)
            np.maximum.at(negative, groups, np.where(values < 0, values, -np.inf))

    def suspects(self, index: int) -> list[int]:
        """The groups whose x (0) or t (1) may hold a sentinel. The others need no search."""
        highest, lowest, negative = self.ends[index] * [[1], [-1], [1]]
        suspect = is_code(highest) | is_code(lowest) | ((lowest == negative) & (highest > 0))
        return [int(code) for code in np.flatnonzero(suspect & (self.counts[1] > 0))]

    def records(self) -> list[Group]:
        counts = enumerate(zip(self.names.to_pylist(), *self.counts.tolist(), strict=True))
        return [Group(name, used, n - used, self.faults.get(at)) for at, (name, n, used) in counts]
