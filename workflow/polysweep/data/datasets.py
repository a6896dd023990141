"""A study's rows, ready to fit, whether they were generated or read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from polysweep.data.files import Say, read_file
from polysweep.data.generators import true_curve
from polysweep.data.reading import Reading, chunks
from polysweep.data.store import Sample, StrPath, read_record, read_table
from polysweep.fitting.model.model import Labels
from polysweep.fitting.solve.rows import Meaning, Rows
from polysweep.scales import IDENTITY, Days
from polysweep.study.read_options import ReadOptions
from polysweep.study.settings import Study


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: Rows
    reading: Reading | None = None  # None for generated rows

    @property
    def labels(self) -> Labels:
        if (reading := self.reading) is None:
            return Labels()
        return Labels(reading.x_name, reading.t_name, reading.rows_dropped)


@dataclass(frozen=True)
class Datasets:
    training: tuple[Dataset, ...]
    test: Dataset | None = None
    truth: Sample | None = None  # the function behind generated rows

    @property
    def main(self) -> Dataset:
        """The one that the model is chosen from."""
        return self.training[0]


def load_datasets(study: Study, folder: StrPath, say: Say) -> Datasets:
    """From what `save_samples` or `read_files` left in `folder`."""
    loaded = {}
    for name in study.datasets:
        stored = Path(folder, f"{name}.parquet")
        if study.file:
            reading = read_record(Path(folder, f"{name}.json"), Reading)
            loaded[name] = _streamed(name, study.sources[name], stored, reading, say)
        else:
            sample = read_table(stored, Sample)
            loaded[name] = Dataset(name, Rows.of(sample.x, sample.t))
    test = loaded.pop("test", None)
    truth = true_curve(study.generator) if study.generator else None
    return Datasets(tuple(loaded.values()), test, truth)


@contextmanager
def opened(path: Path, options: ReadOptions, say: Say) -> Iterator[Dataset]:
    """A file's rows, for as long as the block lasts."""
    with tempfile.TemporaryDirectory(prefix="polysweep-") as scratch:
        spool = Path(scratch, "rows.parquet")
        yield _streamed("train", path, spool, read_file(path, options, spool, say), say)


def _streamed(name: str, path: Path, spool: Path, reading: Reading, say: Say) -> Dataset:
    scale = Days(reading.x_origin) if reading.x_origin else IDENTITY
    rows = Rows(lambda: chunks(path, spool, reading), reading.rows_used, Meaning(scale), say=say)
    return Dataset(name, rows, reading)
