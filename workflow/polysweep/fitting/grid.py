"""What `sweep` returns: the fits of every (M, λ), their scores, and a choice among them."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from polysweep import digits
from polysweep.arrays import Array, Indices
from polysweep.fitting.choose.automatic import choose_model
from polysweep.fitting.choose.scores import Scores
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.model.display import notebook, plots
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.solve.fits import Cell, Fits
from polysweep.fitting.solve.sums import Sums

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SCORES = ("train_rms", "test_rms", "parameters", "loo", "gcv", "aic", "bic")


class Choice(NamedTuple):
    """The arrays are the grid's shape; see `Ranking`."""

    model: Model
    method: str
    scores: Array
    errors: Array


class Grid(Scores):
    """Arrays are indexed [degree, lambda], in the order given. A cell with a cause holds NaN."""

    def __init__(self, fits: Fits, test: Sums | None = None):
        super().__init__(fits, test)
        self.problem, self.degrees, self.lambdas = fits.problem, fits.degrees, fits.lambdas
        self.weights, self.solved = fits.weights, fits.solved
        # From the index of a fitted row to the caller's, which differs if rows were left out.
        self.callers_indices: Callable[[Indices], Indices] = np.asarray

    @property
    def causes(self) -> NDArray[np.object_]:
        """Why a cell has no weights, and what to do about it; empty for the others."""
        return self.fits.causes

    @property
    def chebyshev(self) -> Array:
        """[degree, lambda, k]: the coefficients of Chebyshev polynomials of x mapped to [-1, 1]."""
        return self.fits.chebyshev

    def model(self, degree: int, lam: float = 0.0) -> Model:
        """The fit of one cell. The λ may be off by rounding."""
        return model_of(self.fits, self.fits.locate(degree, lam))

    def model_at(self, row: int, column: int) -> Model:
        """The same, by its place in the arrays."""
        return model_of(self.fits, Cell(row, column))

    def choose(
        self,
        degree: int | None = None,
        lam: float | None = None,
        validation: str | int = "auto",
        *,
        noise: str = "auto",
        outliers: str = "auto",
    ) -> Choice:
        """The model that `select` returns, with the scores behind it."""
        fits, objective = self.fits, self.problem.objective
        pin = fits.locate(
            self.degrees[0] if degree is None else degree, self.lambdas[0] if lam is None else lam
        )
        wishes = Wishes(
            degree=None if degree is None else self.degrees.item(pin.row),
            lam=None if lam is None else self.lambdas.item(pin.column),
            validation=validation,
            noise=noise,
            outliers=outliers,
            through_origin=objective.through_origin,
            penalty=objective.penalty,
            loss=objective.loss,
            degrees=self.degrees.tolist(),
            lambdas=self.lambdas.tolist(),
        )
        chosen = choose_model(self.problem.rows, wishes, fits)
        ranking = chosen.ranking
        model = replace(chosen.model, set_aside=self.callers_indices(chosen.model.set_aside))
        return Choice(model, ranking.method, *ranking.on(self.degrees, self.lambdas))

    def select(
        self,
        degree: int | None = None,
        lam: float | None = None,
        validation: str | int = "auto",
        *,
        noise: str = "auto",
        outliers: str = "auto",
    ) -> Model:
        """As `polysweep.choose` would, from this grid's cells. Give `degree` or `lam` to pin it."""
        return self.choose(degree, lam, validation, noise=noise, outliers=outliers).model

    def columns(self) -> dict[str, np.ndarray]:
        """A flat array for each column of `to_frame`."""
        degree, lam = np.meshgrid(self.degrees, self.lambdas, indexing="ij")
        ln_lambda = np.broadcast_to(digits.ln(self.lambdas), degree.shape)
        table: dict[str, np.ndarray] = {"degree": degree, "lambda": lam, "ln_lambda": ln_lambda}
        table |= {name: getattr(self, name) for name in _SCORES} | {"cause": self.causes}
        flat = {name: values.flatten() for name, values in table.items()}
        return flat | {"weights": self.weights.reshape(degree.size, -1)}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each fit, with its scores and its weights, w0 first."""
        import pandas as pd

        columns = self.columns()
        return pd.DataFrame(columns | {"weights": list(columns["weights"])})

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """The errors against the degree or, if there is only one, against ln λ."""
        return cast("Axes", plots().plot_grid(self, ax=ax))

    def __repr__(self) -> str:
        return str(notebook().grid_text(self))

    def _repr_html_(self) -> str:
        return str(notebook().grid_html(self))
