"""One self-contained page for a lot, which stays small however many groups there are."""

from pathlib import Path

import jinja2
import numpy as np

from polysweep.data.store import StrPath
from polysweep.escaping import printable
from polysweep.fitting.groups.flags import verdict
from polysweep.render import report
from polysweep.render.lot import summary
from polysweep.results.lot import LotOutcome
from polysweep.study.catalogue import figures_of
from polysweep.study.command import repeat_command
from polysweep.study.settings import Study

MOST_ROWS = 10_000
MOST_REASONS = 50


def save_lot_report(
    study: Study,
    outcome: LotOutcome,
    figures: StrPath,
    provenance: report.Provenance,
    path: StrPath,
) -> None:
    pages, found = report.environment(), outcome.findings
    pages.loader = jinja2.FileSystemLoader([Path(__file__).parent, Path(report.__file__).parent])
    pages.filters.update(isolated=str, printable=printable)
    listed = np.argsort(~outcome.flagged, kind="stable")[:MOST_ROWS]
    table = summary.groups_table(outcome).take(listed)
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
