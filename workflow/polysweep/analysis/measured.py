"""A study of a user's file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from polysweep.analysis.study import CURVE_POINTS, Analysis, Sweeper
from polysweep.arrays import Array
from polysweep.data.store import Columns, read_json, stack
from polysweep.fitting.choose.influence import decisive_row
from polysweep.fitting.model.model import Labels, Model
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.study.formats import sources

if TYPE_CHECKING:
    from polysweep.data.reading import Reading

MOST_POINTS = 20_000  # Beyond this, rows are drawn as a density.
DENSITY_BINS = (200, 120)


def stream(
    path: Path, spool: Path, reading: "Reading", say: Callable[[str], None]
) -> tuple[Rows, Labels]:
    """The rows of a file that has been scanned, and what to call them."""
    from polysweep.data.reading import chunks

    def counted() -> Iterator[tuple[Array, Array, Array | None]]:
        done = 0
        for chunk in chunks(path, spool, reading):
            done += chunk[0].size
            say(f"Fitting: at row {done:,} of {reading.rows_used:,}")
            yield chunk

    labels = Labels(reading.x_name, reading.t_name, reading.x_origin, reading.rows_dropped)
    return Rows(counted, reading.rows_used, reading.x_origin), labels


def analyse(settings: dict[str, Any], data: Path, say: Callable[[str], None]) -> Analysis:
    from polysweep.data.reading import Reading

    opened, readings = {}, {}
    for name, path in sources(settings["file"]).items():
        reading = Reading(**read_json(data / f"{name}.json"))
        opened[name] = stream(path, data / f"{name}.parquet", reading, say)
        readings[name] = reading.describe()
    (rows, labels), test = opened["train"], opened["test"][0] if "test" in opened else None

    sweeper = Sweeper(settings)
    main, *others = (sweeper.sweep(rows, test, loss) for loss in settings["grid"]["loss"])
    choice = sweeper.choose(main)
    model = choice.model.labelled(labels)
    tables = [
        sweeper.table("train", grid, choice if grid is main else None) for grid in (main, *others)
    ]
    summary = sweeper.describe("train", main, choice) | {"readings": readings}
    summary["decisive_row"] = decisive_row(main.problem, model, choice.exact)
    if rows.count <= MOST_POINTS:
        points = _points(rows.whole, model)
    else:
        points, summary["density"] = _density(rows, model, float(main.train_rms[choice.cell]))
    drawn = {"curves": _bands(rows, model, settings["show"]["level"]), "points": points}
    return Analysis(model, stack(tables), summary, drawn)


def _bands(rows: Rows, model: Model, level: float) -> Columns:
    # Even steps alone would skip over a cluster.
    known = np.sort(rows.survey.some_x)
    x = np.union1d(np.linspace(*model.x_range, CURVE_POINTS), known[:: known.size // 100 + 1])
    found = model.intervals(x, level)
    bands = {"confidence": found.confidence, "prediction": found.prediction}
    sides = {
        f"{name}_{side}": band[:, i]
        for name, band in bands.items()
        for i, side in enumerate(("low", "high"))
    }
    return {"x": x, "t": found.t} | sides


def _points(rows: Piece, model: Model) -> Columns:
    rows = rows.take(np.lexsort((rows.t, rows.x)))
    columns = {"x": rows.x, "t": rows.t, "residual": rows.t - model.curve(rows.x)}
    return columns | ({"sigma": rows.sigma} if rows.sigma.size else {})


def _density(rows: Rows, model: Model, rms: float) -> tuple[Columns, dict[str, Any]]:
    """Counts on a raster of x against t and against the residual. Far residuals go to its edge."""
    reach, curve = 6 * rms or 1.0, model.curve
    spans = {"x": rows.survey.x, "t": rows.survey.t, "residual": (-reach, reach)}
    spans = {
        name: (low, high) if low < high else (low - 1 - abs(low), high + 1 + abs(low))
        for name, (low, high) in spans.items()
    }

    def index(values: Array, name: str, bins: int) -> np.ndarray:
        low, high = spans[name]
        return np.asarray(np.clip((values - low) * (bins / (high - low)), 0, bins - 1), np.intp)

    def count(piece: Piece) -> np.ndarray:
        across, up = DENSITY_BINS
        column = index(piece.x, "x", across) * up
        heights = {"t": piece.t, "residual": piece.t - curve(piece.x)}
        return np.array(
            [np.bincount(column + index(v, n, up), None, across * up) for n, v in heights.items()]
        )

    counts = np.asarray(sum(rows.map(count)))
    return {"t": counts[0], "residual": counts[1]}, spans | {"bins": DENSITY_BINS}
