"""A study of a user's file."""

from dataclasses import replace

import numpy as np

from polysweep.analysis.points import picture_of
from polysweep.analysis.sweep import Sweep, sweep_study
from polysweep.arrays import Array
from polysweep.data.datasets import Dataset, Datasets
from polysweep.data.generators import CURVE_POINTS
from polysweep.fitting.choose.influence import decisive_row
from polysweep.fitting.model.model import Model, Prediction
from polysweep.results.findings import DecisiveRow, Fit, HalfWidths, Source
from polysweep.results.outcome import Outcome
from polysweep.results.tables import Curve, Curves
from polysweep.study.settings import Study

THINNEST_BAND = 0.01  # of the curve's range; the line that is drawn hides most of a thinner one
CURVE_POINTS_AT_ROWS = 100  # Even steps alone would skip over a cluster.


def analyse_measured(study: Study, datasets: Datasets) -> Outcome:
    sweep = sweep_study(study, datasets)
    model, main = sweep.model, datasets.main
    sources = tuple(
        Source(dataset.name, dataset.reading.describe())
        for dataset in (main, datasets.test)
        if dataset and dataset.reading
    )
    chosen = sweep.findings.selection.chosen
    bands = model.intervals(_across(main, model), study.show.level)
    picture = picture_of(main.name, main.rows, model, chosen.train_rms)
    findings = replace(
        sweep.findings,
        sources=sources,
        decisive_row=_decisive_row(sweep),
        raster=picture.raster,
        far_rows=picture.far_rows,
        half_widths=_half_widths(bands),
        utc=main.reading is not None and getattr(main.reading, "utc", False),
    )
    curves = _curves(bands, main.name, chosen)
    return Outcome(model, sweep.table, findings, curves, picture.points, picture.density)


def _decisive_row(sweep: Sweep) -> DecisiveRow | None:
    row = decisive_row(sweep.main.problem, sweep.model.degree)
    return DecisiveRow(*row, "leverage") if row else None


def _across(dataset: Dataset, model: Model) -> Array:
    known = np.sort(dataset.rows.survey.some_x)
    even = np.linspace(*model.x_range, CURVE_POINTS)
    return np.union1d(even, known[:: known.size // CURVE_POINTS_AT_ROWS + 1])


def _half_widths(bands: Prediction) -> HalfWidths | None:
    confidence, prediction = np.diff(bands.confidence) / 2, np.diff(bands.prediction) / 2
    if not (np.isfinite(prediction).all() and prediction.any()):
        return None
    return HalfWidths(
        confidence=(float(confidence.min()), float(confidence.max())),
        prediction=(float(prediction.min()), float(prediction.max())),
        too_thin_to_see=bool(prediction.max() < THINNEST_BAND * np.ptp(bands.t)),
    )


def _curves(bands: Prediction, dataset: str, chosen: Fit) -> Curves:
    heights = {
        Curve.FIT: bands.t,
        Curve.CONFIDENCE_LOW: bands.confidence[:, 0],
        Curve.CONFIDENCE_HIGH: bands.confidence[:, 1],
        Curve.PREDICTION_LOW: bands.prediction[:, 0],
        Curve.PREDICTION_HIGH: bands.prediction[:, 1],
    }
    cell = dataset, chosen.degree, chosen.ln_lambda
    return Curves.stack([Curves.one(curve, bands.x, t, *cell) for curve, t in heights.items()])
