"""The rows of a file of many curves, as a data set for each group.

The rows may come in any order, and be more than memory holds. So they are dealt once into bins of
consecutive groups, in a scratch file, and each bin is sorted when one of its groups is asked for.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from polysweep.arrays import Indices
from polysweep.data.datasets import Dataset, dataset_of
from polysweep.data.files import Say
from polysweep.data.reading import Chunk, Reading, numbered_chunks
from polysweep.data.store import read_record
from polysweep.errors import InputError
from polysweep.fitting.groups.grouped import order_by
from polysweep.limits import SMALL_ROWS
from polysweep.scales import Days
from polysweep.study.preparation import Preparation
from polysweep.study.settings import Study


@contextmanager
def opened_lot(study: Study, folder: Path, scratch: Path, say: Say) -> Iterator["LotRows"]:
    """From what `read_files` left in `folder`."""
    reading = read_record(folder / "train.json", Reading)
    with tempfile.TemporaryFile(dir=scratch) as file:
        lot = LotRows(reading, study.prepare, file)
        lot.deal(numbered_chunks(study.sources["train"], folder / "train.parquet", reading), say)
        yield lot


class LotRows:
    def __init__(self, reading: Reading, preparation: Preparation, file: BinaryIO):
        self.reading, self._preparation, self._file = reading, preparation, file
        self.by = reading.by_name
        self.names = [group.name for group in reading.groups]
        self.sizes = np.array([group.rows for group in reading.groups], np.int64)
        self._starts = np.concatenate([[0], self.sizes.cumsum()])
        self._first_groups = _bins(self._starts)
        self._bin_of = self._first_groups.searchsorted(np.arange(self.sizes.size), "right") - 1
        sigma = [("sigma", "f8")] if reading.sigma_name else []
        self._record = np.dtype([("x", "f8"), ("t", "f8"), *sigma, ("line", "i8"), ("group", "i4")])
        self._excluded: dict[int, list[int]] = {}
        self._earliest = np.full(len(self.names), np.inf)
        self._held: tuple[int, np.ndarray] | None = None  # a bin, and its rows in order

    def deal(self, chunks: Iterable[Chunk], say: Say) -> None:
        next_rows, done = self._starts[self._first_groups[:-1]], 0
        exclude = self._preparation.exclude
        for chunk in chunks:
            assert chunk.groups is not None
            records = np.empty(chunk.x.size, self._record)
            columns = [column for column in chunk if column is not None]
            for name, column in zip(self._record.names or (), columns, strict=True):
                records[name] = column
            order, starts = order_by(self._bin_of[chunk.groups], next_rows.size)
            for bin in np.flatnonzero(np.diff(starts)):
                self._file.seek(next_rows[bin] * self._record.itemsize)
                self._file.write(records.take(order[starts[bin] : starts[bin + 1]]).data)
            next_rows += np.diff(starts)
            for group, line in records[np.isin(chunk.lines, exclude)][["group", "line"]].tolist():
                self._excluded.setdefault(group, []).append(line)
            if self.reading.x_origin:
                np.minimum.at(self._earliest, chunk.groups, chunk.x)
            done += chunk.x.size
            say(f"Sorting into groups: at row {done:,} of {self.reading.rows_used:,}")
        if unknown := set(exclude).difference(*self._excluded.values()):
            raise InputError(
                f"Cannot exclude line {min(unknown)}: it is not a row of data that would be "
                "fitted. Check the number."
            )

    def dataset(self, group: int) -> Dataset:
        """What a file of these rows alone would give. It is quickest to ask in order."""
        found = self.reading.groups[group]
        if found.fault:
            raise InputError(found.fault)
        reading = replace(self.reading, rows_used=found.rows, rows_dropped=found.dropped, groups=[])
        if reading.options.by is None:
            reading = replace(reading, t_name=found.name)
        if reading.x_origin:
            first: Any = Days(reading.x_origin).inverse(self._earliest[group]).item()
            reading = replace(reading, x_origin=first.isoformat().removesuffix("T00:00:00"))
        preparation = self._preparation
        if preparation.exclude:
            preparation = replace(preparation, exclude=tuple(self._excluded.get(group, ())))
        return dataset_of("train", partial(self._chunks, group, reading), reading, preparation)

    def _chunks(self, group: int, reading: Reading) -> Iterator[Chunk]:
        for records in self._records(group):
            x, sigma = records["x"], records["sigma"] if reading.sigma_name else None
            if reading.x_origin and self.reading.x_origin:
                x = Days(reading.x_origin).forward(Days(self.reading.x_origin).inverse(x))
            yield Chunk(x, records["t"], sigma, records["line"], None)

    def _records(self, group: int) -> Iterable[np.ndarray]:
        start, stop = self._starts[group : group + 2]
        if stop - start > SMALL_ROWS:  # It has a bin to itself.
            return (
                self._read(row, min(row + SMALL_ROWS, stop))
                for row in range(start, stop, SMALL_ROWS)
            )
        bin = self._bin_of[group]
        first, last = self._first_groups[bin : bin + 2]
        if self._held is None or self._held[0] != bin:
            records = self._read(self._starts[first], self._starts[last])
            self._held = bin, records.take(order_by(records["group"] - first, last - first)[0])
        return [self._held[1][start - self._starts[first] : stop - self._starts[first]]]

    def _read(self, start: int, stop: int) -> np.ndarray:
        self._file.seek(start * self._record.itemsize)
        return np.frombuffer(self._file.read((stop - start) * self._record.itemsize), self._record)


def _bins(starts: Indices) -> Indices:
    """The first group of each, then the number of groups. Only a lone group exceeds SMALL_ROWS."""
    firsts = [0]
    while firsts[-1] < starts.size - 1:
        fitting = int(starts.searchsorted(starts[firsts[-1]] + SMALL_ROWS, "right")) - 1
        firsts.append(max(fitting, firsts[-1] + 1))
    return np.array(firsts)
