"""The scores of every (M, λ). Each is computed when it is first asked for."""

from functools import cached_property

import numpy as np

from polysweep import digits
from polysweep.arrays import Array
from polysweep.fitting.solve.errors import effective_parameters, mean_square
from polysweep.fitting.solve.fits import Fits
from polysweep.fitting.solve.leave_one_out import LeaveOneOut
from polysweep.fitting.solve.sums import Sums

_LEAST_FREE = 1e-8  # With a smaller share of the rows left over, a fit has no GCV score.


class Scores:
    """Arrays are indexed [degree, lambda], and are NaN where a cell has no fit."""

    def __init__(self, fits: Fits, test: Sums | None = None):
        self.fits, self._test = fits, test
        self._rows = fits.problem.rows.count

    @cached_property
    def train_rms(self) -> Array:
        """Equation 1.3. With `sigma`, the mean is weighted by 1/σ²."""
        return np.sqrt(mean_square(self.fits, self.fits.problem.sums))

    @cached_property
    def test_rms(self) -> Array:
        """Equation 1.3 on the test rows; NaN if there are none."""
        if self._test is None:
            return np.full(self.fits.solved.shape, np.nan)
        return np.sqrt(mean_square(self.fits, self._test))

    @cached_property
    def parameters(self) -> Array:
        """The effective number of parameters: the trace of the hat matrix."""
        return effective_parameters(self.fits)

    @cached_property
    def loo(self) -> Array:
        """The mean squared error of each row left out; NaN where a leverage is within 1e-8 of 1."""
        return LeaveOneOut(self.fits, by_x=False).scores()

    @cached_property
    def gcv(self) -> Array:
        """Generalised cross-validation: leave-one-out with every leverage at its mean."""
        free = 1 - self.parameters / self._rows
        return np.square(self.train_rms / np.where(free > _LEAST_FREE, free, np.nan))

    @cached_property
    def _deviance(self) -> Array:
        return 2 * self._rows * digits.ln(self.train_rms)

    @property
    def aic(self) -> Array:
        """N ln(mean squared error) + 2 `parameters`."""
        return self._deviance + 2 * self.parameters

    @property
    def bic(self) -> Array:
        """N ln(mean squared error) + ln(N) `parameters`."""
        return self._deviance + digits.ln(self._rows) * self.parameters
