"""What every study does: fit its grid and choose a model."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from polysweep import digits
from polysweep.data.store import Columns, write_columns, write_json
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.choose.selection import Choice
from polysweep.fitting.grid import Grid
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.rows import Rows
from polysweep.results import model_file

CURVE_POINTS = 401


@dataclass
class Analysis:
    model: Model
    grid: Columns
    summary: dict[str, Any]
    tables: dict[str, Columns] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        model_file.save(self.model, folder / "model.json")
        write_columns(folder / "grid.parquet", self.grid)
        write_json(folder / "analysis/summary.json", self.summary)
        for name, columns in self.tables.items():
            write_columns(folder / f"analysis/{name}.parquet", columns)


class Sweeper:
    """A study's grid. It holds λ = 0, the range, and every ln λ that the settings name."""

    def __init__(self, settings: dict[str, Any]):
        self._grid, self._choose, show = settings["grid"], settings["choose"], settings["show"]
        span = self._grid["ln_lambda"]
        named = [*self._grid["extra_ln_lambda"], self._choose["ln_lambda"]]
        if "generator" in settings:
            named += show["ln_lambda"] + show["second_ln_lambda"] * (len(self._grid["loss"]) > 1)
        numbers = [float(value) for value in named if value not in (None, "best")]
        spaced = np.linspace(span["from"], span["to"], span["count"])
        for number in numbers:  # A step of the range that is one of them but for rounding
            spaced[np.abs(spaced - number) < 1e-9] = number
        self.ln_lambdas = np.unique([-math.inf, *spaced, *numbers]) + 0.0
        self.lambdas = digits.exp(self.ln_lambdas)
        self.degrees = np.arange(self._grid["max_degree"] + 1)
        self.options = {key: self._grid[key] for key in ("penalty", "through_origin")}

    def sweep(self, rows: Rows, test: Rows | None, loss: str) -> Grid:
        return sweep_rows(rows, self.degrees, self.lambdas, test, loss=loss, **self.options)

    def column(self, ln_lambda: float) -> int:
        return int(np.searchsorted(self.ln_lambdas, ln_lambda))

    def choose(self, grid: Grid) -> Choice:
        pinned = self._choose["ln_lambda"]
        lam = None if pinned is None else float(self.lambdas[self.column(float(pinned))])
        return grid.choose(self._choose["degree"], lam, self._choose["validation"])

    def cells(self, dataset: str, loss: str) -> Columns:
        """The columns that say which fit a row is about."""
        degree, ln_lambda = (
            a.ravel() for a in np.meshgrid(self.degrees, self.ln_lambdas, indexing="ij")
        )
        named = {"dataset": np.full(degree.size, dataset), "loss": np.full(degree.size, loss)}
        return named | {"degree": degree, "ln_lambda": ln_lambda}

    def table(self, dataset: str, grid: Grid, choice: Choice | None) -> Columns:
        """The rows of grid.parquet. Only the main grid has the scores that made the choice."""
        cells = self.cells(dataset, grid.problem.objective.loss)
        columns = cells | {
            key: values for key, values in grid.columns().items() if key not in cells
        }
        unscored = np.full(grid.solved.size, np.nan)
        columns["score"] = choice.scores.ravel() if choice else unscored
        columns["score_error"] = choice.errors.ravel() if choice else unscored
        chebyshev = (
            grid.cells(grid.coefficients[0].transpose(1, 0, 2)).reshape(self.degrees.size, -1).T
        )
        for name, matrix in (("weights", columns.pop("weights")), ("chebyshev", chebyshev)):
            columns[name] = np.empty(len(matrix), dtype=object)
            for index, degree in enumerate(cells["degree"]):
                columns[name][index] = matrix[index, : degree + 1]
        return columns

    def describe(self, dataset: str, grid: Grid, choice: Choice) -> dict[str, Any]:
        """The facts of a choice, for summary.json."""

        def cell(index: tuple[int, int]) -> dict[str, float]:
            return {
                "degree": index[0],
                "ln_lambda": float(self.ln_lambdas[index[1]]),
                "score": float(choice.scores[index]),
                "train_rms": float(grid.train_rms[index]),
                "test_rms": float(grid.test_rms[index]),
            }

        return {
            "dataset": dataset,
            "chosen": cell(choice.cell),
            "best": cell(choice.best),
            "method": choice.method,
            "highest_degree": choice.highest_degree,
            "exact": choice.exact,
            "basis": [grid.problem.basis.low, grid.problem.basis.high],
        }
