"""A study's rows, ready to fit, whether they were generated or read."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from polysweep.arrays import Indices
from polysweep.data.files import Say, read_file
from polysweep.data.generators import true_curve
from polysweep.data.reading import Chunk, Reading, Sampled, chunks, numbered_chunks, other_columns
from polysweep.data.store import AsRead, Sample, StrPath, read_record, read_table
from polysweep.errors import InputError
from polysweep.fitting.model.model import Labels, Model
from polysweep.fitting.preparation import Numbering, Prepared, by_index
from polysweep.fitting.solve.rows import Chunks, Meaning, Rows
from polysweep.scales import IDENTITY, Days
from polysweep.study.preparation import AS_GIVEN, Preparation
from polysweep.study.read_options import ReadOptions
from polysweep.study.settings import Study


@dataclass(frozen=True)
class Dataset:
    name: str
    prepared: Prepared
    reading: Reading | None = None  # None for generated rows
    numbered: Callable[[], Iterable[Chunk]] = tuple
    other_columns: Callable[[], Sampled] | None = None

    @property
    def rows(self) -> Rows:
        """Those to fit, in the fitted variables."""
        return self.prepared.rows

    @property
    def labels(self) -> Labels:
        if (reading := self.reading) is None:
            return Labels()
        return Labels(reading.x_name, reading.t_name, reading.rows_dropped)

    def stamped(self, model: Model) -> Model:
        """A model of `rows`, with what only the file knows."""
        return replace(model, labels=self.labels, set_aside_lines=self.lines(model.set_aside))

    def lines(self, indices: Indices) -> Indices:
        """Where those of `rows` are in the file."""
        return self.prepared.numbering.of(self.prepared.raw_indices(indices))

    def all_rows(self) -> Iterator[AsRead]:
        """Every complete row of the file, in order, a chunk at a time."""
        start = 0
        for chunk in self.numbered():
            sigma = np.broadcast_to(np.nan, chunk.x.shape) if chunk.sigma is None else chunk.sigma
            yield AsRead(chunk.lines, chunk.x, chunk.t, sigma, self.prepared.status(chunk.x, start))
            start += chunk.x.size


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
            # --exclude names lines of the data file.
            preparation = replace(study.prepare, exclude=()) if name == "test" else study.prepare
            loaded[name] = _streamed(name, study.sources[name], stored, reading, say, preparation)
        else:
            sample = read_table(stored, Sample)
            rows = Rows.of(sample.x, sample.t)
            loaded[name] = Dataset(name, Prepared(rows, AS_GIVEN, by_index(rows)))
    test = loaded.pop("test", None)
    truth = true_curve(study.generator) if study.generator else None
    return Datasets(tuple(loaded.values()), test, truth)


@contextmanager
def opened(
    path: Path, options: ReadOptions, say: Say, preparation: Preparation = AS_GIVEN
) -> Iterator[Dataset]:
    """A file's rows, for as long as the block lasts."""
    with tempfile.TemporaryDirectory(prefix="polysweep-") as scratch:
        spool = Path(scratch, "rows.parquet")
        reading = read_file(path, options, spool, say)
        yield _streamed("train", path, spool, reading, say, preparation)


def _streamed(
    name: str, path: Path, spool: Path, reading: Reading, say: Say, preparation: Preparation
) -> Dataset:
    numbered = partial(numbered_chunks, path, spool, reading)
    plain = partial(chunks, path, spool, reading)
    try:
        dataset = dataset_of(name, numbered, reading, preparation, say, plain)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return replace(dataset, other_columns=partial(other_columns, path, reading))


def dataset_of(
    name: str,
    numbered: Callable[[], Iterable[Chunk]],
    reading: Reading,
    preparation: Preparation,
    say: Say | None = None,
    plain: Chunks | None = None,
) -> Dataset:
    """`plain` gives the rows of `numbered` without their lines, if that is quicker."""
    meaning = Meaning(Days(reading.x_origin) if reading.x_origin else IDENTITY)
    plain = plain or (lambda: ((chunk.x, chunk.t, chunk.sigma) for chunk in numbered()))
    raw = Rows(plain, reading.rows_used, meaning, say=say)
    numbering = Numbering(
        lambda: (chunk.lines for chunk in numbered()), lambda n: f"{reading.place} {n}"
    )
    return Dataset(name, Prepared(raw, preparation, numbering), reading, numbered)
