"""Read access to a study's folder, in the terms that tables, figures and the report share."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from polysweep.data.store import Columns, read_columns, read_json, where
from polysweep.escaping import printable
from polysweep.fitting.model.model import Model
from polysweep.results import model_file

NO_PENALTY = -math.inf
METHODS = {
    "loo": "leave-one-out",
    "gcv": "generalised cross-validation",
    "blocks": "block validation",
    "forward": "forward validation",
}


def ln_text(ln_lambda: float) -> str:
    return f"ln λ = {ln_lambda:.6g}"


class Results:
    def __init__(self, settings: dict[str, Any], folder: Path):
        self.settings, self.folder = settings, folder
        self.summary = read_json(folder / "analysis/summary.json")
        self.dataset, self.loss = self.summary["dataset"], settings["grid"]["loss"][0]
        self.degrees, self.top = settings["show"]["degrees"], settings["show"]["degrees"][-1]
        self.generated = "generator" in settings
        self.sizes = settings["generator"]["sizes"] if self.generated else []

    @cached_property
    def model(self) -> Model:
        return model_file.load(self.folder)

    @cached_property
    def grid(self) -> Columns:
        return read_columns(self.folder / "grid.parquet")

    @cached_property
    def curves(self) -> Columns:
        return self.analysis("curves")

    def analysis(self, name: str) -> Columns:
        return read_columns(self.folder / f"analysis/{name}.parquet")

    def points(self, dataset: str | None = None) -> Columns:
        return read_columns(self.folder / f"data/{dataset or self.dataset}.parquet")

    def fits(self, **values: Any) -> Columns:
        """Rows of the grid; of the main data set and loss, unless those are given."""
        return where(self.grid, **{"dataset": self.dataset, "loss": self.loss} | values)

    def fit(self, degree: int, ln_lambda: float, **values: Any) -> dict[str, Any]:
        rows = self.fits(degree=degree, ln_lambda=ln_lambda, **values)
        return {name: column[0] for name, column in rows.items()}

    def best_of_each_degree(self) -> Columns:
        """The row with the least validation error at each M."""
        fits = self.fits()
        scores = np.nan_to_num(fits["score"], nan=np.inf).reshape(fits["degree"].max() + 1, -1)
        best = scores.argmin(axis=1) + scores.shape[1] * np.arange(len(scores))
        return {name: column[best] for name, column in fits.items()}

    @cached_property
    def t_limits(self) -> tuple[float, float]:
        """One vertical range for all panels of generated data. The book's comes out as ±1.6."""
        truth, noise = self.curves["truth"], self.settings["generator"]["noise"]
        margin = max(2 * noise, np.ptp(truth) / 8) or 1 + abs(truth[0])
        t = self.points()["t"]
        low, high = (
            min(truth.min() - margin, t.min() - margin / 6),
            max(truth.max() + margin, t.max() + margin / 6),
        )
        return float(low), float(high)

    @property
    def names(self) -> tuple[str, str]:
        """The user's names for x and t."""
        return printable(self.model.labels.x_name), printable(self.model.labels.t_name)

    @property
    def method(self) -> str:
        return METHODS[self.summary["method"]]
