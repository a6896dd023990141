"""The figures of a user's file."""

from matplotlib.figure import Figure

from polysweep.render.figures.plots import (
    FitView,
    ScoreView,
    plot_fit,
    plot_residuals,
    plot_scores,
)
from polysweep.render.figures.style import legend, panels
from polysweep.render.words import t_name
from polysweep.results.outcome import Results


def _fit_view(results: Results) -> FitView:
    outcome, raster = results.outcome, results.outcome.findings.raster
    counted = (raster, outcome.density) if raster else None
    level, utc = results.study.show.level, outcome.findings.utc
    return FitView(outcome.model, outcome.bands, level, outcome.points, counted, utc)


def fit(results: Results) -> Figure:
    figure, (axes,) = panels()
    plot_fit(axes, _fit_view(results))
    return legend(figure)


def residuals(results: Results) -> Figure:
    figure, (axes,) = panels()
    plot_residuals(axes, _fit_view(results))
    return legend(figure)


def validation(results: Results) -> Figure:
    outcome, selection = results.outcome, results.outcome.findings.selection
    plain, ridge = outcome.main_grid.unpenalised(), outcome.best_of_each_degree
    view = ScoreView(
        degrees=plain.degree,
        train_rms=plain.train_rms,
        test_rms=plain.test_rms if results.tested else None,
        unpenalised=plain.score,
        at_best_lambda=ridge.score,
        standard_errors=ridge.score_error,
        best=selection.best.score,
        chosen=(selection.chosen.degree, selection.chosen.score),
        t_name=t_name(outcome.model),
    )
    figure, (axes,) = panels()
    plot_scores(axes, view)
    return legend(figure)


FIGURES = fit, residuals, validation
