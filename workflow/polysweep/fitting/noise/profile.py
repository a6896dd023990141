"""How a known σ varies along x."""

import numpy as np

from polysweep.fitting.model.noise import Profile
from polysweep.fitting.solve.rows import Piece, Rows, join, one_in

_ENOUGH_ROWS = 10_000  # Fifty for each knot. Twice as many or more are sampled.


def sigma_profile(rows: Rows) -> Profile | None:
    """The RMS σ of each distinct x, or of each bin if there are many. None if σ does not vary."""
    span = rows.survey.sigma
    if span is None or span[0] == span[1]:
        return None
    stride = rows.count // _ENOUGH_ROWS

    def sample(piece: Piece) -> Piece:
        return piece.take(np.union1d(one_in(stride, piece), [piece.x.argmin(), piece.x.argmax()]))

    x, _, sigma = join(list(rows.map(sample))) if stride > 1 else rows.whole
    return Profile.through(x, sigma)
