"""From the user's rows to the fitted ones: some left out, the rest transformed and weighted."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polysweep.arrays import Array, Indices, Mask
from polysweep.errors import InputError
from polysweep.fitting.model.noise import WeightLaw
from polysweep.fitting.model.status import Status
from polysweep.fitting.solve.rows import Meaning, Piece, Rows, Span
from polysweep.scales import IDENTITY, TRANSFORMS, Reciprocal, Scale
from polysweep.study.preparation import AS_GIVEN, Preparation


class Numbering(NamedTuple):
    """What the user calls each row: its line in a file, or its index in arrays."""

    numbers: Callable[[], Iterable[Indices]]  # those of all the rows, rising, a stretch at a time
    name: Callable[[int], str]

    def of(self, indices: Indices) -> Indices:
        return _entries(self.numbers(), indices)

    def find(self, wanted: Indices) -> Indices:
        """The indices of the rows with these numbers, which rise."""
        found, start = np.full(wanted.size, -1), 0
        for numbers in self.numbers() if wanted.size else ():
            here = np.isin(wanted, numbers)
            found[here] = start + numbers.searchsorted(wanted[here])
            start += numbers.size
        if (found < 0).any():
            raise InputError(
                f"Cannot exclude {self.name(wanted[found.argmin()])}: it is not a row of data "
                "that would be fitted. Check the number."
            )
        return found


def _entries(stretches: Iterable[Indices], indices: Indices) -> Indices:
    """Index an array that comes a stretch at a time."""
    found, start = np.zeros(indices.size, np.int64), 0
    for stretch in stretches if indices.size else ():
        here = (indices >= start) & (indices < start + stretch.size)
        found[here] = stretch[indices[here] - start]
        start += stretch.size
        if start > indices.max():
            break
    return found


def by_index(raw: Rows, label: str = "") -> Numbering:
    def numbers() -> Iterator[Indices]:
        return (np.arange(start, start + piece.x.size) for piece, start in raw.stretches())

    return Numbering(numbers, lambda index: f"{label}index {index}")


class Prepared:
    """`rows` are to be fitted. They are checked now, and worked out from `raw` for each pass."""

    def __init__(self, raw: Rows, preparation: Preparation, numbering: Numbering):
        self.raw, self.rows, self.numbering = raw, raw, numbering
        self.meaning, self._excluded = raw.meaning, np.empty(0, np.int64)
        self.out_of_range = 0  # how many rows the range of x leaves out, apart from the excluded
        if preparation == AS_GIVEN:
            return
        self.meaning = _meaning(raw, preparation)
        self._excluded = numbering.find(np.array(self.meaning.excluded, np.int64))
        self._first: dict[str, float] = {}  # the first x and t that are used
        count = sum(self._check(piece, start) for piece, start in raw.stretches())
        self.out_of_range = raw.count - count - self._excluded.size
        if not count:
            low, high = map(raw.x_scale.text, raw.survey.x)
            raise InputError(
                f"No row is left to fit. x runs from {low} to {high}: widen the range of x, or "
                "exclude fewer rows."
            )
        self.rows = raw.derive(self._fitted, count, self.meaning)

    def status(self, x: Array, start: int) -> NDArray[np.int8]:
        """That of consecutive raw rows, from the one with index `start`."""
        status = np.zeros(x.size, np.int8)
        if kept := self.meaning.kept_range:
            status[(x < kept[0]) | (x > kept[1])] = Status.OUT_OF_RANGE
        first, last = self._excluded.searchsorted([start, start + x.size])
        status[self._excluded[first:last] - start] = Status.EXCLUDED
        return status

    def raw_indices(self, indices: Indices) -> Indices:
        """Where the fitted rows with these indices are among the raw ones."""
        if self.rows.count == self.raw.count:
            return indices
        stretches = self.raw.stretches()
        return _entries((i + np.flatnonzero(self._used(p, i)) for p, i in stretches), indices)

    def _used(self, piece: Piece, start: int) -> Mask:
        return np.asarray(self.status(piece.x, start) == Status.USED)

    def _fitted(self, piece: Piece, start: int) -> Piece:
        x_scale, t_scale, law = self.meaning[:3]
        x, t, sigma = piece.take(self._used(piece, start))
        if law:
            sigma = WeightLaw(law, 1.0)(x, t)
        elif sigma.size:
            sigma = sigma * np.abs(t_scale.gain(t))
        return Piece(x_scale.forward(x), t_scale.forward(t), sigma)

    def _check(self, piece: Piece, start: int) -> int:
        """Refuse a row that cannot be fitted, and count those that are used."""
        used, (x_scale, t_scale, law) = self._used(piece, start), self.meaning[:3]
        if law and piece.sigma.size:
            raise InputError(
                f"The weight {law} and a known σ each say how much a row counts. Give one of them."
            )

        def refuse(wrong: Mask, axis: str, values: Array, why: str) -> None:
            if (wrong := wrong & used).any():
                row = self.numbering.name(self.numbering.of(start + np.flatnonzero(wrong)[:1])[0])
                raise InputError(f"{axis} is {values[wrong][0]:.15g} at {row}, {why}")

        for axis, values, scale in (("x", piece.x, x_scale), ("t", piece.t, t_scale)):
            if scale.is_transform:
                why = (
                    f"but {scale.describe(axis)} needs {axis} {scale.domain}. Leave such rows out "
                    "by excluding them or by a range of x, or fit without the transform."
                )
                refuse(np.isnan(scale.forward(values)), axis, values, why)
            if isinstance(scale, Reciprocal) and used.any():
                first = self._first.setdefault(axis, values[used][0])
                why = (
                    f"but {first:.15g} in an earlier row, and 1/{axis} breaks at 0 between them. "
                    f"Give {axis} on an absolute scale, such as kelvin for a temperature."
                )
                refuse((values > 0) != (first > 0), axis, values, why)
            if law and axis in law:
                why = (
                    f"where the weight {law} would be infinite. Leave blanks out by excluding them "
                    "or by a range of x, or fit without the weight."
                )
                refuse(values == 0, axis, values, why)
        return int(used.sum())


def _meaning(raw: Rows, preparation: Preparation) -> Meaning:
    law, x_scale = preparation.weight, raw.x_scale
    if x_scale != IDENTITY and (preparation.x_transform or "x" in (law or "")):
        raise InputError(
            "x holds dates, which have no zero to measure from, so they take neither a transform "
            "nor a weight in x. Leave that out, or give x as numbers."
        )
    return Meaning(
        TRANSFORMS.get(preparation.x_transform or "", x_scale),
        TRANSFORMS.get(preparation.t_transform or "", IDENTITY),
        law,
        None if preparation.x_range is None else _span(preparation.x_range, x_scale),
        tuple(sorted(set(preparation.exclude))),
        raw.meaning.names,
    )


def _span(ends: tuple[float | str, ...], scale: Scale) -> Span:
    numbers = [scale.read("The range of x", end) for end in ends]
    if np.shape(numbers) != (2,) or not numbers[0] <= numbers[1]:
        given = ", ".join(map(str, ends))
        raise InputError(f"The range of x takes two values, the lower first; got {given}.")
    return float(numbers[0]), float(numbers[1])
