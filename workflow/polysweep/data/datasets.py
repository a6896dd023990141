"""The data step: a study's data sets, generated or read, in its `data` folder."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from polysweep.data.generators import Generator
from polysweep.data.store import write_columns, write_json
from polysweep.errors import InputError
from polysweep.study.formats import sources


def write_generated(section: dict[str, Any], folder: Path) -> None:
    generator = Generator(**section)
    sets = {f"n{size}": generator.training(size) for size in generator.sizes}
    for name, (x, t) in (sets | {"test": generator.test()}).items():
        write_columns(folder / f"{name}.parquet", {"x": x, "t": t})


def write_read(section: dict[str, Any], folder: Path, say: Callable[[str], None]) -> None:
    """Record how each file reads. Its rows are copied only if it is not Parquet already."""
    from polysweep.data.reading import ReadOptions, scan

    chosen = {key: section[key] for key in ("x", "t", "sigma", "sheet", "date_order")}
    options = ReadOptions(**chosen, missing=tuple(section["missing"]))
    origin = None
    for name, path in sources(section).items():
        reading = scan(
            path,
            options,
            folder / f"{name}.parquet",
            origin=origin,
            progress=lambda rows: say(f"Reading row {rows:,}"),
        )
        if name == "test" and (reading.x_origin is None) != (origin is None):
            raise InputError(
                f"x holds dates in only one of the data file and {path.name}. "
                "Give both in the same form."
            )
        origin = reading.x_origin
        write_json(folder / f"{name}.json", asdict(reading))
