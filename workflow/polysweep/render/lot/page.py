"""One self-contained page for a lot, which stays small however many groups there are."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import jinja2
import numpy as np

from polysweep.data.store import StrPath
from polysweep.escaping import printable
from polysweep.fitting.groups.flags import verdict
from polysweep.render import report
from polysweep.render.lot import summary
from polysweep.render.report import layout
from polysweep.render.table_formats import Table
from polysweep.results.lot import LotOutcome
from polysweep.study.catalogue import figures_of
from polysweep.study.command import repeat_command
from polysweep.study.settings import Study

MOST_ROWS = 10_000
MOST_REASONS = 50
_FIRST = ("group", "status", "rows", "degree", "residual_sd", "max_error")


def _for_the_page(outcome: LotOutcome) -> Table:
    """The weights may fill several lines, so they follow the errors, and end at the degree."""
    columns = {column.name: column for column in summary.groups_table(outcome).columns}
    first, reason = [columns.pop(name) for name in _FIRST], columns.pop("reason")
    for name in filter(lambda name: name.startswith("w"), columns):
        fitted = outcome.table["degree"] >= int(name[1:])
        columns[name] = replace(columns[name], values=np.where(fitted, outcome.table[name], np.nan))
    return Table([*first, *columns.values(), reason])


def save_lot_report(
    study: Study,
    outcome: LotOutcome,
    figures: StrPath,
    provenance: report.Provenance,
    path: StrPath,
) -> None:
    pages, found = report.environment(), outcome.findings
    pages.loader = jinja2.FileSystemLoader([Path(__file__).parent, Path(report.__file__).parent])
    names = [found.x_name, found.t_name, *outcome.table["group"][outcome.flagged]]
    isolated = partial(layout.isolate, names=[*map(printable, names)])
    pages.filters.update(isolated=isolated, printable=printable)
    listed = np.argsort(~outcome.flagged, kind="stable")[:MOST_ROWS]
    table = _for_the_page(outcome).take(listed)
    name, digest = study.sources["train"].name, provenance.hashes["train"]
    pages.globals.update(
        study=study,
        outcome=outcome,
        summary=summary,
        verdict=verdict(outcome.table),
        reasons=summary.reasons(outcome, MOST_REASONS),
        figures={each.name: report.shown_figure(figures, each.name) for each in figures_of(study)},
        spread=report.shown_table(summary.spread_table(outcome), "spread"),
        outlined=np.unique(outcome.outlines.group).size,
        header=table.header(),
        rows=["\t".join(row) for row in table.body(printable)],
        sources=[report.ShownSource("Data", name, found.how_read, digest)],
        objective=found.objective,
        command=repeat_command(study),
        versions=provenance.versions,
        config=report.config_of(study),
    )
    Path(path).write_bytes(pages.get_template("lot.html").render().encode(errors="replace"))
