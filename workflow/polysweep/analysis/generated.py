"""A study of generated data, where the true function is known."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from polysweep.analysis import book
from polysweep.analysis.study import CURVE_POINTS, Analysis, Sweeper
from polysweep.arrays import Array
from polysweep.data.generators import Generator, true_values
from polysweep.data.store import Columns, curve_name, read_columns, stack
from polysweep.errors import InputError
from polysweep.fitting.api import fit, posterior
from polysweep.fitting.grid import Grid
from polysweep.fitting.replicates import bias_variance
from polysweep.fitting.solve.rows import Rows
from polysweep.limits import NOISELESS

SPREAD_CURVES = 20
_X = np.linspace(0, 1, CURVE_POINTS)


def analyse(settings: dict[str, Any], data: Path, printed: list[dict[str, Any]]) -> Analysis:
    generator, sweeper, show = (
        Generator(**settings["generator"]),
        Sweeper(settings),
        settings["show"],
    )
    names, losses = [f"n{size}" for size in generator.sizes], settings["grid"]["loss"]
    rows = {
        name: Rows.of(*read_columns(data / f"{name}.parquet").values()) for name in (*names, "test")
    }
    grids = {
        (n, loss): sweeper.sweep(rows[n], rows["test"], loss) for n in names for loss in losses
    }
    main, top = grids[names[0], losses[0]], show["degrees"][-1]
    choice = sweeper.choose(main)
    table = stack(
        [sweeper.table(n, grid, choice if grid is main else None) for (n, _), grid in grids.items()]
    )

    def least_test_error(grid: Grid) -> float:
        errors = np.nan_to_num(grid.test_rms[top, 1:], nan=np.inf)
        return float(sweeper.ln_lambdas[1 + errors.argmin()])

    best = {loss: least_test_error(grids[names[0], loss]) for loss in losses}
    shown = {
        loss: list(
            dict.fromkeys(best[loss] if value == "best" else float(value) for value in show[key])
        )
        for loss, key in zip(losses, ("ln_lambda", "second_ln_lambda"), strict=False)
    }
    summary = sweeper.describe(names[0], main, choice) | {"best_ln_lambda": best, "shown": shown}

    curves = {"x": _X, "truth": true_values(generator.function, _X)}
    wanted = [(names[0], degree, -math.inf) for degree in show["degrees"]]
    wanted += [(name, top, -math.inf) for name in names[1:]]
    wanted += [(names[0], top, ln_lambda) for ln_lambda in shown[losses[0]]]
    for name, degree, ln_lambda in wanted:
        with suppress(InputError):  # A fit that is not determined has no curve.
            model = grids[name, losses[0]].model_at(degree, sweeper.column(ln_lambda))
            curves[curve_name(name, degree, ln_lambda)] = model.predict(_X)

    x, t, _ = rows[names[0]].whole
    analysis = Analysis(choice.model, table, summary, {"curves": curves})
    _add_error_bars(analysis, main, x)
    if generator.noise > NOISELESS:
        _add_bayes(analysis, settings, x, t)
    if count := settings["replicates"]["count"]:
        sizes = sorted({*generator.sizes, *settings["replicates"]["sizes"]})
        analysis.tables["bias_variance"] = _replicate(generator, sweeper, losses[0], count, sizes)
        curves |= _spread(generator, sweeper, count, show["degrees"])
    if printed:
        analysis.tables["book_comparison"] = book.compare(printed, x, t, best[losses[0]])
    return analysis


def _add_error_bars(analysis: Analysis, grid: Grid, x: Array) -> None:
    """A low degree, so that the distances to the curve are plain to see."""
    degree = int(np.flatnonzero(grid.solved[:4, 0]).max())
    model = grid.model_at(degree, 0)
    analysis.tables["curves"]["error_bars"] = model.predict(_X)
    every = x.size // 200 + 1
    fitted = model.predict(x[::every]).tolist()
    analysis.summary["error_bars"] = {"degree": degree, "every": every, "fitted": fitted}


def _add_bayes(analysis: Analysis, settings: dict[str, Any], x: Array, t: Array) -> None:
    alpha, noise = settings["bayes"]["alpha"], settings["generator"]["noise"]
    true_beta = 1 / (noise * noise)
    beta = settings["bayes"]["beta"] or true_beta
    mean, sd = posterior(x, t, settings["show"]["degrees"][-1], alpha, beta).predictive(_X)
    analysis.tables["curves"] |= {"predictive_mean": mean, "predictive_sd": sd}
    degrees = range(settings["grid"]["max_degree"] + 1)
    evidence = [posterior(x, t, degree, alpha, true_beta).log_evidence for degree in degrees]
    analysis.summary["bayes"] = {"alpha": alpha, "beta": beta, "log_evidence": evidence}


def _replicate(
    generator: Generator, sweeper: Sweeper, loss: str, count: int, sizes: list[int]
) -> Columns:
    truth, parts = generator.truth(generator.test_size), []
    for size in sizes:
        x, t = generator.replicates(count, size)
        axes = sweeper.degrees, sweeper.lambdas
        bias2, variance = bias_variance(x, t, *axes, truth, loss=loss, **sweeper.options)
        expected = bias2 + variance + generator.noise * generator.noise
        errors = {"bias2": bias2, "variance": variance, "expected_test_mse": expected}
        parts.append(
            sweeper.cells(f"n{size}", loss) | {name: e.ravel() for name, e in errors.items()}
        )
    return stack(parts)


def _spread(generator: Generator, sweeper: Sweeper, count: int, degrees: list[int]) -> Columns:
    """The first few replicates' least-squares curves, and the mean curve of all."""
    x, t = generator.replicates(count, generator.sizes[0])
    sets = {f"replicate {index}": row for index, row in enumerate(t[:SPREAD_CURVES])}
    sets["mean"] = t.mean(axis=0)
    curves = {}
    for degree in degrees:
        with suppress(InputError):
            for name, row in sets.items():
                model = fit(x, row, degree, through_origin=sweeper.options["through_origin"])
                curves[curve_name(name, degree, -math.inf)] = model.predict(_X)
    return curves
