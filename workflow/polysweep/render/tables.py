"""A function for each table in the catalogue."""

from collections.abc import Callable

import numpy as np

from polysweep.arrays import Array
from polysweep.data.store import StrPath
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.render.table_formats import EVERY_DIGIT, Column, Table
from polysweep.render.words import AS_TYPED, METHODS, STATUS, ln_text, telling, x_name
from polysweep.results.findings import NO_PENALTY, Fit, Penalties
from polysweep.results.outcome import Results
from polysweep.results.tables import GridTable
from polysweep.scales import Days
from polysweep.study.catalogue import tables_of

AS_IN_THE_BOOK = ".2f"
ROUGHLY = ".4g"

TABLES: dict[str, Callable[[Results], Table]] = {}


def _table(make: Callable[[Results], Table]) -> Callable[[Results], Table]:
    TABLES[make.__name__] = make
    return make


def save_tables(results: Results, folder: StrPath) -> None:
    for exhibit in tables_of(results.study):
        TABLES[exhibit.name](results).save(folder, exhibit.stem(results.study))


def _side_by_side(results: Results, fits: dict[str, Fit]) -> Table:
    """A column of weights for each fit, under its heading."""
    top = results.top_degree
    columns = [Column("power", range(top + 1))]
    for heading, fit in fits.items():
        padded = np.pad(fit.weights, (0, top - fit.degree), constant_values=np.nan)
        columns.append(Column(heading, padded, AS_IN_THE_BOOK if results.study.book else ".6g"))
    return Table(columns)


@_table
def weights_by_degree(results: Results) -> Table:
    grid, degrees = results.outcome.main_grid, results.study.show.degrees
    return _side_by_side(results, {f"M = {m}": grid.fit(m, NO_PENALTY) for m in degrees})


def _by_lambda(results: Results, penalties: Penalties) -> Table:
    grid = results.outcome.grid.of(results.outcome.findings.dataset, penalties.loss)
    fits = {ln_text(value): grid.fit(results.top_degree, value) for value in penalties.shown}
    return _side_by_side(results, fits)


@_table
def weights_by_lambda(results: Results) -> Table:
    return _by_lambda(results, results.lesson.penalties[0])


@_table
def weights_by_lambda_sum(results: Results) -> Table:
    """Under the study's second loss."""
    return _by_lambda(results, results.lesson.penalties[1])


TABLES["weights_by_lambda_mean"] = weights_by_lambda_sum


@_table
def weights_by_size(results: Results) -> Table:
    fits = {}
    for size, dataset in zip(results.lesson.sizes, results.study.datasets, strict=False):
        grid = results.outcome.grid.of(dataset, results.outcome.findings.loss)
        fits[f"N = {size}"] = grid.fit(results.top_degree, NO_PENALTY)
    return _side_by_side(results, fits)


def _errors(against: Column, fits: GridTable) -> Table:
    return Table([against, Column("train_rms", fits.train_rms), Column("test_rms", fits.test_rms)])


@_table
def rms_by_degree(results: Results) -> Table:
    fits = results.outcome.main_grid.unpenalised()
    return _errors(Column("degree", fits.degree), fits)


@_table
def rms_by_lambda(results: Results) -> Table:
    fits = results.outcome.main_grid.at_degree(results.top_degree)
    return _errors(Column("ln_lambda", fits.ln_lambda), fits)


@_table
def book_comparison(results: Results) -> Table:
    entries = results.comparison
    return Table(
        [
            Column("table", entries.table),
            Column("degree", entries.degree),
            Column("ln_lambda", entries.ln_lambda),
            Column("power", entries.power),
            Column("printed", entries.printed, AS_IN_THE_BOOK),
            Column("ours", entries.ours, ".4f"),
            Column("six_decimals", entries.six_decimals, ROUGHLY),
            Column("float64_normal_equations", entries.float64_normal_equations, ROUGHLY),
            Column("equation_1_4", entries.equation_1_4, ROUGHLY),
            Column("rounded_lambda", entries.rounded_lambda, ROUGHLY),
        ],
        keys=4,
    )


