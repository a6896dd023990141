"""The grid fitted to many data sets, to show what one cannot: bias and variance."""

from contextlib import suppress

import numpy as np

from polysweep.analysis.sweep import GridAxes
from polysweep.data.generators import CURVE_POINTS, Replicates
from polysweep.data.store import Sample
from polysweep.errors import InputError
from polysweep.fitting.api import fit
from polysweep.fitting.replicates import bias_variance
from polysweep.results.findings import NO_PENALTY
from polysweep.results.outcome import Replication
from polysweep.results.tables import BiasVariance, Curve, Curves
from polysweep.study.settings import Study

SPREAD_CURVES = 20


def replicate(study: Study, replicates: Replicates) -> Replication:
    axes = GridAxes.of(study)
    errors = [_decompose(study, axes, replicates, size) for size in replicates.by_size]
    spread = _spread(study, replicates.by_size[replicates.main_size])
    return Replication(BiasVariance.stack(errors), spread)


def _decompose(study: Study, axes: GridAxes, replicates: Replicates, size: int) -> BiasVariance:
    sets, settings = replicates.by_size[size], study.grid
    bias2, variance = bias_variance(
        sets.x,
        sets.t,
        axes.degrees,
        axes.lambdas,
        (replicates.truth.x, replicates.truth.t),
        loss=settings.loss[0],
        penalty=settings.penalty,
        through_origin=settings.through_origin,
    )
    cells = axes.cells(f"n{size}", settings.loss[0])
    return BiasVariance(
        cells.dataset,
        cells.loss,
        cells.degree,
        cells.ln_lambda,
        size=np.full(bias2.size, size),
        bias2=bias2.ravel(),
        variance=variance.ravel(),
        expected_test_mse=(bias2 + variance + replicates.noise * replicates.noise).ravel(),
    )


def _spread(study: Study, sets: Sample) -> Curves:
    """The first few replicates' least-squares curves, and the mean curve of all."""
    x = np.linspace(0, 1, CURVE_POINTS)
    wanted = [(Curve.FIT, f"replicate {i}", t) for i, t in enumerate(sets.t[:SPREAD_CURVES])]
    wanted.append((Curve.MEAN_FIT, "all", sets.t.mean(axis=0)))  # A fit is linear in t.
    curves = []
    for degree in study.show.degrees:
        with suppress(InputError):  # A fit that is not determined has no curve.
            for curve, name, t in wanted:
                model = fit(sets.x, t, degree, through_origin=study.grid.through_origin)
                curves.append(Curves.one(curve, x, model.predict(x), name, degree, NO_PENALTY))
    return Curves.stack(curves)
