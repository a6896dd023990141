"""A study of generated data, where the true function is known."""

from dataclasses import replace

import numpy as np

from polysweep.analysis.points import points_of, thinned
from polysweep.analysis.sweep import Sweep, shown_ln_lambdas, sweep_study
from polysweep.arrays import Array
from polysweep.data.datasets import Datasets
from polysweep.data.store import Sample
from polysweep.fitting.api import posterior
from polysweep.fitting.grid import Grid
from polysweep.fitting.solve.rows import Piece
from polysweep.results.findings import NO_PENALTY, Bayes, ErrorBars, Lesson, Penalties
from polysweep.results.outcome import Outcome
from polysweep.results.tables import Curve, Curves, Points
from polysweep.study.catalogue import noisy
from polysweep.study.settings import GeneratorSettings, Study

MOST_POINTS = 5000  # drawn from each data set
MOST_ERROR_BARS = 200
ERROR_BAR_DEGREE = 3  # Low, so that the distances to the curve are plain to see.


def analyse_generated(
    study: Study, generator: GeneratorSettings, datasets: Datasets, truth: Sample
) -> Outcome:
    sweep = sweep_study(study, datasets)
    rows = datasets.main.rows
    lesson = Lesson(
        noise=generator.noise,
        sizes=generator.sizes,
        t_range=rows.survey.t,
        penalties=_penalties(study, sweep),
        error_bars=_error_bars(sweep.main, rows.whole),
        bayes=_bayes(study, generator.noise, rows.whole) if noisy(study) else None,
    )
    curves = [Curves.one(Curve.TRUTH, truth.x, truth.t)]
    curves += _fitted_curves(study, datasets, sweep, lesson, truth.x)
    if lesson.bayes:
        curves += _predictive(study, lesson.bayes, rows.whole, truth.x)
    points = [
        points_of(dataset.name, thinned(dataset.rows.whole, MOST_POINTS), sweep.model)
        for dataset in datasets.training
    ]
    findings = replace(sweep.findings, lesson=lesson)
    return Outcome(sweep.model, sweep.table, findings, Curves.stack(curves), Points.stack(points))


def _penalties(study: Study, sweep: Sweep) -> tuple[Penalties, ...]:
    found = []
    for loss, asked in shown_ln_lambdas(study).items():
        fits = sweep.table.of(sweep.findings.dataset, loss).at_degree(study.show.degrees[-1])
        ridge = fits.take(fits.ln_lambda != NO_PENALTY)
        best = float(ridge.ln_lambda[np.nan_to_num(ridge.test_rms, nan=np.inf).argmin()])
        shown = [best if value == "best" else value for value in asked]
        found.append(Penalties(loss, best, tuple(dict.fromkeys(shown))))  # each once
    return tuple(found)


def _error_bars(grid: Grid, rows: Piece) -> ErrorBars:
    degree = int(np.flatnonzero(grid.solved[: ERROR_BAR_DEGREE + 1, 0]).max())
    x, t, _ = thinned(rows, MOST_ERROR_BARS)
    fitted = grid.model(degree).predict(x)
    return ErrorBars(degree, tuple(x.tolist()), tuple(t.tolist()), tuple(fitted.tolist()))


def _fitted_curves(
    study: Study, datasets: Datasets, sweep: Sweep, lesson: Lesson, x: Array
) -> list[Curves]:
    main, *other_sizes = (dataset.name for dataset in datasets.training)
    top = study.show.degrees[-1]
    wanted = {(main, m, NO_PENALTY) for m in (*study.show.degrees, lesson.error_bars.degree)}
    wanted |= {(name, top, NO_PENALTY) for name in other_sizes}
    wanted |= {(main, top, ln_lambda) for ln_lambda in lesson.penalties[0].shown}
    curves = []
    for name, degree, ln_lambda in sorted(wanted):
        grid, column = sweep.grids[name, sweep.findings.loss], sweep.axes.column(ln_lambda)
        if grid.solved[degree, column]:
            t = grid.model_at(degree, column).predict(x)
            curves.append(Curves.one(Curve.FIT, x, t, name, degree, ln_lambda))
    return curves


def _bayes(study: Study, noise: float, rows: Piece) -> Bayes:
    """The evidence takes the true β, and the predictive distribution that of the settings."""
    alpha, true_beta = study.bayes.alpha, 1 / (noise * noise)
    evidence = tuple(
        posterior(rows.x, rows.t, degree, alpha, true_beta).log_evidence
        for degree in range(study.top_degree + 1)
    )
    return Bayes(alpha, study.bayes.beta or true_beta, evidence, int(np.argmax(evidence)))


def _predictive(study: Study, bayes: Bayes, rows: Piece, x: Array) -> list[Curves]:
    name, degree = study.datasets[0], study.show.degrees[-1]
    mean, sd = posterior(rows.x, rows.t, degree, bayes.alpha, bayes.beta).predictive(x)
    return [
        Curves.one(Curve.PREDICTIVE_MEAN, x, mean, name, degree),
        Curves.one(Curve.PREDICTIVE_SD, x, sd, name, degree),
    ]
