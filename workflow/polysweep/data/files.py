"""A study's own files: each is checked once, and how it reads is recorded."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from polysweep.data.reading import Reading, scan
from polysweep.data.store import StrPath, write_record
from polysweep.errors import InputError
from polysweep.study.read_options import ReadOptions
from polysweep.study.settings import FileSettings

Say = Callable[[str], None]  # Takes a line of progress.


def read_file(
    path: Path, options: ReadOptions, spool: Path, say: Say, origin: str | None = None
) -> Reading:
    """The rows are copied to `spool`, unless they are Parquet already."""
    return scan(
        path, options, spool, origin=origin, progress=lambda rows: say(f"Reading row {rows:,}")
    )


def read_files(file: FileSettings, folder: StrPath, say: Say) -> None:
    training = read_file(file.path, file.options, Path(folder, "train.parquet"), say)
    write_record(Path(folder, "train.json"), training)
    if file.test is None:
        return
    every_row = replace(file.options, rows=None)  # --rows names lines of the data file.
    test = read_file(file.test, every_row, Path(folder, "test.parquet"), say, training.origin)
    if (test.x_origin is None) != (training.x_origin is None) or test.timed != training.timed:
        raise InputError(
            f"x holds dates or times in only one of the data file and {file.test.name}. "
            "Give both in the same form."
        )
    write_record(Path(folder, "test.json"), test)
