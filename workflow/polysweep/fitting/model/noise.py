"""How far a new reading falls from the true curve, as a function of x."""

import math
from dataclasses import dataclass

import numpy as np

from polysweep.arrays import Array

MOST_KNOTS = 200
PLAINLY_UNEVEN = 3  # the ratio of the greatest noise to the least
WEIGHT_LAWS = ("1/x", "1/x2", "1/t", "1/t2")


@dataclass(frozen=True)
class Profile:
    """The standard deviation `sd` at knots `x` of the fitted variable, which rise strictly."""

    x: tuple[float, ...]
    sd: tuple[float, ...]

    @classmethod
    def through(cls, x: Array, sigma: Array) -> "Profile":
        """From each row's σ. Rows at one x, or too many for a knot each, give their RMS."""
        knots, knot_of_row = np.unique(x, return_inverse=True)
        if knots.size > MOST_KNOTS:
            # The ends keep a knot of their own, so that no row lies beyond the profile.
            inner = np.arange(knots.size - 2) * (MOST_KNOTS - 2) // (knots.size - 2)
            group = np.concatenate([[0], 1 + inner, [MOST_KNOTS - 1]])
            first = np.searchsorted(group, np.arange(MOST_KNOTS))
            offsets = np.bincount(group, knots - knots[first][group]) / np.bincount(group)
            knots, knot_of_row = knots[first] + offsets, group[knot_of_row]
        unit = sigma.max()  # Squares could overflow.
        variance = np.bincount(knot_of_row, np.square(sigma / unit)) / np.bincount(knot_of_row)
        return cls(tuple(knots.tolist()), tuple((unit * np.sqrt(variance)).tolist()))

    def __call__(self, x: Array) -> Array:
        """Linear between knots. Beyond the ends it goes on if it is rising, and is else held."""
        knots, sd = np.array(self.x), np.array(self.sd)
        if knots.size == 1:
            return np.full(np.shape(x), sd[0])
        inner = np.diff(sd) / np.diff(knots)
        slopes = np.concatenate([[min(inner[0], 0.0)], inner, [max(inner[-1], 0.0)]])
        piece = np.searchsorted(knots, x, side="right")
        start = np.maximum(piece - 1, 0)
        # Not np.interp, which some processors round differently by fusing these two steps.
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(sd[start] + slopes[piece] * (x - knots[start]))


@dataclass(frozen=True)
class WeightLaw:
    """Relative weights, as lab methods prescribe: the variance is `unit_sd`² over the weight."""

    name: str  # one of WEIGHT_LAWS
    unit_sd: float

    def __call__(self, x: Array, t: Array) -> Array:
        """x and the curve's t are in the user's units."""
        size = np.abs(x if "x" in self.name else t)
        return np.asarray(self.unit_sd * (size if self.name.endswith("2") else np.sqrt(size)))


@dataclass(frozen=True)
class Noise:
    """Standard deviations are those of the fitted t. One that the rows cannot give is NaN."""

    sd: float  # of a typical new reading; of every one, if there is no profile and no law
    dof: float  # of Student's t; infinite for normal intervals
    correlation: float = 0.0  # of one row's noise with the next, if it drifts
    shared: float = 0.0  # the share of the variance that replicates have in common
    known: bool = False  # σ was given, not estimated
    uneven: bool = False  # the data show that it changes along x
    modelled: bool = False  # it was chosen from the data, and the band allows for the choice
    profile: Profile | None = None
    law: WeightLaw | None = None

    @property
    def looks_uneven(self) -> bool:
        """A profile may follow the residuals though no form of uneven noise was chosen."""
        sd = self.profile.sd if self.profile and not self.known else (1.0,)
        return self.uneven or max(sd) > PLAINLY_UNEVEN * min(sd)

    def left_in_mean(self, replicates: float) -> float:
        """The sd of the mean of so many readings, over that of one. What they share stays."""
        common = max(self.shared, self.correlation)
        return math.sqrt(1 - (1 - common) * (1 - 1 / replicates))
