"""A study of many curves: each group is fitted as if it were alone, then compared with the rest."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from polysweep.analysis.points import marked_rows
from polysweep.analysis.sweep import wishes_of
from polysweep.analysis.textbook import fit_degree
from polysweep.arrays import Array
from polysweep.data.datasets import Dataset
from polysweep.data.files import Say
from polysweep.data.lot import LotRows
from polysweep.data.store import AsRead
from polysweep.errors import InputError
from polysweep.fitting.choose.automatic import choose_model
from polysweep.fitting.groups import flags
from polysweep.fitting.groups.measures import Measures
from polysweep.fitting.model.model import Model
from polysweep.fitting.model.status import Status
from polysweep.limits import MAX_DEGREE
from polysweep.results.lot import LotFindings, LotOutcome, LotPoints, Outlines
from polysweep.scales import Days, Log, Scale
from polysweep.study.settings import Study

MOST_OUTLINES = 10_000  # Of more groups than this, an even sample is drawn.
OUTLINE_POINTS = 48
MOST_DRAWN = 20  # flagged groups
MOST_POINTS = 1_000  # of each
_GROUPS_A_MESSAGE = 100

Fit = Callable[[Dataset], Model]


def analyse_lot(
    study: Study, rows: LotRows, keep: Callable[[str, Model], None], say: Say
) -> LotOutcome:
    """Each model is passed to `keep` as it is made, so that they need not all fit in memory."""
    names, file, fit = rows.names, rows.reading, _method_of(study)
    lot = Measures(rows.sizes, study.grid.through_origin)
    weights = np.zeros((len(names), MAX_DEGREE + 1))
    outlines = np.empty((2, len(names), OUTLINE_POINTS))
    origins = np.full(len(names), "", object)
    for group, name in enumerate(names):
        if group % _GROUPS_A_MESSAGE == 0:
            say(f"Fitting group {group + 1:,} of {len(names):,}")
        if not rows.sizes[group] and not file.groups[group].fault:
            continue
        try:
            dataset = rows.dataset(group)
            lot.rows[group] = dataset.rows.count
            model = fit(dataset)
            outlines[:, group] = _outline(model, file.x_origin)
            keep(name, model)
        except InputError as error:
            lot.refusals[group] = str(error)
            continue
        lot.enter(group, model, dataset.rows)
        weights[group, : model.degree + 1] = model.weights
        origins[group] = getattr(model.x_scale, "origin", "")
    flags.require_a_fit(names, lot.degree, lot.refusals)

    fitted = lot.degree >= 0
    weights = np.where(fitted[:, None], weights[:, : lot.degree.max() + 1], np.nan)
    table = flags.table_of(names, weights, lot, study.choose.max_error, study.choose.degree)
    if file.x_origin:  # The weights mean nothing without it.
        *figures, status, reason = table.items()
        table = dict([*figures, ("x_origin", origins), status, reason])
    points = _flagged_points(fit, rows, table)
    drawn = np.unique(points.group)
    sampled = np.flatnonzero(fitted)[:: -(-len(names) // MOST_OUTLINES)]
    shown = np.union1d(sampled, drawn[fitted[drawn]])
    findings = LotFindings(
        file.describe(),
        file.x_name,
        file.t_name,
        file.x_origin,
        file.x_name if file.x_origin else model.x_scale.describe(file.x_name),
        model.t_scale.describe(file.t_name),
        str(replace(model.objective, weighted=bool(file.sigma_name or study.prepare.weight))),
        isinstance(model.x_scale, Log),
        isinstance(model.t_scale, Log),
        tuple(drawn.tolist()),
    )
    x, t = outlines[:, shown].reshape(2, -1)
    return LotOutcome(table, findings, Outlines(shown.repeat(OUTLINE_POINTS), x, t), points)


def _method_of(study: Study) -> Fit:
    """That of a file with one curve."""
    asked, wishes = study.choose, wishes_of(study)

    def chosen(dataset: Dataset) -> Model:
        return dataset.stamped(choose_model(dataset.rows, wishes).model)

    def textbook(dataset: Dataset) -> Model:
        assert asked.degree is not None and asked.ln_lambda is not None
        penalty, loss, origin = wishes.penalty, wishes.loss, wishes.through_origin
        cell = asked.degree, [asked.ln_lambda]
        return fit_degree(dataset, *cell, penalty=penalty, loss=loss, through_origin=origin)[0]

    return textbook if asked.is_textbook else chosen


def _on_the_lots_axis(x: Array, own: Scale, origin: str | None) -> Array:
    """Each group counts days from its own first date."""
    return x + Days(origin).forward(own.origin) if origin and isinstance(own, Days) else x


def _outline(model: Model, origin: str | None) -> tuple[Array, Array]:
    u = np.linspace(*model.fitted_range, OUTLINE_POINTS)
    x = _on_the_lots_axis(model.x_scale.number(u), model.x_scale, origin)
    return x, model.t_scale.number(model.curve(u))


def _flagged_points(fit: Fit, rows: LotRows, table: flags.Table) -> LotPoints:
    """If the flagged groups are too many to draw, each kind of fault has its share."""
    seen: Counter[str] = Counter()
    turns = []
    for group in np.flatnonzero((table["status"] == flags.FLAGGED) & (table["rows"] > 0)).tolist():
        kind = flags.kind_of(table["reason"][group])
        seen[kind] += 1
        turns.append((seen[kind], group))
    parts = [LotPoints(*(np.empty(0, kind) for kind in (int, float, float, float, bool)))]
    for group in sorted(group for _, group in sorted(turns)[:MOST_DRAWN]):
        with suppress(InputError):  # Its rows cannot even be read.
            dataset = rows.dataset(group)
            model = None if np.isnan(table["degree"][group]) else fit(dataset)
            parts.append(_points(group, dataset, model, rows.reading.x_origin))
    return LotPoints.stack(parts)


def _points(group: int, dataset: Dataset, model: Model | None, origin: str | None) -> LotPoints:
    parts, stride = [], -(-dataset.rows.count // MOST_POINTS)
    for chunk in marked_rows(dataset, model) if model else dataset.all_rows():
        used = np.flatnonzero(chunk.status == Status.USED)[::stride]
        aside = np.flatnonzero(chunk.status == Status.SET_ASIDE)[:MOST_POINTS]
        parts.append(chunk.take(np.union1d(used, aside)))
    found = AsRead.stack(parts)
    residuals = found.t - (model(found.x) if model else np.nan)
    x = _on_the_lots_axis(found.x, dataset.rows.x_scale, origin)
    return LotPoints(np.full(x.size, group), x, found.t, residuals, found.status != Status.USED)
