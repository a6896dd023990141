"""A study of a user's file."""

from dataclasses import replace

import numpy as np

from polysweep.analysis.points import count_rows, points_of, raster_for
from polysweep.analysis.sweep import Sweep, sweep_study
from polysweep.data.datasets import Dataset, Datasets
from polysweep.data.generators import CURVE_POINTS
from polysweep.fitting.choose.influence import decisive_row
from polysweep.results.findings import DecisiveRow, Source
from polysweep.results.outcome import Outcome
from polysweep.results.tables import Curve, Curves, Points
from polysweep.study.settings import Study

MOST_POINTS = 20_000  # Beyond this, rows are drawn as a density.
CURVE_POINTS_AT_ROWS = 100  # Even steps alone would skip over a cluster.


def analyse_measured(study: Study, datasets: Datasets) -> Outcome:
    sweep = sweep_study(study, datasets)
    model, main = sweep.model, datasets.main
    sources = tuple(
        Source(dataset.name, dataset.reading.describe())
        for dataset in (main, datasets.test)
        if dataset and dataset.reading
    )
    findings = replace(sweep.findings, sources=sources, decisive_row=_decisive_row(sweep))
    curves = _fit_and_bands(main, sweep, study.show.level)
    if main.rows.count <= MOST_POINTS:
        rows = main.rows.whole
        points = points_of(main.name, rows.take(np.lexsort((rows.t, rows.x))), model)
        return Outcome(model, sweep.table, findings, curves, points)
    raster = raster_for(main.rows, findings.selection.chosen.train_rms)
    density = count_rows(main.rows, model, raster)
    findings = replace(findings, raster=raster)
    return Outcome(model, sweep.table, findings, curves, Points.stack([]), density)


def _decisive_row(sweep: Sweep) -> DecisiveRow | None:
    row = decisive_row(sweep.main.problem, sweep.model, sweep.choice.exact)
    return DecisiveRow(row.x, row.t, row.cause) if row else None


def _fit_and_bands(dataset: Dataset, sweep: Sweep, level: float) -> Curves:
    known = np.sort(dataset.rows.survey.some_x)
    even = np.linspace(*sweep.model.x_range, CURVE_POINTS)
    x = np.union1d(even, known[:: known.size // CURVE_POINTS_AT_ROWS + 1])
    found, chosen = sweep.model.intervals(x, level), sweep.findings.selection.chosen
    heights = {
        Curve.FIT: found.t,
        Curve.CONFIDENCE_LOW: found.confidence[:, 0],
        Curve.CONFIDENCE_HIGH: found.confidence[:, 1],
        Curve.PREDICTION_LOW: found.prediction[:, 0],
        Curve.PREDICTION_HIGH: found.prediction[:, 1],
    }
    cell = dataset.name, chosen.degree, chosen.ln_lambda
    return Curves.stack([Curves.one(curve, x, t, *cell) for curve, t in heights.items()])
