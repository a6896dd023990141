"""ln and exp of arrays, against mpmath."""

import mpmath
import numpy as np
import pytest
from polysweep import elementary

RANDOM = np.random.default_rng(0)
POSITIVE = [*10 ** RANDOM.uniform(-307, 308, 500), *RANDOM.uniform(0.5, 2, 500), 1 + 1e-15, 5e-324]
EXPONENTS = [*RANDOM.uniform(-700, 709, 500), *RANDOM.uniform(-1, 1, 500), 1e-20]


@pytest.mark.parametrize(("name", "values"), [("ln", POSITIVE), ("exp", EXPONENTS)])
def test_within_an_ulp(name, values):
    with mpmath.workprec(100):
        exact = np.array([float(getattr(mpmath, name)(value)) for value in values])
    assert (np.abs(getattr(elementary, name)(values) - exact) <= np.spacing(np.abs(exact))).all()


def test_the_ends():
    nan, inf = np.nan, np.inf
    np.testing.assert_array_equal(elementary.ln([0, 1, -1, inf, nan]), [-inf, 0, nan, inf, nan])
    np.testing.assert_array_equal(elementary.exp([-inf, 0, 710, inf, nan]), [0, 1, inf, inf, nan])
