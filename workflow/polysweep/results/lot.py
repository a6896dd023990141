"""What the analysis of many curves gives, and its files. The models go to models.jsonl."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from polysweep.arrays import Array, Indices, Mask
from polysweep.data.store import (
    Columns,
    StrPath,
    read_record,
    read_table,
    write_record,
    write_table,
)
from polysweep.fitting.groups.flags import FLAGGED, Table
from polysweep.fitting.model.model import Model
from polysweep.results.model_file import lot_line
from polysweep.study.layout import LOT_ANALYSIS


@dataclass(frozen=True)
class LotFindings:
    how_read: str
    x_name: str
    t_name: str
    x_origin: str | None  # of every date in the outlines and points
    x_variable: str  # what the weights are of, such as ln x
    t_variable: str
    objective: str
    log_x: bool
    log_t: bool
    drawn: tuple[int, ...]  # the flagged groups whose points are kept


@dataclass(frozen=True, eq=False)
class Outlines(Columns):
    """Points along the groups' curves, equally many for each, in the user's units."""

    group: Indices
    x: Array
    t: Array


@dataclass(frozen=True, eq=False)
class LotPoints(Columns):
    group: Indices
    x: Array
    t: Array
    residual: Array  # NaN if the group has no model
    set_aside: Mask


@dataclass(frozen=True)
class LotOutcome:
    table: Table
    findings: LotFindings
    outlines: Outlines
    points: LotPoints

    @property
    def flagged(self) -> Mask:
        return np.asarray(self.table["status"] == FLAGGED)


@dataclass(frozen=True)
class LotFiles:
    groups: StrPath
    lot: StrPath
    outlines: StrPath
    flagged: StrPath

    @classmethod
    def under(cls, folder: StrPath) -> Self:
        return cls(*(Path(folder, name) for name in LOT_ANALYSIS))

    @classmethod
    def named(cls, files: Mapping[str, StrPath]) -> Self:
        """From those of a rule, which has others too."""
        return cls(*(files[field.name] for field in fields(cls)))


@contextmanager
def lines_to(path: Path, by: str | None) -> Iterator[Callable[[str, Model], None]]:
    """Gives a function that adds a group's model to a models.jsonl."""
    with path.open("w", encoding="ascii", newline="\n") as lines:
        yield lambda group, model: print(lot_line(group, model, by), file=lines)


def save_lot_outcome(outcome: LotOutcome, files: LotFiles) -> None:
    with pa.OSFile(os.fsencode(files.groups), "wb") as file:
        pq.write_table(pa.table(outcome.table), file)
    write_record(files.lot, outcome.findings)
    write_table(files.outlines, outcome.outlines)
    write_table(files.flagged, outcome.points)


def load_lot_outcome(files: LotFiles) -> LotOutcome:
    with pa.OSFile(os.fsencode(files.groups)) as file:
        table = pq.ParquetFile(file).read()
    return LotOutcome(
        {name: table[name].to_numpy() for name in table.column_names},
        read_record(files.lot, LotFindings),
        read_table(files.outlines, Outlines),
        read_table(files.flagged, LotPoints),
    )
