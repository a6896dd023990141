"""The vertical range that the figures and the sliders of generated data share."""

import numpy as np

from polysweep.results.outcome import Results
from polysweep.results.tables import Curve


def t_limits(results: Results) -> tuple[float, float]:
    """The true function with room for the noise, and every point. The book's comes out as ±1.6."""
    truth = results.outcome.curves.of(Curve.TRUTH).t
    margin = max(2 * results.lesson.noise, np.ptp(truth) / 4) or 1 + abs(truth[0])
    lowest, highest = results.lesson.t_range
    low = min(truth.min() - margin, lowest - margin / 6)
    high = max(truth.max() + margin, highest + margin / 6)
    return float(low), float(high)
