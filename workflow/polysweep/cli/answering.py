"""`predict --file` and `invert --file`: from a file's rows, a block at a time, to their answers."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from polysweep.cli import common
from polysweep.data.reading import Column, Passed, ReadOptions, open_column
from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.render.exports import answer_table, row_files
from polysweep.results.answers import (
    Answered,
    Flag,
    Inverting,
    Question,
    Readings,
    Samples,
    answer_rows,
)
from polysweep.results.model_file import Lot, whole_or_not_at_all
from polysweep.scales import Days, Scale

STANDARD_OUTPUT = Path("-")
_SUFFIXES = (".csv", ".parquet", ".xlsx")
_BLOCK_BYTES = 1 << 19  # A last line without its line end comes alone, and is to join the others.
# Each block loads its groups' models, so a lot takes few and large ones.
_LOT_BLOCK_BYTES = 1 << 24
_ROWS_PRINTED_TOGETHER = 10_000


@dataclass(frozen=True)
class Request:
    file: Path
    options: ReadOptions
    out: Path | None
    overwrite: bool
    as_json: bool
    group_column: str | None
    by: str | None = None
    replicates: int = 1

    @property
    def suffix(self) -> str:
        return self.out.suffix.lower() if self.out else ""


def answer_file(models: Model | Lot, question: Question, request: Request) -> None:
    _check_destination(request)
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own is a fifth slower and larger here.
    first = models if isinstance(models, Model) else next(iter(models.values()))
    dates = first.x_scale if isinstance(first.x_scale, Days) else None
    ids = {"by": request.by} if request.by else {}
    if isinstance(models, Lot):
        ids["group-column"] = request.group_column or models.by or "group"
    elif request.group_column:
        raise InputError("--group-column is for many curves, and this is one. Leave it out.")
    if isinstance(question, Inverting):
        role, usual, origin = "t", first.labels.t_name, None
    else:
        role, usual, origin = "x", first.labels.x_name, dates.origin if dates else None
    try:
        column = open_column(request.file, request.options, role, usual, origin, ids)
    except InputError as error:
        if "--group-column" not in str(error):
            raise
        raise InputError(f"{error} Or use one curve for every row, with --group.") from None
    question = replace(question, dates=dates if role == "t" or column.dated else None)

    flags = Counter[Flag]()
    blocks = _counted(_answered(models, first.t_scale, question, request, column), flags)
    tables = (answer_table.table(block, question) for block in blocks)
    if request.as_json:
        for block in blocks:
            _print_objects(block, inverting=role == "t")
    elif request.out is None:
        _print_tables(tables)
    elif request.out == STANDARD_OUTPUT:
        row_files.write_csv(sys.stdout.buffer, tables, column.decimal_comma)
    else:
        _write(request.out.resolve(), request.suffix, tables, column.decimal_comma)
        common.say(
            f"{role} is read from the column {column.name or column.position + 1!r}.",
            *_summary(request, question, flags),
        )


def _check_destination(request: Request) -> None:
    out = request.out
    if out is not None and request.as_json:
        raise InputError("--out and --json each say where the answers go. Leave one of them out.")
    if out is None or out == STANDARD_OUTPUT:
        return
    if request.suffix not in _SUFFIXES:
        raise InputError(
            f"--out must end in .csv, .parquet or .xlsx, or be - for standard output; got {out}."
        )
    places = filter(Path.exists, (out, *out.resolve().parents))  # The input may be a folder.
    if request.file.exists() and any(map(request.file.samefile, places)):
        raise InputError(f"{out} would change the input, {request.file}. Give --out another name.")
    if out.exists() and not out.is_file():
        raise InputError(f"{out} exists and is not a file. Give --out another name.")
    if out.exists() and not request.overwrite:
        raise InputError(f"{out} exists. Give --out another name, or add --overwrite.")


def _answered(
    models: Model | Lot, t_scale: Scale, question: Question, request: Request, column: Column
) -> Iterator[Answered]:
    names = column.names
    if not any(names):
        names = [f"column_{place + 1}" for place in range(len(names))]
    kinds = {}
    if not column.typed and request.suffix in (".parquet", ".xlsx"):
        kinds = answer_table.number_columns((block.cells for block in column), column.decimal_comma)
    kinds = {place: kind for place, kind in kinds.items() if place not in column.ids}

    least_bytes = _LOT_BLOCK_BYTES if isinstance(models, Lot) else _BLOCK_BYTES
    # A sample's replicates may be anywhere in the file.
    for block in _gathered(column, np.inf if request.by else least_bytes):
        cells, measured = list(block.cells), column.position
        for place, kind in kinds.items():
            cells[place] = answer_table.as_numbers(cells[place], kind)
        if request.suffix == ".xlsx" and cells[measured].type == pa.string():
            mark = column.decimal_comma
            cells[measured] = answer_table.as_numbers_or_text(cells[measured], mark)
        kept = pa.table(cells, names)
        groups = block.ids[-1] if isinstance(models, Lot) else None
        counts = np.full(block.values.size, request.replicates)
        readings = Readings(block.values, counts, block.unreadable, np.zeros(counts.size), groups)
        sample_ids = None
        if request.by:
            samples = Samples.by(block.ids[0], groups)
            readings = samples.means(readings, t_scale)
            kept = answer_table.of_samples(kept, samples, column.ids, measured, readings)
            sample_ids = block.ids[0].take(samples.first_rows)
        yield Answered(kept, readings, answer_rows(question, models, readings), sample_ids)


def _gathered(blocks: Iterable[Passed], least_bytes: float) -> Iterator[Passed]:
    waiting, size = [], 0
    for block in blocks:
        waiting.append(block)
        size += sum(cells.nbytes for cells in block.cells)
        if size >= least_bytes:
            yield _joined(waiting)
            size = 0
    if waiting:
        yield _joined(waiting)


def _joined(blocks: list[Passed]) -> Passed:
    """Empties the list, so that its rows are not held twice."""
    fields = [
        [*map(pa.concat_arrays, zip(*parts, strict=True))]
        if isinstance(parts[0], list)
        else np.concatenate(parts)
        for parts in zip(*blocks, strict=True)
    ]
    blocks.clear()
    return Passed._make(fields)


def _counted(blocks: Iterable[Answered], flags: Counter[Flag]) -> Iterator[Answered]:
    for block in blocks:
        flags.update(dict(zip(Flag, np.bincount(block.answers.flags).tolist(), strict=False)))
        yield block


def _write(out: Path, suffix: str, tables: Iterator[pa.Table], decimal_comma: bool) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with whole_or_not_at_all(out) as stream:
        if suffix == ".csv":
            row_files.write_csv(stream, tables, decimal_comma)
        elif suffix == ".parquet":
            row_files.write_parquet(stream, tables)
        else:
            row_files.write_xlsx(stream, tables)


def _summary(request: Request, question: Question, flags: Counter[Flag]) -> list[str]:
    count, unit = flags.total(), "sample" if request.by else "row"
    flagged = [f"{number:,} {flag.words}" for flag, number in flags.items() if flag and number]
    lines = [f"Wrote {count:,} {unit}{'' if count == 1 else 's'} to {request.out}."]
    lines[0] += f" Flagged: {', '.join(flagged)}." if flagged else " None is flagged."
    if flags[Flag.OUT_OF_RANGE] and isinstance(question, Inverting) and not question.extrapolate:
        lines.append("--extrapolate would follow the curve beyond the range of the data.")
    return lines


def _print_tables(tables: Iterable[pa.Table]) -> None:
    for table in tables:
        for batch in table.to_batches(_ROWS_PRINTED_TOGETHER):
            rows = zip(*map(answer_table.for_people, batch.columns), strict=True)
            common.say(*common.aligned([batch.schema.names, *rows]))


def _print_objects(block: Answered, inverting: bool) -> None:
    """The keys are those of a value that is typed in, and what tells a row apart."""
    readings, (numbers, flags) = block.readings, block.answers
    keys: dict[str, Any] = {"group": readings.groups, "sample": block.samples}
    keys["n"] = None if block.samples is None else readings.counts
    if inverting:
        keys |= {"t": readings.values, "x": numbers[0], "interval": numbers[1:].T}
    else:
        keys |= {"x": readings.values, "t": numbers[0]}
        keys |= {"confidence": numbers[1:3].T, "prediction": numbers[3:].T}
    keys["extrapolated"] = flags == Flag.EXTRAPOLATED
    if inverting:
        keys["flag"] = answer_table.in_words(flags)
    keys = {key: values for key, values in keys.items() if values is not None}
    for start in range(0, flags.size, _ROWS_PRINTED_TOGETHER):
        columns = (values[start:][:_ROWS_PRINTED_TOGETHER].tolist() for values in keys.values())
        for row in zip(*columns, strict=True):
            common.print_json(dict(zip(keys, row, strict=True)))