@_table
def bias_variance(results: Results) -> Table:
    errors = results.main_bias_variance.unpenalised()
    return Table(
        [
            Column("degree", errors.degree),
            Column("bias2", errors.bias2),
            Column("variance", errors.variance),
            Column("expected_test_mse", errors.expected_test_mse),
        ]
    )


@_table
def weights(results: Results) -> Table:
    return weights_of(results.outcome.model)


def weights_of(model: Model) -> Table:
    """With every digit, as the weights of years or timestamps cancel."""
    scale = model.x_scale
    x = f"days from {scale.origin}" if isinstance(scale, Days) else scale.describe(x_name(model))
    base = x if x.isidentifier() else f"({x})"
    terms = ["constant", x, *(f"{base}^{power}" for power in range(2, model.degree + 1))]
    return Table(
        [
            Column("power", range(model.degree + 1)),
            Column("term", terms[: model.degree + 1]),
            Column("weight", model.weights, EVERY_DIGIT),
            Column("standard_error", model.standard_errors, ROUGHLY),
        ]
    )


@_table
def scores(results: Results) -> Table:
    plain, best = results.outcome.main_grid.unpenalised(), results.outcome.best_of_each_degree
    fitted = np.isfinite(plain.train_rms) | np.isfinite(best.score)
    plain, best = plain.take(fitted), best.take(fitted)
    columns = [Column("degree", plain.degree), Column("train_rms", plain.train_rms)]
    if results.tested:
        columns.append(Column("test_rms", plain.test_rms))
    criteria = [Column(name, getattr(plain, name)) for name in ("loo", "gcv", "aic", "bic")]
    if (method := results.outcome.findings.selection.method) not in METHODS:
        name = "score" if method == "likelihood" else "largest_residual"
        return Table([*columns, Column(name, plain.score, ROUGHLY), *criteria])
    columns += [
        Column("validation_rms", np.sqrt(plain.score)),
        *criteria,
        Column("best_ln_lambda", np.where(np.isnan(best.score), np.nan, best.ln_lambda)),
        Column("its_validation_rms", np.sqrt(best.score)),
    ]
    return Table(columns)


def _x_column(name: str, x: Array, model: Model, style: str) -> Column:
    if isinstance(model.x_scale, Days):
        return Column(name, ["" if np.isnan(days) else model.x_scale.text(days) for days in x])
    return Column(name, x, style)


def _percent(name: str, part: Array, whole: Array) -> Column:
    return Column(name, 100 * part / np.where(whole != 0, whole, np.nan), ROUGHLY)


def _back(x: Array, x_back: Array, model: Model) -> list[Column]:
    """Dates have no zero, and so no recovery."""
    whole = 0 * x if isinstance(model.x_scale, Days) else x
    return [_x_column("x_back", x_back, model, telling(x)), _percent("recovery", x_back, whole)]


@_table
def points(results: Results) -> Table:
    outcome = results.outcome
    rows, model = outcome.points, outcome.model
    if np.count_nonzero(rows.status == Status.OUT_OF_RANGE) < outcome.findings.outside_range:
        rows = rows.take(rows.status != Status.OUT_OF_RANGE)  # a sample, for drawing
    return Table(
        [
            Column("line", rows.line),
            _x_column("x", rows.x, model, telling(rows.x, AS_TYPED)),
            Column("t", rows.t, telling(rows.t, AS_TYPED)),
            Column("fit", rows.fit, telling(rows.t)),
            Column("residual", rows.residual, ROUGHLY),
            Column("standardised", rows.standardised, ".2f"),
            *_back(rows.x, rows.x_back, model),
            Column("status", [STATUS[status] for status in rows.status.tolist()]),
        ]
    )


@_table
def levels(results: Results) -> Table:
    found, model = results.outcome.levels, results.outcome.model
    return Table(
        [
            _x_column("x", found.x, model, telling(found.x, AS_TYPED)),
            Column("n", found.rows),
            Column("mean", found.mean, telling(found.mean)),
            Column("sd", found.sd, ROUGHLY),
            _percent("cv", found.sd, np.abs(found.mean)),
            Column("fit", found.fit, telling(found.mean)),
            *_back(found.x, found.x_back, model),
        ]
    )
