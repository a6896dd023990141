"""Many curves in one file: each row's group, and what became of each group's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from polysweep.arrays import Array, Mask
from polysweep.data.reading.records import Codes, Group
from polysweep.data.reading.sentinels import is_code
from polysweep.data.reading.stream import as_text

NO_GROUP = -1


class Groups:
    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = pa.array(names, pa.string())
        self.faults: dict[int, str] = {}
        self.counts = np.zeros((2, 0), np.int64)  # used and dropped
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
        codes = pc.index_in(spelt, self.names).take(ids.indices).fill_null(NO_GROUP)
        return np.asarray(codes.to_numpy())

    def count(self, codes: Codes, used: Mask, x: Array, t: Array) -> None:
        size = len(self.names)
        new = size - self.counts.shape[1]
        self.counts = np.pad(self.counts, [(0, 0), (0, new)])
        self.ends = np.pad(self.ends, [(0, 0), (0, 0), (0, new)], constant_values=-np.inf)
        self.counts[1] += np.bincount(codes[~used & (codes != NO_GROUP)], minlength=size)
        groups = codes[used].astype(np.intp)
        self.counts[0] += np.bincount(groups, minlength=size)
        for ends, values in zip(self.ends, (x[used], t[used]), strict=True):
            for end, signed in zip(
                ends, (values, -values, np.where(values < 0, values, -np.inf)), strict=True
            ):
                np.maximum.at(end, groups, signed)

    def suspects(self, index: int) -> Mask:
        """The groups whose x (0) or t (1) may hold a sentinel, which spares searching the others."""  # noqa: E501
        highest, lowest, highest_negative = self.ends[index] * [[1], [-1], [1]]
        lone_negative = (lowest == highest_negative) & (-lowest > 0) & (highest > 0)
        return np.asarray(
            (is_code(highest) | is_code(lowest) | lone_negative) & (self.counts[0] > 0)
        )

    def records(self) -> list[Group]:
        rows = zip(self.names.to_pylist(), *self.counts.tolist(), strict=True)
        return [
            Group(name, used, dropped, self.faults.get(code))
            for code, (name, used, dropped) in enumerate(rows)
        ]
