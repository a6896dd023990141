"""What a study found, besides its columns of numbers. It is stored as findings.json."""

import math
from dataclasses import dataclass

CLEARLY_LIKELIER = 10  # in the score of a degree
NO_PENALTY = -math.inf  # as ln λ
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Fit:
    """One cell of the grid. If it has a `cause`, its numbers are NaN."""

    degree: int
    ln_lambda: float
    score: float  # the mean squared error in validation
    train_rms: float
    test_rms: float
    cause: str
    weights: tuple[float, ...]

    def is_at(self, other: "Fit") -> bool:
        return (self.degree, self.ln_lambda) == (other.degree, other.ln_lambda)


@dataclass(frozen=True)
class Selection:
    """How the model was chosen."""

    chosen: Fit
    best: Fit  # by score, among the fits that were allowed
    best_ln_lambdas: tuple[float, ...]  # by score, for each degree
    method: str  # likelihood or max_error; or a validation: loo, folds, blocks or forward
    highest_degree: int  # that the rows can justify, whatever the grid holds
    exact: bool  # The residuals are only rounding.
    log_x_degree: int | None = None  # the degree that fits in ln x, where none in x does
    within_max_error: bool = True
    misfit: bool = False  # No degree follows the rows' shape down to the noise.

    @property
    def underfits(self) -> bool:
        """A higher degree is clearly likelier, as it can be only than one that was pinned."""
        higher = self.method == "likelihood" and self.best.degree > self.chosen.degree
        return higher and self.chosen.score - self.best.score > CLEARLY_LIKELIER


@dataclass(frozen=True)
class Concerns:
    """Reasons to doubt the model."""

    wrong_shape: bool  # It explains little, and its residuals follow a pattern.
    worse_than_constant: bool  # as only a fit through the origin can be
    contorted: bool  # It takes many terms, and still explains only part.
    no_trend: bool  # A constant was chosen.
    explains_little: bool
    scatter_exceeds_sigma: bool
    interpolates: bool
    unsolved: Fit | None  # the lowest degree that was a candidate but has no answer
    degree_at_edge: bool
    penalty_at_edge: bool


@dataclass(frozen=True)
class Row:
    """One of the user's rows, in their units."""

    line: int
    x: float
    t: float
    residual: float


@dataclass(frozen=True)
class LackOfFit:
    """The scatter of the levels about the curve, against that of the replicates at each."""

    f: float
    dof: int
    pure_dof: int
    p: float

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANT


@dataclass(frozen=True)
class Raster:
    """The cells in which rows are counted when they are too many to draw.

    x and t are in the user's units, or their logarithms if those are what was fitted.
    """

    x: tuple[float, float]
    t: tuple[float, float]
    residual: tuple[float, float]
    across: int
    up: int


@dataclass(frozen=True)
class HalfWidths:
    """The least and the greatest of each band, across the data."""

    confidence: tuple[float, float]
    prediction: tuple[float, float]
    too_thin_to_see: bool  # beside the range of t


@dataclass(frozen=True)
class Source:
    dataset: str
    how_read: str


@dataclass(frozen=True)
class Penalties:
    """Values of ln λ at the highest degree shown, under one loss."""

    loss: str
    best: float  # by test error
    shown: tuple[float, ...]


@dataclass(frozen=True)
class ErrorBars:
    """The distances from some of the points to a fit."""

    degree: int
    x: tuple[float, ...]
    t: tuple[float, ...]
    fitted: tuple[float, ...]


@dataclass(frozen=True)
class Bayes:
    alpha: float
    beta: float
    log_evidence: tuple[float, ...]  # for each degree
    likeliest_degree: int


@dataclass(frozen=True)
class Lesson:
    """What only generated data can show."""

    noise: float
    sizes: tuple[int, ...]  # of the training sets
    t_range: tuple[float, float]  # of the main one
    penalties: tuple[Penalties, ...]  # for each loss, the main one first
    error_bars: ErrorBars
    bayes: Bayes | None


@dataclass(frozen=True)
class Findings:
    dataset: str  # This and the loss name the main grid.
    loss: str
    basis: tuple[float, float]  # the x that the Chebyshev coefficients map to -1 and 1
    selection: Selection
    least_error: Fit | None  # on the test set of generated data, or else in validation
    concerns: Concerns
    # Of a user's file:
    sources: tuple[Source, ...] = ()
    place: str = "line"  # or row: what the file numbers
    outside_range: int = 0  # rows
    largest_residual: Row | None = None
    decisive_row: Row | None = None  # No other checks the curve near it.
    lack_of_fit: LackOfFit | None = None
    standardised: bool = False  # The noise is so uneven that residuals are drawn over its size.
    raster: Raster | None = None
    far_rows: int = 0  # so far from the curve that a plot which held them would show nothing else
    half_widths: HalfWidths | None = None
    utc: bool = False  # x held times with zones.
    splitting_column: str | None = None  # Its values sort the rows into different curves.
    # Of generated data:
    lesson: Lesson | None = None
