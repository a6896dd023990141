"""The fit of a degree that the user names: every row, and no choice."""

from collections.abc import Sequence

from polysweep import digits
from polysweep.data.datasets import Dataset
from polysweep.fitting.api import sweep_rows
from polysweep.fitting.model.model import Model


def fit_degree(
    dataset: Dataset,
    degree: int,
    ln_lambdas: Sequence[float],
    *,
    penalty: str = "raw",
    loss: str = "sum",
    through_origin: bool = False,
) -> list[Model]:
    """A model for each ln λ. They no longer need the data set's rows."""
    lambdas = digits.exp(ln_lambdas)
    grid = sweep_rows(
        dataset.rows, [degree], lambdas, penalty=penalty, loss=loss, through_origin=through_origin
    )
    return [dataset.stamped(grid.model_at(0, column)) for column in range(lambdas.size)]
